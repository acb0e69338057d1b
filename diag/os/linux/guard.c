/* Calling the program's code on frozen memory. A crash jumps back out. So does a tick of the
 * timer that finds the call waiting, since the thread that it waits for is frozen too. */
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
    bool in_program;
    bool called_back; /* the program has called the capture, which will return to it */
    int waiting_ticks;
    int64_t patience;
    int64_t first_tick; /* the processor time at the call's first tick, or 0 */
} guard;

/* The thread pointers of the capture and of the program, if they differ; otherwise both 0. */
static uintptr_t own_storage, program_storage;

static ARC_SWITCHES_STORAGE void set_in_program(bool in_program) {
    if (program_storage && in_program != guard.in_program)
        arc_set_thread_pointer(in_program ? program_storage : own_storage);
    guard.in_program = in_program;
}

ARC_SWITCHES_STORAGE void arc_os_enter_program(void) {
    if (guard.calling)
        set_in_program(true);
}

ARC_SWITCHES_STORAGE void arc_os_leave_program(void) {
    if (guard.calling)
        set_in_program(false);
}

static void set_tick(long microseconds) {
    arc_system_time period_and_first[] = {{0, microseconds}, {0, microseconds}};
    ARC_SYSTEM(setitimer, ITIMER_REAL, period_and_first);
}

static _Noreturn void give_up(void) {
    if (!guard.calling)
        ARC_SYSTEM(exit_group, ARC_OWN_EXIT | 1);
    guard.calling = guard.in_program = false;
    if (program_storage)
        arc_set_thread_pointer(own_storage);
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
void arc_os_guard_prepare(uintptr_t storage) {
    own_storage = storage ? arc_thread_pointer() : 0;
    program_storage = storage;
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
        arc_os_guard_prepare(0);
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

ARC_SWITCHES_STORAGE void arc_os_guard_hold(void) {
    if (!guard.calling)
        return;
    guard.held = true;
    guard.called_back = guard.in_program;
    set_in_program(false);
}

ARC_SWITCHES_STORAGE void arc_os_guard_release(void) {
    if (!guard.calling)
        return;
    set_in_program(guard.called_back);
    guard.held = false;
    if (guard.overdue)
        give_up();
}
