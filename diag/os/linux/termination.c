/* Debug's handler takes the place of the default disposition of SIGTERM and SIGINT, and the
 * functions that set a disposition translate between the two. */
#include "diag/os/server.h"

#include "arc/os/tools.h"
#include "diag/os/linux/interpose.h"
#include "diag/os/linux/machine.h"
#include "diag/os/modules.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum {
    DELAY_NANOSECONDS = 200000,
    MOST_DELAYS = 500,
    /* For a report that waits for a lock which the interrupted code holds. */
    WATCHDOG_SECONDS = 60,
    /* A thread is not held for longer, in case it has a lock that the report needs. */
    HOLD_SECONDS = 10
};

typedef int action_setter(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t handler_setter(int, sighandler_t);

static bool (*process_has_report)(void);
static bool (*runtime_is_busy)(void);
static void (*make_report)(const arc_os_thread *caller, bool at_work);
static void *next_sigaction, *next_signal, *next_sysv_signal, *next_kill;
static char watchdog; /* its address marks that timer's signal */

/* All atomic. */
static bool catching;
static int ending_process; /* a forked child inherits the rest */
static int ending_signal;
static int reporting_process; /* of the last report, be it for a signal or at exit */
static int reporting_thread;
static int watched_process;
static unsigned delays;

#if ARC_MUSL
/* A static link has this name if it has posix_spawn. The shared library hides it. */
action_setter arc_musl_sigaction __asm__("__sigaction") __attribute__((weak));
__attribute__((used)) static __typeof__(posix_spawn) *const brings_sigaction = posix_spawn;

/* If musl comes before Debug, nothing is behind Debug, and the first definition is musl's. It is
 * found at start-up, because dlsym may take locks, which a frozen copy must not. */
static action_setter *find_sigaction(void) {
    if (arc_musl_sigaction)
        return arc_musl_sigaction;
    if (!arc_behind(&next_sigaction, "sigaction"))
        __atomic_store_n(&next_sigaction, dlsym(RTLD_DEFAULT, "sigaction"), __ATOMIC_RELAXED);
    return (action_setter *)__atomic_load_n(&next_sigaction, __ATOMIC_RELAXED);
}

int arc_libc_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    return find_sigaction()(number, action, before);
}
#endif

static _Noreturn void die_of(int number) {
    arc_libc_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    uint64_t mask = UINT64_C(1) << (number - 1);
    ARC_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
    ARC_SYSTEM(tgkill, getpid(), gettid(), number);
    _exit(128 + number);
}

