/* Debug's handler takes the place of the default disposition of SIGTERM and SIGINT, and the
 * functions that set a disposition translate between the two. */
#include "arc/os/server.h"

#include "arc/os/linux/inspect/interpose.h"
#include "arc/os/linux/inspect/machine.h"
#include "arc/os/modules.h"
#include "arc/os/tools.h"

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum {
    DELAY_NANOSECONDS = 200000,
    MOST_DELAYS = 500,
    /* For a report that waits for a lock which the interrupted code holds. */
    WATCHDOG_SECONDS = 60
};

typedef int action_setter(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t handler_setter(int, sighandler_t);

static bool (*runtime_is_busy)(void);
static void (*make_report)(const arc_os_thread *caller, bool at_work);
static void *next_sigaction, *next_signal, *next_sysv_signal;
static char watchdog; /* its address marks that timer's signal */

/* All atomic. */
static bool catching;
static int ending_process; /* a forked child inherits the rest */
static int ending_signal;
static int reporting_process;
static unsigned delays;

static _Noreturn void die_of(int number) {
    arc_libc_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    uint64_t mask = UINT64_C(1) << (number - 1);
    ARC_SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
    ARC_SYSTEM(tgkill, getpid(), gettid(), number);
    _exit(128 + number);
}

static bool send_later(int number, struct timespec delay, void *mark) {
    struct sigevent event = {.sigev_signo = number, .sigev_value.sival_ptr = mark};
    event.sigev_notify = SIGEV_SIGNAL;
    int timer = 0;
    return ARC_SYSTEM(timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           ARC_SYSTEM(timer_settime, timer, 0, &(struct itimerspec){.it_value = delay}) == 0;
}

/* Whether the code could hold a lock of malloc's, of stdio's or of the loader's. */
static bool is_library_code(uintptr_t instruction) {
    const uintptr_t marks[] = {(uintptr_t)malloc, (uintptr_t)gnu_get_libc_version,
                               getauxval(AT_BASE)};
    arc_os_module module;
    if (!arc_os_module_at(instruction, &module))
        return false;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (marks[i] >= module.start && marks[i] < module.end)
            return true;
    return false;
}

/* The first thread to get here reports. A repeated signal does not cut that short. */
static void report_and_die(const arc_os_thread *caller, bool at_work) {
    if (__atomic_exchange_n(&reporting_process, getpid(), __ATOMIC_RELAXED) == getpid())
        return;
    int number = __atomic_load_n(&ending_signal, __ATOMIC_RELAXED);
    send_later(number, (struct timespec){.tv_sec = WATCHDOG_SECONDS}, &watchdog);
    make_report(caller, at_work);
    die_of(number);
}

/* The context is on the stack, below all that the thread was using. Of a thread that was waiting,
 * only the general registers matter, and the rest of the context has stale pointers in its gaps. */
static arc_os_thread thread_of(const ucontext_t *context, bool waiting) {
    arc_os_thread thread = {
        .id = gettid(), .stack = (uintptr_t)context, .storage = arc_thread_pointer()};
#if defined(__x86_64__)
    if (waiting) {
        thread.in_system_call = true;
        thread.instruction = arc_context_instruction(context);
        thread.stack = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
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
    if (__atomic_load_n(&ending_process, __ATOMIC_ACQUIRE) != getpid()) {
        __atomic_store_n(&ending_signal, number, __ATOMIC_RELAXED);
        __atomic_store_n(&ending_process, getpid(), __ATOMIC_RELEASE);
    }
    /* A program that signals itself does not expect to go on. */
    bool own = !timed && cause->si_code <= 0 && cause->si_pid == getpid();
    bool waiting = arc_context_was_waiting(context);
    bool busy =
        runtime_is_busy() || (!waiting && is_library_code(arc_context_instruction(context)));
    bool delayed = busy && !own &&
                   __atomic_add_fetch(&delays, 1, __ATOMIC_RELAXED) <= MOST_DELAYS &&
                   send_later(number, (struct timespec){.tv_nsec = DELAY_NANOSECONDS}, NULL);
    arc_os_thread thread = thread_of(context, waiting);
    if (!delayed)
        report_and_die(&thread, !waiting && !own);
    errno = saved_errno;
}

static void finish(const arc_os_thread *caller, void *unused) {
    (void)unused;
    report_and_die(caller, false);
    for (;;)
        pause();
}

void arc_os_finish_termination(void) {
    if (__atomic_load_n(&ending_process, __ATOMIC_ACQUIRE) == getpid())
        arc_os_from_here(finish, NULL);
}

static const struct sigaction ours = {.sa_sigaction = on_termination,
                                      .sa_flags = SA_SIGINFO | SA_NODEFER};

/* The system drops a signal to process 1 that has the default disposition. */
static bool is_caught(int number) {
    return (number == SIGTERM || number == SIGINT) &&
           __atomic_load_n(&catching, __ATOMIC_ACQUIRE) && getpid() != 1;
}

action_setter arc_front_sigaction ARC_IN_FRONT_OF(sigaction);
handler_setter arc_front_signal ARC_IN_FRONT_OF(signal);
handler_setter arc_front_sysv_signal ARC_IN_FRONT_OF(__sysv_signal);

int arc_front_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    action_setter *next = (action_setter *)arc_behind(&next_sigaction, "sigaction");
    bool to_default = action && action->sa_handler == SIG_DFL && is_caught(number);
    int result = (next ? next : arc_libc_sigaction)(number, to_default ? &ours : action, before);
    if (result == 0 && before && before->sa_sigaction == on_termination)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t set_handler(void *next, int number, sighandler_t handler, int flags) {
    struct sigaction before = {.sa_handler = SIG_ERR};
    if (next && !(handler == SIG_DFL && is_caught(number)))
        before.sa_handler = ((handler_setter *)next)(number, handler);
    else
        arc_front_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags},
                            &before);
    return before.sa_sigaction == on_termination ? SIG_DFL : before.sa_handler;
}

sighandler_t arc_front_signal(int number, sighandler_t handler) {
    return set_handler(arc_behind(&next_signal, "signal"), number, handler, SA_RESTART);
}

/* This is `signal` in a program that is compiled as strict ISO C. */
sighandler_t arc_front_sysv_signal(int number, sighandler_t handler) {
    return set_handler(arc_behind(&next_sysv_signal, "__sysv_signal"), number, handler,
                       (int)(SA_RESETHAND | SA_NODEFER));
}

/* A signal handler may call these functions, and could not look them up. */
__attribute__((constructor(101))) static void look_behind(void) {
    arc_behind(&next_sigaction, "sigaction");
    arc_behind(&next_signal, "signal");
    arc_behind(&next_sysv_signal, "__sysv_signal");
}

static bool is_in_front;

/* If the C library comes before Debug, as when Debug is loaded late, the program would see the
 * handler. TSan runs handlers in its own time, and forbids malloc in them. */
__attribute__((constructor(101))) static void note_order(void) {
    void *first = dlsym(RTLD_DEFAULT, "sigaction");
    is_in_front = first != (void *)arc_libc_sigaction && !arc_under_tsan();
    is_in_front |= !first;
}

void arc_os_catch_termination(bool (*is_busy)(void), void (*report)(const arc_os_thread *, bool)) {
    if (!is_in_front || __atomic_load_n(&catching, __ATOMIC_RELAXED))
        return;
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
