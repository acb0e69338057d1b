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
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Ring {
    arc_header arc;
    struct Ring *next;
} Ring;

typedef struct Hooked {
    arc_header arc;
    void (*when_read)(void);
} Hooked;

static void traverse(const void *self, arc_visitor *visitor) {
    (void)visitor;
    ((const Hooked *)self)->when_read();
}

static void clear(void *self) {
    (void)self;
}

static ARC_TYPE(Ring, ARC_FIELDS(ARC_STRONG(Ring, next)));
static ARC_TYPE(Hooked, .traverse = traverse, .clear = clear);

static Ring *volatile kept;
static Ring *volatile *volatile neighbour;
static Hooked *volatile hooked;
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

static void watch_shared(void) {
    while (!shared->writes)
        usleep(1000);
    noticed("a write to shared memory");
}

static void fill_shared(void) {
    shared->ring = arc_new(Ring);
}

static void hook(void (*when_read)(void)) {
    hooked = arc_new(Hooked);
    hooked->when_read = when_read;
}

static void share(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_join(start(fill_shared), NULL);
}

static void scribble(void) {
    hook(write_shared);
    start(watch_shared);
}

static void never_return(void) {
    for (;;)
        continue;
}

/* The copy lasts until its patience with the hook ends. */
static void slow(void) {
    hook(never_return);
}

static void filter(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) != 0)
        noticed("no filter");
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
                                    {"slow", slow},
                                    {"filter", filter},
                                    {"undumpable", undumpable},
                                    {"namespace", new_namespace},
                                    {NULL, NULL}};
    static const waiting last_steps[] = {
        {"spin", spin}, {"end_main", end_main}, {"nap", nap}, {NULL, NULL}};
    const waiting *const tables[] = {steps, last_steps, waitings, NULL};
    for (size_t i = 0; tables[i]; i++) {
        for (const waiting *known = tables[i]; known->name; known++) {
            if (strcmp(known->name, name) != 0)
                continue;
            if (tables[i] == steps)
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