static bool send_later(int number, arc_system_time delay, void *mark) {
    struct sigevent event = {.sigev_signo = number, .sigev_value.sival_ptr = mark};
    event.sigev_notify = SIGEV_SIGNAL;
    int timer = 0;
    arc_system_time period_and_first[] = {{0, 0}, delay};
    return ARC_SYSTEM(timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           ARC_SYSTEM(timer_settime, timer, 0, period_and_first) == 0;
}

static int exec_ends[2] = {-1, -1}; /* atomic */

/* False once the program has closed the pipe below, as many do before exec. */
static bool will_send_at_exec(int number) {
    for (size_t i = 0; i < 2; i++)
        if (ARC_SYSTEM(fcntl, __atomic_load_n(&exec_ends[i], __ATOMIC_RELAXED), F_GETSIG) != number)
            return false;
    return true;
}

/* exec deletes timers and ends the other threads, so it would lose a signal that has been put off
 * or whose report is under way. But it also closes this pipe, and the system signals the owner of
 * one end when the other closes. By then the disposition is the default. */
static void send_at_exec(int number) {
    int ends[2] = {-1, -1};
    if (ARC_SYSTEM(pipe2, ends, O_CLOEXEC) != 0)
        return;
    for (size_t i = 0; i < 2; i++) {
        int first = ends[i];
        if (first <= STDERR_FILENO) {
            ends[i] = (int)ARC_SYSTEM(fcntl, first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            ARC_SYSTEM(close, first);
        }
    }
    for (size_t i = 0; i < 2; i++) {
        ARC_SYSTEM(fcntl, ends[i], F_SETOWN, getpid());
        ARC_SYSTEM(fcntl, ends[i], F_SETSIG, number);
        ARC_SYSTEM(fcntl, ends[i], F_SETFL, O_ASYNC);
        __atomic_store_n(&exec_ends[i], ends[i], __ATOMIC_RELAXED);
    }
}

/* Whether the code could hold a lock of malloc's, of stdio's or of the loader's. AT_SYSINFO
 * is the kernel's code through which, on 32-bit x86, the C library makes its system calls. */
static bool is_library_code(uintptr_t instruction) {
    const uintptr_t marks[] = {(uintptr_t)malloc, arc_libc_address(), getauxval(AT_BASE),
                               getauxval(AT_SYSINFO)};
    arc_os_module module;
    if (!arc_os_module_at(instruction, &module))
        return false;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (marks[i] >= module.start && marks[i] < module.end)
            return true;
    return false;
}

static bool is_ending(void) {
    return __atomic_load_n(&ending_process, __ATOMIC_SEQ_CST) == getpid();
}

static bool is_reporting(void) {
    return __atomic_load_n(&reporting_process, __ATOMIC_SEQ_CST) == getpid();
}

/* Only the first thread to ask makes the last report. */
static bool claim_report(void) {
    if (__atomic_exchange_n(&reporting_process, getpid(), __ATOMIC_SEQ_CST) == getpid())
        return false;
    __atomic_store_n(&reporting_thread, gettid(), __ATOMIC_RELAXED);
    return true;
}

static void start_watchdog(void) {
    if (__atomic_exchange_n(&watched_process, getpid(), __ATOMIC_RELAXED) != getpid())
        send_later(__atomic_load_n(&ending_signal, __ATOMIC_RELAXED),
                   (arc_system_time){.seconds = WATCHDOG_SECONDS}, &watchdog);
}

/* Returns if a report is under way already. Its thread then ends the process. `deferred` has the
 * signal that is being handled, if any. Only the reporting thread lets that in again, for the
 * watchdog: if every handler did, a storm of signals would nest them until a stack ran out. */
static void report_and_die(const arc_os_thread *caller, bool at_work, uint64_t deferred) {
    start_watchdog();
    if (!claim_report())
        return;
    ARC_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &deferred, NULL, sizeof deferred);
    make_report(caller, at_work);
    die_of(__atomic_load_n(&ending_signal, __ATOMIC_RELAXED));
}

/* Without Debug the thread would be dead, so it is not to see an EINTR or get past its own kill.
 * Returning from the handler restores the mask. */
static void hold_until_the_end(void) {
    if (__atomic_load_n(&reporting_thread, __ATOMIC_RELAXED) == gettid())
        return;
    uint64_t all_signals = UINT64_MAX;
    ARC_SYSTEM(rt_sigprocmask, SIG_BLOCK, &all_signals, NULL, sizeof all_signals);
    ARC_SYSTEM(nanosleep, &(arc_system_time){.seconds = HOLD_SECONDS});
}

/* The context is on the stack, below all that the thread was using. Of a thread that was waiting,
 * only the general registers matter, and the rest of the context has stale pointers in its gaps. */
static arc_os_thread thread_of(const ucontext_t *context, bool waiting) {
    arc_os_thread thread = {
        .id = gettid(), .stack = (uintptr_t)context, .storage = arc_thread_pointer()};
#if defined(__x86_64__) || defined(__i386__)
    if (waiting) {
        thread.in_system_call = true;
        thread.instruction = arc_context_instruction(context);
        thread.stack = arc_context_stack(context);
        thread.registers = context->uc_mcontext.gregs;
        thread.size = thread.general_size = sizeof context->uc_mcontext.gregs;
    }
#endif
    (void)waiting;
    return thread;
}

static void on_termination(int number, siginfo_t *cause, void *context) {
    bool timed = cause->si_code == SI_TIMER;
    if (timed && cause->si_value.sival_ptr == &watchdog)
        die_of(number);
    int saved_errno = errno;
    if (!is_ending() && !is_reporting() && !process_has_report())
        die_of(number);
    if (!is_ending()) {
        __atomic_store_n(&ending_signal, number, __ATOMIC_RELAXED);
        if (__atomic_exchange_n(&ending_process, getpid(), __ATOMIC_SEQ_CST) != getpid())
            send_at_exec(number);
    }
    /* A thread that signals itself does not expect to go on. A kill may be another thread's. */
    bool own = !timed && cause->si_code <= 0 && cause->si_pid == getpid() &&
               (cause->si_code != SI_USER || arc_libc_is_single_threaded());
    bool waiting = arc_context_was_waiting(context);
    bool busy =
        runtime_is_busy() || (!waiting && is_library_code(arc_context_instruction(context)));
    bool delayed = busy && !own && !is_reporting() &&
                   __atomic_add_fetch(&delays, 1, __ATOMIC_RELAXED) <= MOST_DELAYS &&
                   send_later(number, (arc_system_time){.fraction = DELAY_NANOSECONDS}, NULL);
    int first = __atomic_load_n(&ending_signal, __ATOMIC_RELAXED);
    if (!will_send_at_exec(first))
        send_at_exec(first);
    arc_os_thread thread = thread_of(context, waiting);
    if (!delayed) {
        report_and_die(&thread, !waiting && !own, UINT64_C(1) << (number - 1));
        if ((waiting || own) && !runtime_is_busy())
            hold_until_the_end();
    }
    errno = saved_errno;
}

static void finish(const arc_os_thread *caller, void *unused) {
    (void)unused;
    report_and_die(caller, false, 0);
    for (;;)
        pause();
}

void arc_os_finish_termination(void) {
    if (is_ending())
        arc_os_from_here(finish, NULL);
}

void arc_os_begin_exit_report(void) {
    while (!claim_report())
        pause();
}

/* A handler notes its signal and then looks for a report, so one of the two ends the process. */
void arc_os_end_exit_report(void) {
    __atomic_store_n(&reporting_process, 0, __ATOMIC_SEQ_CST);
    arc_os_finish_termination();
}

static const struct sigaction ours = {.sa_sigaction = on_termination, .sa_flags = SA_SIGINFO};

/* The system drops a signal to process 1 that has the default disposition. */
static bool is_caught(int number) {
    return (number == SIGTERM || number == SIGINT) &&
           __atomic_load_n(&catching, __ATOMIC_ACQUIRE) && getpid() != 1;
}

/* The system puts the true default back when it runs a handler that has SA_RESETHAND. So `once`
 * stands in for such a handler, and puts Debug's back. These are the program's, by signal. */
static struct {
    void (*handler)(int, siginfo_t *, void *); /* atomic */
    int info_flag;                             /* atomic: its SA_SIGINFO */
} one_shots[SIGTERM + 1];

/* A handler of one parameter ignores the other two, as it does when the system calls it. */
static void once(int number, siginfo_t *cause, void *context) {
    void (*handler)(int, siginfo_t *, void *) =
        __atomic_load_n(&one_shots[number].handler, __ATOMIC_ACQUIRE);
    arc_libc_sigaction(number, &ours, NULL);
    handler(number, cause, context);
}

/* Turns what the system has into what the program asked for. */
static void show_to_program(int number, struct sigaction *action) {
    if (action->sa_sigaction == on_termination) {
        *action = (struct sigaction){.sa_handler = SIG_DFL};
    } else if (action->sa_sigaction == once) {
        action->sa_sigaction = __atomic_load_n(&one_shots[number].handler, __ATOMIC_ACQUIRE);
        action->sa_flags &=
            ~SA_SIGINFO | __atomic_load_n(&one_shots[number].info_flag, __ATOMIC_RELAXED);
    }
}

action_setter arc_front_sigaction ARC_IN_FRONT_OF(sigaction);
handler_setter arc_front_signal ARC_IN_FRONT_OF(signal);
handler_setter arc_front_sysv_signal ARC_IN_FRONT_OF(__sysv_signal);

int arc_front_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    action_setter *next = (action_setter *)arc_behind(&next_sigaction, "sigaction");
    next = next ? next : arc_libc_sigaction;
    struct sigaction given;
    struct sigaction old;
    if (action && is_caught(number) && action->sa_handler == SIG_DFL) {
        action = &ours;
    } else if (action && is_caught(number) && action->sa_handler != SIG_IGN &&
               (unsigned)action->sa_flags & SA_RESETHAND) {
        given = *action;
        next(number, NULL, &old);
        show_to_program(number, &old);
        __atomic_store_n(&one_shots[number].info_flag, given.sa_flags & SA_SIGINFO,
                         __ATOMIC_RELAXED);
        __atomic_store_n(&one_shots[number].handler, given.sa_sigaction, __ATOMIC_RELEASE);
        given.sa_sigaction = once;
        given.sa_flags |= SA_SIGINFO;
        if (before)
            *before = old;
        return next(number, &given, NULL);
    }
    int result = next(number, action, before);
    if (result == 0 && before)
        show_to_program(number, before);
    return result;
}

