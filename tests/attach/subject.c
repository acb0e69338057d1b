/* The process that the tests attach to. It does what each argument says, prints "ready", and goes
 * on until it is killed. If it notices anything, it says what and exits. */
#include "subject.h"

#include <arcrt.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Ring {
    arc_header arc;
    struct Ring *next;
} Ring;

static ARC_TYPE(Ring, ARC_FIELDS(ARC_STRONG(Ring, next)));

static Ring *volatile kept;
static Ring *volatile *volatile neighbour;
static void *volatile *volatile in_heap;
static void *volatile *volatile undumped;
static volatile struct {
    long writes;
    Ring *ring;
} * shared;
static long counted; /* atomic */
static void (*last_step)(void);

void noticed(const char *what) {
    dprintf(STDOUT_FILENO, "noticed: %s (%s)\n", what, strerror(errno));
    _exit(EXIT_FAILURE);
}

static void *run(void *work) {
    ((void (*)(void))work)();
    return NULL;
}

static pthread_t start(void (*work)(void)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, (void *)work) != 0)
        noticed("no thread");
    return thread;
}

static void on_signal(int number) {
    int saved = errno;
    char text[32];
    if (number == SIGRTMIN)
        __atomic_add_fetch(&counted, 1, __ATOMIC_RELAXED);
    else if (number == SIGUSR1)
        (void)!write(STDOUT_FILENO, text, (size_t)sprintf(text, "%ld\n", counted));
    else if (number != SIGALRM)
        noticed(strsignal(number));
    errno = saved;
}

static void cycle(void) {
    Ring *ring = arc_new(Ring);
    arc_store(ring, next, ring);
    arc_release(ring);
}

void *make_ring(void) {
    return arc_new(Ring);
}

static void lose_one(void) {
    (void)!arc_new(Ring);
}

static void lose(void) {
    pthread_join(start(lose_one), NULL);
}

static void lose_deep_in_the_stack(void) {
    Ring *volatile slots[1024]; /* glibc discards what is 16 KiB deep */
    slots[0] = arc_new(Ring);
    (void)slots[0];
}

static void fill_neighbour(void) {
    neighbour[0] = arc_new(Ring);
}

/* The next thread's stack is put just below this mapping, and the kernel makes one of the two. */
static void lose_beside_a_mapping(void) {
    neighbour = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    pthread_join(start(fill_neighbour), NULL);
    pthread_join(start(lose_deep_in_the_stack), NULL);
}

static void allocate_a_while(void) {
    Ring *list = NULL;
    for (int i = 0; i < 100; i++) {
        Ring *ring = arc_new(Ring);
        ring->next = list;
        list = ring;
    }
    arc_release(list);
}

static void make_threads(void) {
    for (;;)
        pthread_join(start(allocate_a_while), NULL);
}

static void look_for_children(void) {
    while (waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD)
        allocate_a_while();
    noticed("a child");
}

static void busy(void) {
    start(make_threads);
    start(make_threads);
    start(look_for_children);
}

static void blocked(void) {
    for (const waiting *kind = waitings; kind->name; kind++)
        start(kind->wait);
}

static void hold(void) {
    wait_with_register(arc_new(Ring));
}

static void in_register(void) {
    start(hold);
}

static void timer(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 200}, {.tv_usec = 200}}, NULL);
}

static void write_shared(void) {
    shared->writes++;
}

/* It never sleeps, so a test that waits for the running threads waits for its verdict too. */
static void watch_shared(void) {
    while (!shared->writes)
        sched_yield();
    noticed("a write to shared memory");
}

static void fill_shared(void) {
    shared->ring = arc_new(Ring);
}

static void share(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_join(start(fill_shared), NULL);
}

static void scribble(void) {
    hook(write_shared);
    start(watch_shared);
}

/* Any call but pause and write is fatal. */
static void only_pause(void) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pause, 1, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}) != 0)
        noticed("no filter");
    (void)!write(STDOUT_FILENO, "ready\n", 6);
    for (;;)
        pause();
}

static void *map_pages(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

static void large(void) {
    memset(map_pages(32 << 20), 1, 32 << 20);
}

/* The child shares every page, and ends with its parent. */
static void forked(void) {
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }
}

