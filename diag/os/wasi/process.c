/* A module is alone: it has no process id, signal, other thread, library or relative. So Debug
 * makes no frozen copy (freeze.h), and has nothing of a server's life to follow (server.h). */
#include "arc/os/memory.h"
#include "diag/os/held.h"
#include "diag/os/inspect.h"
#include "diag/os/modules.h"
#include "diag/os/server.h"
#include "diag/os/tracking.h"

int arc_os_process_id(void) {
    return 1;
}

char *arc_os_command_line(void) {
    return NULL;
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

void arc_os_catch_termination(bool (*has_report)(void), bool (*is_busy)(void),
                              void (*report)(const arc_os_thread *, bool)) {
    (void)has_report;
    (void)is_busy;
    (void)report;
}

void arc_os_finish_termination(void) {}

void arc_os_begin_exit_report(void) {}

void arc_os_end_exit_report(void) {}

/* A module has no rights to give up, so no file is ever held. */
void arc_os_before_losing_rights(void (*prepare)(void)) {
    (void)prepare;
}

arc_os_held_file arc_os_hold(int descriptor) {
    (void)descriptor;
    return (arc_os_held_file){0};
}

int arc_os_held_descriptor(const arc_os_held_file *self) {
    (void)self;
    return -1;
}

void arc_os_hold_contents(arc_os_held_contents *self, const char *path) {
    (void)self;
    (void)path;
}

int arc_os_open_contents(const arc_os_held_contents *self, const char *path) {
    (void)self;
    (void)path;
    return -1;
}

void arc_os_each_loaded_code(void (*action)(uintptr_t)) {
    (void)action;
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