static sighandler_t set_handler(void *next, int number, sighandler_t handler, int flags) {
    struct sigaction before = {.sa_handler = SIG_ERR};
    bool needs_debug = handler == SIG_DFL || ((unsigned)flags & SA_RESETHAND && handler != SIG_ERR);
    if (next && !(needs_debug && is_caught(number)))
        before.sa_handler = ((handler_setter *)next)(number, handler);
    else
        arc_front_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags},
                            &before);
    show_to_program(number, &before);
    return before.sa_handler;
}

sighandler_t arc_front_signal(int number, sighandler_t handler) {
    return set_handler(arc_behind(&next_signal, "signal"), number, handler, SA_RESTART);
}

/* This is `signal` in a program that is compiled as strict ISO C. */
sighandler_t arc_front_sysv_signal(int number, sighandler_t handler) {
    return set_handler(arc_behind(&next_sysv_signal, "__sysv_signal"), number, handler,
                       (int)(SA_RESETHAND | SA_NODEFER));
}

int arc_front_kill(pid_t process, int number) ARC_IN_FRONT_OF(kill);
int arc_front_killpg(pid_t group, int number) ARC_IN_FRONT_OF(killpg);

/* Whether the signal would end the process if the calling thread took it. */
static bool is_fatal_here(int number) {
    struct sigaction action;
    uint64_t blocked = 0;
    return is_caught(number) && arc_libc_sigaction(number, NULL, &action) == 0 &&
           action.sa_sigaction == on_termination &&
           ARC_SYSTEM(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked) == 0 &&
           !(blocked >> (number - 1) & 1);
}

