/* A server's threads, rights and endings. Does what each argument says, in order. */
#include <arcrt.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

typedef struct Job {
    arc_header arc;
} Job;

typedef struct Table {
    arc_header arc;
    void *entry;
    void (*before_reading)(void);
} Table;

static void traverse(const void *self, arc_visitor *visitor) {
    const Table *table = self;
    if (table->before_reading)
        table->before_reading();
    arc_visit(visitor, table->entry, "entry");
}

static void clear(void *self) {
    arc_release(arc_take(&((Table *)self)->entry));
}

static ARC_TYPE(Job, .flags = ARC_TYPE_SHARED);
static ARC_TYPE(Table, .traverse = traverse, .clear = clear, .flags = ARC_TYPE_SHARED);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t started;
static Job *volatile current;
static Job *volatile *volatile queue;

static void require(bool holds) {
    if (!holds)
        /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the test has failed by then */
        err(EXIT_FAILURE, "a step failed");
}

static void *hold_and_wait(void *unused) {
    Job *volatile job = arc_new(Job);
    struct epoll_event event;
    int events = epoll_create1(0);
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&started);
    epoll_wait(events, &event, 1, -1);
    warn("woken with %p", (void *)job);
    _exit(EXIT_FAILURE);
    return unused;
}

static void start_and_await(void *(*work)(void *)) {
    pthread_t id;
    pthread_barrier_init(&started, NULL, 2);
    require(pthread_create(&id, NULL, work, NULL) == 0);
    pthread_barrier_wait(&started);
}

static void thread(void) {
    start_and_await(hold_and_wait);
}

/* This cannot be an epoll_wait, as in hold_and_wait. In a storm the kernel wakes a thread for a
 * signal that another thread then takes. It restarts a pause, but it never restarts an epoll_wait,
 * which fails with EINTR though no handler ran on its thread: see signal(7). Any process with a
 * handler has that, so Debug cannot prevent it. Only a handler that returns ends a pause. */
static void *pause_once(void *unused) {
    pthread_barrier_wait(&started);
    pause();
    warn("woken");
    _exit(EXIT_FAILURE);
    return unused;
}

static void thread_pauses(void) {
    start_and_await(pause_once);
}

static void make_cycle(void (*before_reading)(void)) {
    ARC_AUTO Table *table = arc_new(Table);
    table->entry = arc_retain(table);
    table->before_reading = before_reading;
}

static void take_lock(void) {
    pthread_mutex_lock(&mutex);
}

static void spin(void) {
    for (volatile bool forever = true; forever;)
        continue;
}

static void crash(void) {
    (void)raise(SIGSEGV);
}

static void quit(void) {
    _exit(0);
}

static void cycle(void) {
    make_cycle(NULL);
}

static void bad_hooks(void) {
    make_cycle(take_lock);
    make_cycle(spin);
    make_cycle(crash);
    make_cycle(abort);
    make_cycle(quit);
}

static void lose_key_and_map(void) {
    static arc_weak_map *volatile kept;
    kept = arc_weak_map_new();
    arc_weak_map_set(kept, arc_new(Job), (void *)1);
    arc_weak_map_set(arc_weak_map_new(), kept, (void *)1);
}

static void lose(void) {
    Job *volatile *leaked = malloc(sizeof(void *));
    require(leaked);
    *leaked = arc_new(Job);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the block is leaked on purpose */
    (void)arc_weak_make(*leaked);
}

static void over_retain(void) {
    current = arc_new(Job);
    (void)arc_retain(current);
}

static void enqueue(void) {
    queue = malloc(sizeof(void *));
    require(queue);
    *queue = arc_new(Job);
}

