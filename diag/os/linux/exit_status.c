/* Running last at exit, and changing the status. */
#include "diag/os/control.h"

#include "diag/os/linux/machine.h"

#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#if ARC_MUSL

/* musl runs no handler that a destructor registers, tells no one the status, and must not have exit
 * called twice. So the handler runs now, and if it wants another status, a *finisher* carries out
 * the rest of exit: a child process that shares this one's memory and descriptors. This thread then
 * learns the status from the finisher's end. */

static int wanted_status;
static jmp_buf rest_of_exit;
static uint64_t program_mask;
static _Alignas(16) char finisher_stack[4096];
static _Alignas(16) char waiter_stack[16 << 10];

void arc_os_change_exit_status(int status) {
    wanted_status = status;
}

static int finish_exit(void *parent) {
    ARC_SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    long found = ARC_SYSTEM(getppid, 0); /* 0 from inside a new namespace of process ids */
    if (found && found != (long)parent)
        ARC_SYSTEM(exit_group, 1);
    _longjmp(rest_of_exit, 1);
}

/* No handler may run on this thread while the finisher does, since both would use its thread-local
 * variables. This removes Debug's own, which look like the default, and returns the signals that
 * have one of the program's. Any other still ends the process. */
static uint64_t keep_only_programs_handlers(void) {
    uint64_t handled = 0;
    for (int number = 1; number <= 64; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            handled |= UINT64_C(1) << (number - 1);
        else if (number == SIGTERM || number == SIGINT)
            arc_libc_sigaction(number, &action, NULL);
    }
    return handled;
}

/* This has a stack of its own, since the finisher takes over the thread's. */
static void wait_for_finisher(void *unused) {
    (void)unused;
    uint64_t all_signals = UINT64_MAX;
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &all_signals, &program_mask, sizeof program_mask);
    uint64_t waiting_mask = program_mask | keep_only_programs_handlers();
    int status = 0;
    int finisher = clone(finish_exit, finisher_stack + sizeof finisher_stack,
                         CLONE_VM | CLONE_FILES | CLONE_FS, (void *)ARC_SYSTEM(getpid, 0));
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &waiting_mask, NULL, sizeof waiting_mask);
    if (finisher < 0)
        (void)fflush(NULL);
    while (finisher > 0 && ARC_SYSTEM(wait4, finisher, &status, __WALL) == -EINTR)
        continue;
    _exit(WIFSIGNALED(status)   ? 128 + WTERMSIG(status)
          : WEXITSTATUS(status) ? WEXITSTATUS(status)
                                : wanted_status);
}

bool arc_os_at_exit(void (*handler)(int, void *)) {
    handler(0, NULL);
    if (!wanted_status)
        return true;
    /* Signals stay blocked on the finisher's own stack, which has no room for a handler. */
    if (_setjmp(rest_of_exit)) {
        ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &program_mask, NULL, sizeof program_mask);
        return true;
    }
    arc_call_on_stack(waiter_stack + sizeof waiter_stack, wait_for_finisher, NULL);
    (void)fflush(NULL);
    _exit(wanted_status);
}

#else

bool arc_os_at_exit(void (*handler)(int, void *)) {
    return on_exit(handler, NULL) == 0;
}

/* glibc lets a handler call exit again: the other handlers run, and streams are flushed. */
void arc_os_change_exit_status(int status) {
    exit(status);
}

#endif
