/* A threaded program that its seed makes up. Object number N has N * 16 + 48 bytes and a type named
 * after it, so that LeakSanitizer's report and arcrt's each say which objects they found. */
#include <arcrt.h>

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    EACH = 24,
    OBJECTS = THREADS * EACH
};

typedef struct Thing {
    arc_header arc;
    void *child;
    void *borrowed;
    char spare[32 - 2 * sizeof(void *)];
} Thing;

static const arc_field fields[] = {{"child", ARC_FIELD_STRONG, .offset = offsetof(Thing, child)}};
static arc_type types[OBJECTS];
static char names[OBJECTS][8];
static void *volatile globals[OBJECTS];
static _Thread_local void *volatile locals[EACH];
static pthread_barrier_t finished;
static unsigned seed;

static Thing *make(int number) {
    (void)snprintf(names[number], sizeof names[number], "T%d", number);
    types[number] = (arc_type){names[number], sizeof(Thing) + 16 * (size_t)number, .fields = fields,
                               .field_count = 1, .flags = ARC_TYPE_SHARED};
    return arc_alloc(&types[number], types[number].size);
}

static void *in_block(void *pointer) {
    void *volatile *block = calloc(5, sizeof(void *));
    if (!block)
        abort();
    block[3] = pointer;
    return (void *)block;
}

/* Prints the object's number if it is leaked.
 * NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point */
__attribute__((noinline)) static void place(int number, unsigned fate, void *volatile *on_stack) {
    Thing *thing = make(number);
    thing->borrowed = thing;
    void *const kept[] = {thing, &thing->spare, in_block(fate == 2 ? thing : NULL)};
    if (fate < 3) {
        globals[number] = kept[fate];
    } else if (fate == 3) {
        *on_stack = thing;
    } else if (fate == 4) {
        locals[number % EACH] = thing;
    } else if (fate == 5) {
        arc_release(thing);
    } else {
        printf("%d\n", number);
        if (fate == 6)
            thing->child = thing;
        else if (fate == 7)
            (void)in_block(thing);
        else if (fate == 8)
            free(globals[number] = in_block(thing));
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Both tools take a stale pointer on a stack for a live one. */
__attribute__((noinline)) static void scrub(void) {
    char below[1 << 16];
    explicit_bzero(below, sizeof below);
}

static void *work(void *argument) {
    int first = (int)(intptr_t)argument * EACH;
    unsigned state = seed * THREADS + (unsigned)first;
    void *volatile stack[EACH] = {0};
    for (int i = 0; i < EACH; i++)
        place(first + i, i + 1 < EACH ? (unsigned)rand_r(&state) % 10 : 0, &stack[i]);
    scrub();
    pthread_barrier_wait(&finished);
    for (;;)
        if (first % (2 * EACH))
            pause();
        else
            usleep(50);
    return NULL;
}

int main(int count, char **arguments) {
    seed = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 0;
    pthread_barrier_init(&finished, NULL, THREADS + 1);
    for (intptr_t i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, (void *)i) != 0)
            abort();
    }
    pthread_barrier_wait(&finished);
    return fflush(stdout);
}
