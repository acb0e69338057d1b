/* Calling the program's code in the frozen copy. A crash jumps back out. So does a tick of the
 * timer that finds the call waiting, since the thread that it waits for is not in the copy. */
#include "diag/os/freeze.h"

#include "arc/base/core.h"
#include "diag/os/linux/machine.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

enum {
    SIGNAL_STACK_SIZE = 128 << 10,
    /* Many objects may wait for one lock, so the ticks come faster once a call has waited. */
    SLOW_TICK_MICROSECONDS = 4000,
    FAST_TICK_MICROSECONDS = 200,
    MOST_WAITING_TICKS = 2
};

static jmp_buf way_out;
static volatile struct {
    bool ready;
    bool calling;
    bool held;
    bool overdue;
    int waiting_ticks;
    int64_t patience;
    int64_t first_tick; /* the processor time at the call's first tick, or 0 */
} guard;

static void set_tick(long microseconds) {
    arc_system_time period_and_first[] = {{0, microseconds}, {0, microseconds}};
    ARC_SYSTEM(setitimer, ITIMER_REAL, period_and_first);
}

static _Noreturn void give_up(void) {
    if (!guard.calling)
        ARC_SYSTEM(exit_group, 1);
    guard.calling = false;
    _longjmp(way_out, 1);
}

static void on_signal(int number, siginfo_t *cause, void *context) {
    (void)cause;
    if (number != SIGALRM)
        give_up();
    if (!guard.calling)
        return;
    if (!guard.held && arc_context_was_waiting(context) &&
        ++guard.waiting_ticks == MOST_WAITING_TICKS) {
        set_tick(FAST_TICK_MICROSECONDS);
        give_up();
    }
    int64_t now = arc_system_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (!guard.first_tick)
        guard.first_tick = now;
    guard.overdue = now - guard.first_tick > guard.patience;
    if (guard.overdue && !guard.held)
        give_up();
}

static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

/* Every other signal stays blocked, so that none of the program's handlers runs in the copy. */
static void unblock_signals(void) {
    uint64_t blocked = UINT64_MAX;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        blocked ^= UINT64_C(1) << (signals[i] - 1);
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}

/* The handler's stack is shared, so that the system does not join it to a mapping that is scanned.
 */
static void set_up(void) {
    stack_t stack = {.ss_size = SIGNAL_STACK_SIZE};
    stack.ss_sp =
        mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (stack.ss_sp != MAP_FAILED)
        ARC_SYSTEM(sigaltstack, &stack);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGALRM);
    arc_libc_sigaction(signals[0], &action, NULL);
    /* The kernel copies that to the rest. For SIGABRT, musl would take a lock. */
    uint64_t as_kernel_has_it[4] = {0};
    ARC_SYSTEM(rt_sigaction, signals[0], NULL, as_kernel_has_it, sizeof(uint64_t));
    for (size_t i = 1; i < sizeof signals / sizeof *signals; i++)
        ARC_SYSTEM(rt_sigaction, signals[i], as_kernel_has_it, NULL, sizeof(uint64_t));
    unblock_signals();
    set_tick(SLOW_TICK_MICROSECONDS);
    guard.ready = true;
}

bool arc_os_guarded(void (*call)(void *), void *context, int64_t patience) {
    if (!guard.ready)
        set_up();
    guard.held = guard.overdue = false;
    guard.waiting_ticks = 0;
    guard.first_tick = 0;
    guard.patience = patience;
    if (_setjmp(way_out)) {
        unblock_signals();
        return false;
    }
    guard.calling = true;
    call(context);
    guard.calling = false;
    return true;
}

/* Outside a copy these do nothing, and so write nothing that threads share. */
void arc_os_guard_hold(void) {
    if (guard.calling)
        guard.held = true;
}

void arc_os_guard_release(void) {
    if (!guard.calling)
        return;
    guard.held = false;
    if (guard.overdue)
        give_up();
}