static void fill_in_heap(void) {
    *in_heap = arc_new(Ring);
}

static void hold_in_heap(void) {
    in_heap = malloc(sizeof(void *));
    pthread_join(start(fill_in_heap), NULL);
}

/* Far more address space than could be read page by page. */
static void hold_in_reservation(void) {
    size_t size = (size_t)1 << (sizeof(void *) == 8 ? 42 : 30) | 1 << 20;
    in_heap = (void *)((char *)map_pages(size) + size / 2);
    pthread_join(start(fill_in_heap), NULL);
}

static void fill_undumped(void) {
    *undumped = arc_new(Ring);
}

static void hold_undumped(void) {
    void *page = map_pages(1);
    madvise(page, 1, MADV_DONTDUMP);
    undumped = page;
    pthread_join(start(fill_undumped), NULL);
}

static void hide_heap(void) {
    const uintptr_t area = 64 << 10;
    madvise((void *)((uintptr_t)kept & -area), area, MADV_DONTDUMP);
}

/* No frame of the first thread then has a stale pointer to the cycle. */
static void *make_cycle(void *unused) {
    cycle();
    return unused;
}

/* On a stack that is then wiped: a later thread would inherit one of the C library's, and with it
 * stale pointers to the cycle. */
static void cycle_apart(void) {
    static _Alignas(4096) char stack[512 << 10];
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, sizeof stack) ||
        pthread_create(&thread, &attributes, make_cycle, NULL) || pthread_join(thread, NULL))
        noticed("no thread");
    pthread_attr_destroy(&attributes);
    explicit_bzero(stack, sizeof stack);
}

static void save(void) {
    _exit(!arc_diag_snapshot("saved"));
}

static void exit_now(void) {
    exit(EXIT_SUCCESS);
}

static void undumpable(void) {
    prctl(PR_SET_DUMPABLE, 0);
}

static void new_namespace(void) {
    if (unshare(CLONE_NEWPID) != 0)
        noticed("no namespace");
}

static void end_main(void) {
    start(waitings[0].wait);
    pthread_exit(NULL);
}

static void idle(void) {
    for (;;)
        pause();
}

static void step(const char *name) {
    static const waiting steps[] = {{"cycle", cycle},
                                    {"lose", lose},
                                    {"beside", lose_beside_a_mapping},
                                    {"busy", busy},
                                    {"timer", timer},
                                    {"blocked", blocked},
                                    {"register", in_register},
                                    {"share", share},
                                    {"scribble", scribble},
                                    {"only_pause", only_pause},
                                    {"ring", use_io_uring},
                                    {"large", large},
                                    {"forked", forked},
                                    {"heap", hold_in_heap},
                                    {"reservation", hold_in_reservation},
                                    {"undumped", hold_undumped},
                                    {"hide_heap", hide_heap},
                                    {"apart", cycle_apart},
                                    {"save", save},
                                    {"exit", exit_now},
                                    {"undumpable", undumpable},
                                    {"namespace", new_namespace},
                                    {NULL, NULL}};
    static const waiting last_steps[] = {{"spin", spin},
                                         {"end_main", end_main},
                                         {"nap", nap},
                                         {"timers", poll_for_timers},
                                         {NULL, NULL}};
    const waiting *const tables[] = {steps, hook_steps, last_steps, waitings, NULL};
    for (size_t i = 0; tables[i]; i++) {
        for (const waiting *known = tables[i]; known->name; known++) {
            if (strcmp(known->name, name) != 0)
                continue;
            if (tables[i] == steps || tables[i] == hook_steps)
                known->wait();
            else
                last_step = known->wait;
            return;
        }
    }
    noticed("an unknown step");
}

int subject_main(int count, char **arguments) {
    const int handled[] = {SIGCHLD, SIGTRAP, SIGUSR1, SIGALRM, SIGRTMIN};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaction(handled[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    kept = arc_new(Ring);
    last_step = idle;
    for (int i = 1; i < count; i++)
        step(arguments[i]);
    dprintf(STDOUT_FILENO, "ready\n");
    last_step();
    return EXIT_SUCCESS;
}

#ifndef PLUGIN
int main(int count, char **arguments) {
    return subject_main(count, arguments);
}
#endif
