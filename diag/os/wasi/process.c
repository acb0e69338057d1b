/* A module is alone: it has no process id, signal, other thread, library or relative. So Debug
 * makes no frozen copy (freeze.h), and has nothing of a server's life to follow (server.h). */
#include "arc/os/memory.h"
#include "diag/os/inspect.h"
#include "diag/os/modules.h"
#include "diag/os/server.h"
#include "diag/os/tracking.h"

int arc_os_process_id(void) {
    return 1;
}

int arc_os_thread_id(void) {
    return 1;
}

bool arc_os_other_threads_exist(bool forked) {
    (void)forked;
    return false;
}

bool arc_os_let_others_run(void) {
    return false;
}

bool arc_os_is_preloaded(const char *name) {
    (void)name;
    return false;
}

bool arc_os_is_needed(const char *name) {
    (void)name;
    return false;
}

int64_t arc_os_nanoseconds(void) {
    return (int64_t)arc_os_milliseconds() * 1000000;
}

/* Only threads have a use for this clock. */
uint64_t arc_os_rough_time(void) {
    return 0;
}

/* ---- Modules: a told site needs none ---- */

bool arc_os_module_at(uintptr_t address, arc_os_module *found) {
    (void)address;
    (void)found;
    return false;
}

uintptr_t arc_os_program_entry(void) {
    return 0;
}

int64_t arc_os_module_file(const arc_os_module *module, char *path) {
    (void)module;
    path[0] = '\0';
    return 0;
}

/* ---- Copies: hooks are called in place, with no guard ---- */

void arc_os_note_filters(void) {}

bool arc_os_guarded(void (*call)(void *), void *context, int64_t patience) {
    (void)patience;
    call(context);
    return true;
}

void arc_os_enter_program(void) {}

void arc_os_leave_program(void) {}

void arc_os_guard_hold(void) {}

void arc_os_guard_release(void) {}

/* ---- Servers ---- */

void arc_os_catch_termination(bool (*is_busy)(void), void (*report)(const arc_os_thread *, bool)) {
    (void)is_busy;
    (void)report;
}

void arc_os_finish_termination(void) {}

void arc_os_begin_exit_report(void) {}

void arc_os_end_exit_report(void) {}

void arc_os_prepare_keeper(int (*answer)(const arc_os_question *)) {
    (void)answer;
}

int arc_os_ask_keeper(const arc_os_question *question) {
    (void)question;
    return -1;
}

int arc_os_open_loaded(const char *path) {
    (void)path;
    return -1;
}

void *arc_os_share(const char *name, size_t size) {
    (void)name;
    (void)size;
    return NULL;
}

bool arc_os_ancestor_has_ended(int process, bool is_parent) {
    (void)process;
    (void)is_parent;
    return false;
}
