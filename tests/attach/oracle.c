/* A program whose leaks are known. Each argument is a step, WAY:SIZE:THREAD, and step N makes one
 * object of the type TN. Thread 0 is the first. A first argument of "fork" has a child do it all.
 * The program then saves a snapshot, prints its id, and ends when its input does. */
#include <arcrt.h>

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum {
    STEPS = 17,
    WORKERS = 2,
    SIBLINGS = 24, /* more blocks of one size than a thread's cache takes */
    INSTALL_GUARD = 102
};

/* clang-format off */
#define EACH_TYPE(X) X(T0) X(T1) X(T2) X(T3) X(T4) X(T5) X(T6) X(T7) \
                     X(T8) X(T9) X(T10) X(T11) X(T12) X(T13) X(T14) X(T15) X(T16)
/* clang-format on */
#define DEFINE(T)                                                                                  \
    typedef struct T {                                                                             \
        arc_header arc;                                                                            \
        struct T *next;                                                                            \
    } T;                                                                                           \
    ARC_TYPE(T, ARC_FIELDS(ARC_STRONG(T, next)));                                                  \
    static void *make_##T(bool cycle) {                                                            \
        struct T *object = arc_new(T);                                                             \
        if (cycle)                                                                                 \
            arc_store_move(object, next, object);                                                  \
        return object;                                                                             \
    }
#define MAKER(T) make_##T,

EACH_TYPE(DEFINE)
static void *(*const makers[STEPS])(bool cycle) = {EACH_TYPE(MAKER)};

typedef void *volatile slot;

static struct step {
    const char *way;
    size_t size;
    long thread;
    slot doomed[SIBLINGS];
} steps[STEPS];

static slot held[STEPS];
static _Thread_local slot held_by_thread[STEPS];
static slot earlier_blocks[1000];
static sem_t done;
static pthread_barrier_t all_made;
static size_t page;

static void require(bool condition) {
    if (!condition)
        abort();
}

static NOINLINE void wipe_stack(void) {
    volatile char bytes[32 << 10];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

static char *page_after(const volatile void *address) {
    return (char *)((uintptr_t)address / page * page + page);
}

/* Returns a slot that lies past the allocator's own links. */
static slot *slot_in(void *block, size_t size) {
    require(block);
    return (slot *)block + size / sizeof(slot) - 1;
}

static bool is(const struct step *step, const char *way) {
    return strcmp(step->way, way) == 0;
}

/* Makes the kernel list the memory as several mappings, or puts a guard page in it. */
static void split(const struct step *step, void *memory) {
    char *inside = page_after(memory) + page;
    if (strstr(step->way, "advised"))
        require(madvise(inside, page, MADV_RANDOM) == 0);
    else if (strstr(step->way, "protected") || madvise(inside, page, INSTALL_GUARD) != 0)
        require(mprotect(inside, page, PROT_NONE) == 0);
}

static NOINLINE void *hold_until_the_end(void *index) {
    slot local = makers[(intptr_t)index](false);
    (void)local;
    return NULL;
}

/* Where the step's pointer goes, or NULL if it is dropped. */
static slot *place_for(int index, slot *on_stack) {
    struct step *step = &steps[index];
    size_t size = step->size;
    if (is(step, "global"))
        return &held[index];
    if (is(step, "thread_local"))
        return &held_by_thread[index];
    if (is(step, "stack"))
        return on_stack;
    if (is(step, "block"))
        return slot_in(held[index] = calloc(1, size), size);
    if (is(step, "interior"))
        return held[index] = (void *)(slot_in(calloc(1, size + 16), size + 16) - 1);
    if (is(step, "aligned"))
        return slot_in(held[index] = memset(memalign(256, size), 0, size), size);
    if (is(step, "chain"))
        return slot_in(*slot_in(held[index] = calloc(1, size), size) = calloc(1, size), size);
    if (is(step, "in_lost_block"))
        return slot_in(calloc(1, size), size);
    if (is(step, "in_freed_block")) {
        for (int i = 0; i < SIBLINGS; i++)
            step->doomed[i] = calloc(1, size);
        return slot_in(step->doomed[index % 2 ? 0 : SIBLINGS - 1], size);
    }
    if (is(step, "dropped") || is(step, "cycle"))
        return NULL;
    size += 4 * page;
    held[index] = strstr(step->way, "_mapping")
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : calloc(1, size);
    *(slot *)held[index] = &page; /* a core file leaves out a mapping that was never written */
    split(step, held[index]);
    return slot_in(held[index], size);
}

static NOINLINE void take_step(int index, slot *on_stack) {
    if (is(&steps[index], "on_ended_thread")) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, hold_until_the_end, (void *)(intptr_t)index) == 0);
        require(pthread_join(thread, NULL) == 0);
        return;
    }
    slot *place = place_for(index, on_stack);
    void *object = makers[index](is(&steps[index], "cycle"));
    if (place)
        *place = object;
} // NOLINT(clang-analyzer-unix.Malloc): one way loses a block on purpose