static void expect_no_child(void) {
    require(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void check(void) {
    sigset_t pending;
    sigemptyset(&pending);
    sigaddset(&pending, SIGCHLD);
    sigprocmask(SIG_BLOCK, &pending, NULL);
    for (int i = 0; i < 20; i++)
        arc_diag_check(&(arc_diag_options){.out = stdout}, NULL);
    require(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
    expect_no_child();
}

static void forbid_clone(void) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void jail(void) {
    require(chroot(".") == 0 && chdir("/") == 0);
}

static void drop_root(void) {
    require(setuid(65534) == 0);
}

static void close_all(void) {
#ifdef __GLIBC__
    closefrom(0);
#else
    for (int descriptor = getdtablesize(); descriptor-- > 0;)
        close(descriptor);
#endif
}

static void close_others(void) {
    for (int descriptor = 1024; descriptor-- > STDERR_FILENO + 1;)
        close(descriptor);
}

/* Every low number then leads to a file of the program's own. */
static void reuse_descriptors(void) {
    int own = open("own", O_WRONLY | O_CREAT, 0600);
    require(own >= 0);
    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            require(dup2(own, descriptor) == descriptor);
}

static void adopt_orphans(void) {
    require(prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0);
}

static int await(pid_t child) {
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

/* The child takes the remaining steps. */
static void fork_worker(void) {
    pid_t child = fork();
    if (child != 0)
        exit(await(child) != 0);
}

static void close_at_once(void) {
    require(syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0);
}

static void run_true(void) {
    execlp("true", "true", (char *)NULL);
    abort();
}

/* The signal arrives while the thread is at work in the C library, where no report can be made. */
static void take_signal(void) {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    pid_t sender = fork();
    if (sender == 0)
        _exit(kill(getppid(), SIGTERM));
    require(await(sender) == 0);
    sigprocmask(SIG_UNBLOCK, &term, NULL);
}

static void cancel_children(void) {
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            take_signal();
            (i % 2 ? quit : run_true)();
        }
        int status = await(child);
        require(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    }
}

typedef struct Row {
    arc_header arc;
    size_t length;
    void *cells[];
} Row;

static ARC_TYPE(Row, ARC_FIELDS(ARC_STRONG_ARRAY(Row, cells, length)));

static void keep_in_global(void) {
    static Row *kept;
    kept = arc_new_flex(Row, cells, 1);
    kept->cells[0] = arc_new(Job);
    kept->length = 1;
    kept = arc_resize_move(kept, cells, 100);
    arc_diag_root(&kept);
    arc_release(arc_new(Job));
}

/* Waits until its ancestors are gone. musl forks twice, and the one between leads the session. */
static void daemonize(void) {
    int parent = getpid();
    require(daemon(1, 1) == 0);
    while (kill(parent, 0) == 0 || getppid() == getsid(0))
        usleep(1000);
}

static void on_signal(int number) {
    require(write(STDOUT_FILENO, "handled", 7) == 7);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void handle(void) {
    struct sigaction before;
    require(sigaction(SIGTERM, NULL, &before) == 0 && before.sa_handler == SIG_DFL);
    require(signal(SIGTERM, on_signal) == SIG_DFL);
}

static void serve(void) {
    require(write(STDOUT_FILENO, "\n", 1) == 1);
    for (;;) {
        void *volatile buffer = malloc(5000);
        arc_release(arc_new(Job));
        free(buffer);
    }
}

static void start(void *(*work)(void *)) {
    pthread_t id;
    require(pthread_create(&id, NULL, work, NULL) == 0);
}

static void *write_to_closed(void *unused) {
    for (int file = 0; write(file, "noise", 5) < 0; file = (file + 1) % 3)
        continue;
    abort();
    return unused;
}

static void log_on(void) {
    start(write_to_closed);
}

static void use_up_descriptors(void) {
    struct rlimit most;
    require(getrlimit(RLIMIT_NOFILE, &most) == 0);
    most.rlim_cur = 64;
    require(setrlimit(RLIMIT_NOFILE, &most) == 0);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static void on_small_stack(void (*work)(void)) {
    const size_t guard = 1 << 20;
    const size_t size = 10 << 10;
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t fiber;
    require(memory != MAP_FAILED && mprotect(memory, guard, PROT_NONE) == 0 &&
            getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = memory + guard, .ss_size = size};
    makecontext(&fiber, work, 0);
    setcontext(&fiber);
}

static void leave(void) {
    exit(0);
}

static void idle(void) {
    require(write(STDOUT_FILENO, "\n", 1) == 1);
    pause();
    abort();
}

static void fiber_exits(void) {
    on_small_stack(leave);
}

static void fiber_idles(void) {
    on_small_stack(idle);
}

static pid_t reporter;

/* The hook runs in the copy, while the original process is making the report. */
static void send_many_signals(void) {
    for (int i = 0; i < 600; i++)
        (void)kill(reporter, SIGTERM);
}

static void signal_during_report(void) {
    reporter = getpid();
    make_cycle(send_many_signals);
}

/* The process's own file has the number of the call in which its main thread is blocked. */
static bool main_thread_waits(void) {
    char call[16] = "";
    int file = open("/proc/self/syscall", O_RDONLY);
    require(file >= 0 && read(file, call, sizeof call - 1) > 0 && close(file) == 0);
    return strtol(call, NULL, 10) == SYS_rt_sigsuspend;
}

static void *send_and_abort(void *unused) {
    while (!main_thread_waits())
        sched_yield();
    (void)(getpgrp() == getpid() ? killpg(0, SIGTERM) : kill(getpid(), SIGTERM));
    abort();
    return unused;
}

static void lead_group(void) {
    require(setpgid(0, 0) == 0);
}

static void thread_kills(void) {
    sigset_t none;
    sigemptyset(&none);
    start(send_and_abort);
    for (;;)
        sigsuspend(&none);
}

static void on_signal_once(int number) {
    struct sigaction after;
    require(sigaction(number, NULL, &after) == 0 && after.sa_handler == SIG_DFL);
    require(write(STDOUT_FILENO, "handled", 7) == 7);
    (void)raise(number);
}

static void handle_once(void) {
    struct sigaction action = {.sa_handler = on_signal_once, .sa_flags = (int)SA_RESETHAND};
    require(sigaction(SIGTERM, &action, NULL) == 0 && sigaction(SIGTERM, NULL, &action) == 0);
    require(action.sa_handler == on_signal_once && !(action.sa_flags & SA_SIGINFO));
}

/* This is `signal` in strict ISO C. musl has only the one `signal`. */
static void handle_as_iso_c(void) {
#ifdef __GLIBC__
    require(__sysv_signal(SIGTERM, on_signal_once) == SIG_DFL);
    require(signal(SIGTERM, SIG_IGN) == on_signal_once);
    require(__sysv_signal(SIGTERM, on_signal_once) == SIG_IGN);
#else
    handle_once();
#endif
}

#define STEP(name)                                                                                 \
    { #name, name }
static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {STEP(thread),
             STEP(thread_pauses),
             STEP(cycle),
             STEP(bad_hooks),
             STEP(lose),
             STEP(over_retain),
             STEP(enqueue),
             STEP(check),
             STEP(forbid_clone),
             STEP(jail),
             STEP(drop_root),
             STEP(close_all),
             STEP(close_others),
             STEP(close_at_once),
             STEP(reuse_descriptors),
             STEP(adopt_orphans),
             STEP(expect_no_child),
             STEP(fork_worker),
             STEP(run_true),
             STEP(take_signal),
             STEP(cancel_children),
             STEP(keep_in_global),
             STEP(daemonize),
             STEP(handle),
             STEP(serve),
             STEP(lose_key_and_map),
             STEP(log_on),
             STEP(use_up_descriptors),
             STEP(fiber_exits),
             STEP(fiber_idles),
             STEP(signal_during_report),
             STEP(lead_group),
             STEP(thread_kills),
             STEP(handle_once),
             STEP(handle_as_iso_c)};

int main(int count, char **arguments) {
    for (int next = 1; next < count; next++) {
        size_t i = 0;
        while (strcmp(steps[i].name, arguments[next]) != 0)
            require(++i < sizeof steps / sizeof *steps);
        steps[i].take();
    }
}
