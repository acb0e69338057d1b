/* usage: changing SCENE
 * Sets the scene and prints "ready". At SIGUSR1 it changes its memory and prints "changed". */
#include <arcrt.h>

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    PAGE = 64 << 10,
    SPARSE_SIZE = 64 << 20,
    RELAY_SIZE = 4 << 20,
    BATONS = 20
};

typedef struct Ring {
    arc_header arc;
    struct Ring *next;
} Ring;

static char *volatile text;
static void *volatile *volatile slots;
static int file;

static void describe(const void *self, char *buffer, size_t size) {
    (void)self;
    (void)snprintf(buffer, size, "%s", text ? text : "");
}

static ARC_TYPE(Ring, ARC_FIELDS(ARC_STRONG(Ring, next)), .describe = describe);

static void *map(void *at, size_t size, int access, int flags, int from) {
    void *memory = mmap(at, size, access, flags | (at ? MAP_FIXED : 0), from, 0);
    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static void nothing(void) {}

/* ---- Shared memory ---- */

static void share(void) {
    slots = map(NULL, SPARSE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    slots[0] = arc_new(Ring);
}

/* The page keeps its contents, but leaves the page table. */
static void store_and_drop(void) {
    slots[1] = arc_new(Ring);
    madvise((void *)slots, PAGE, MADV_DONTNEED);
}

/* ---- A mapped file, whose text is the label of a cycle ---- */

static void write_text(const char *word) {
    if (pwrite(file, word, strlen(word), 0) < 0)
        err(1, "pwrite");
}

static void load(const char *word) {
    unlink("text");
    file = open("text", O_RDWR | O_CREAT, 0600);
    write_text(word);
    text = map(text, PAGE, PROT_READ, MAP_PRIVATE, file);
}

static void cycle(void) {
    Ring *ring = arc_new(Ring);
    arc_store(ring, next, ring);
    arc_release(ring);
}

static void load_stale(void) {
    load("stale");
    cycle();
}

static void load_fresh(void) {
    load("fresh");
}

/* As the loader does. */
static void relocate(void) {
    map(text, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file);
    memcpy(text, "fresh", sizeof "fresh");
    mprotect(text, PAGE, PROT_READ);
}

static void load_unreadable(void) {
    load("");
    unlink("text");
    cycle();
}

static void make_readable(void) {
    write_text("fresh");
}

/* ---- Each thread moves the objects to the other end of a mapping, starts the next, and ends ----
 */

static void *run_leg(void *unused) {
    void *volatile *far = slots + RELAY_SIZE / sizeof *slots - BATONS;
    for (size_t i = 0; i < BATONS; i++) {
        void *volatile *from = slots[i] ? slots : far;
        (from == far ? slots : far)[i] = from[i];
        from[i] = NULL;
    }
    pthread_t next;
    pthread_detach(pthread_self());
    while (pthread_create(&next, NULL, run_leg, NULL) != 0)
        continue;
    return unused;
}

static void relay(void) {
    slots = map(NULL, RELAY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memset((void *)slots, 0, RELAY_SIZE);
    for (size_t i = 0; i < BATONS; i++)
        slots[i] = arc_new(Ring);
    run_leg(NULL);
}

/* ---- Each step has a thread of its own, so that it leaves no stale pointer ---- */

static void *run(void *step) {
    ((void (*)(void))step)();
    return NULL;
}

static void take_step(void (*step)(void), const char *news) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, (void *)step) != 0)
        errx(1, "no thread");
    if (step != relay)
        pthread_join(thread, NULL);
    dprintf(STDOUT_FILENO, "%s\n", news);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*set)(void), (*change)(void);
    } scenes[] = {{"shared", share, store_and_drop},
                  {"relocated", load_stale, relocate},
                  {"replaced", load_stale, load_fresh},
                  {"unreadable", load_unreadable, make_readable},
                  {"relay", relay, nothing}};
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, arguments[1]) != 0)
            continue;
        take_step(scenes[i].set, "ready");
        for (int number = 0; sigwait(&wanted, &number) == 0;)
            take_step(scenes[i].change, "changed");
    }
    return 1;
}