static NOINLINE void free_doomed(struct step *step) {
    for (int i = 0; i < SIBLINGS; i++) {
        free(step->doomed[i]);
        step->doomed[i] = NULL;
    }
}

/* Blocks are freed last, so that no step gets one with a stale pointer in it. */
static NOINLINE void take_steps(long thread, slot *on_stack) {
    for (int i = 0; i < STEPS; i++)
        if (steps[i].way && steps[i].thread == thread)
            take_step(i, &on_stack[i]);
    wipe_stack();
    pthread_barrier_wait(&all_made);
    for (int i = 0; i < STEPS; i++)
        if (steps[i].way && steps[i].thread == thread)
            free_doomed(&steps[i]);
}

/* The stack is split between its pointer and the slots. */
static void *work(void *thread) {
    struct {
        char room[16 << 10];
        slot slots[STEPS];
    } frame = {0};
    require(madvise(page_after(frame.room), page, MADV_RANDOM) == 0);
    take_steps((long)thread, frame.slots);
    wipe_stack();
    sem_post(&done);
    for (;;)
        pause();
    return NULL;
}

/* The last worker's stack has its guard inside its mapping, as all have since glibc 2.42. */
static void start_worker(long number) {
    const size_t size = 1 << 20;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (number == WORKERS) {
        char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(madvise(stack, page, INSTALL_GUARD) == 0 || mprotect(stack, page, PROT_NONE) == 0);
        require(pthread_attr_setstack(&attributes, stack + page, size - page) == 0);
    }
    pthread_t thread;
    require(pthread_create(&thread, &attributes, work, (void *)number) == 0);
}

static void use_malloc(size_t first) {
    for (size_t i = first; i < first + 500; i++)
        earlier_blocks[i] = calloc(1, 400);
}

int main(int count, char **words) {
    page = (size_t)getpagesize();
    use_malloc(0);
    bool forks = count > 1 && strcmp(words[1], "fork") == 0;
    int status = 0;
    if (forks && fork() > 0)
        _exit(wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    use_malloc(500);
    long workers = 0;
    for (int i = 0; i + 1 + forks < count; i++) {
        require(i < STEPS);
        steps[i].way = strtok(words[i + 1 + forks], ":");
        steps[i].size = strtoul(strtok(NULL, ":"), NULL, 10);
        steps[i].thread = strtol(strtok(NULL, ":"), NULL, 10);
        workers = steps[i].thread ? WORKERS : workers;
    }
    sem_init(&done, 0, 0);
    pthread_barrier_init(&all_made, NULL, (unsigned)workers + 1);
    for (long i = 1; i <= workers; i++)
        start_worker(i);
    static slot unused[STEPS];
    take_steps(0, unused);
    for (long i = 0; i < workers; i++)
        sem_wait(&done);
    wipe_stack();
    char line[32];
    require(arc_diag_snapshot("inside.arcsnap"));
    int length = snprintf(line, sizeof line, "%d\n", getpid());
    require(write(STDOUT_FILENO, line, (size_t)length) == length);
    wipe_stack();
    return (int)read(STDIN_FILENO, line, 1);
}
