#include "diag/os/control.h"

#include "arc/os/stack.h"
#include "arc/os/tools.h"
#include "diag/os/freeze.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

void arc_os_once(arc_os_setup part, void (*set_up)(void)) {
    static pthread_once_t once[ARC_OS_SETUPS] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
    arc_tools_hide_begin();
    pthread_once(&once[part], set_up);
    arc_tools_hide_end();
}

bool arc_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

typedef struct job {
    void (*work)(void *context);
    void *context;
} job;

static void *run_unseen_by_tsan(void *argument) {
    const job *self = argument;
    arc_tools_hide_begin();
    self->work(self->context);
    arc_tools_hide_end();
    return NULL;
}

/* The thread takes none of the program's signals. Its thread-local storage comes out of its stack.
 */
static bool run_on_new_thread(size_t size, job *self) {
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * size);
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &signals, &before);
    bool started = pthread_create(&thread, &attributes, run_unseen_by_tsan, self) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static bool has_room(size_t size) {
    static ARC_THREAD_LOCAL arc_os_stack stack;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (arc_os_is_spare_stack(here) && arc_os_is_spare_stack(here - size))
        return true;
    if (!stack.top)
        stack = arc_os_find_stack();
    size_t used = stack.top - here;
    return !stack.size || (used < stack.size && stack.size - used > size);
}

/* The last report runs on the spare stack, and so starts no thread. If the last thread's end had
 * called exit, glibc would take the new one for the last, and exit again. */
bool arc_os_run_with_stack(size_t size, void (*work)(void *), void *context) {
    if (!has_room(size))
        return run_on_new_thread(size, &(job){work, context});
    work(context);
    return true;
}

void sanitizer_set_death_callback(void (*callback)(void))
    ARC_WEAK_SYMBOL(__sanitizer_set_death_callback);

static void (*leak_checker_handler)(void);

static void take_death_callback(void) {
    sanitizer_set_death_callback(leak_checker_handler);
}

/* The sanitizers have room for one callback, which stays the program's own until exit begins. */
void arc_os_at_leak_checker_exit(void (*handler)(void)) {
    leak_checker_handler = handler;
    if (arc_lsan_ignore && sanitizer_set_death_callback)
        (void)atexit(take_death_callback);
}

void arc_os_try_flush_stdout(void) {
    if (ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
        funlockfile(stdout);
    }
}

const char *arc_os_trusted_variable(const char *name) {
    return secure_getenv(name);
}