/* A thread that kills its own process does not expect to go on, but the system may give the signal
 * to another thread. So the caller takes one too. */
int arc_front_kill(pid_t process, int number) {
    int (*next)(pid_t, int) = (int (*)(pid_t, int))arc_behind(&next_kill, "kill");
    int result = next ? next(process, number) : (int)syscall(SYS_kill, process, number);
    if (result == 0 && is_fatal_here(number) &&
        (process == getpid() || process == 0 || (process < -1 && process == -getpgrp())))
        ARC_SYSTEM(tgkill, getpid(), gettid(), number);
    return result;
}

int arc_front_killpg(pid_t group, int number) {
    if (group >= 0)
        return arc_front_kill(-group, number);
    errno = EINVAL;
    return -1;
}

/* A signal handler may call these functions, and could not look them up. */
__attribute__((constructor(101))) static void look_behind(void) {
    arc_behind(&next_sigaction, "sigaction");
    arc_behind(&next_signal, "signal");
    arc_behind(&next_sysv_signal, "__sysv_signal");
    arc_behind(&next_kill, "kill");
}

static bool is_in_front;

/* If the C library comes before Debug, as when Debug is loaded late, the program would see the
 * handler. TSan runs handlers in its own time, and forbids malloc in them. */
__attribute__((constructor(101))) static void note_order(void) {
    void *first = dlsym(RTLD_DEFAULT, "sigaction");
#if ARC_MUSL
    find_sigaction();
    arc_os_module module;
    is_in_front = arc_os_module_at((uintptr_t)first, &module) && module.start != arc_libc_address();
#else
    is_in_front = first != (void *)arc_libc_sigaction && !arc_under_tsan();
#endif
    is_in_front |= !first;
}

void arc_os_catch_termination(bool (*has_report)(void), bool (*is_busy)(void),
                              void (*report)(const arc_os_thread *, bool)) {
    if (!is_in_front || __atomic_load_n(&catching, __ATOMIC_RELAXED))
        return;
    process_has_report = has_report;
    runtime_is_busy = is_busy;
    make_report = report;
    __atomic_store_n(&catching, true, __ATOMIC_RELEASE);
    const int numbers[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        if (is_caught(numbers[i]) && arc_libc_sigaction(numbers[i], NULL, &before) == 0 &&
            before.sa_handler == SIG_DFL)
            arc_libc_sigaction(numbers[i], &ours, NULL);
    }
}
