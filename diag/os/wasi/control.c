/* Debug's part in the life of a module, which has one thread and cannot fork. */
#include "diag/os/control.h"

#include <stdio.h>
#include <stdlib.h>

void arc_os_once(arc_os_setup part, void (*set_up)(void)) {
    static bool begun[ARC_OS_SETUPS];
    if (begun[part])
        return;
    begun[part] = true;
    set_up();
}

bool arc_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}

int arc_os_forbid_cancellation(void) {
    return 0;
}

void arc_os_restore_cancellation(int previous) {
    (void)previous;
}

static void (*exit_handler)(int status, void *unused);

/* WASI's C library tells no handler the status. */
static void call_exit_handler(void) {
    if (exit_handler)
        exit_handler(EXIT_SUCCESS, NULL);
}

/* Destructors are exit handlers here, which constructors register. This one is registered before
 * any of the program's, and so runs after them. */
__attribute__((constructor(100))) static void take_last_place(void) {
    (void)atexit(call_exit_handler);
}

bool arc_os_at_exit(void (*handler)(int, void *)) {
    exit_handler = handler;
    return true;
}

/* This C library lets a handler call exit again. */
void arc_os_change_exit_status(int status) {
    exit(status);
}

void arc_os_at_leak_checker_exit(void (*handler)(void)) {
    (void)handler;
}

void arc_os_try_flush_stdout(void) {
    (void)fflush(stdout);
}

const char *arc_os_trusted_variable(const char *name) {
    return getenv(name);
}
