/* The subject's steps that give it hooks. */
#include "subject.h"

#include <arcrt.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef struct Hooked {
    arc_header arc;
    void (*when_read)(void);
} Hooked;

static void run_when_read(const void *self, arc_visitor *visitor) {
    (void)visitor;
    ((const Hooked *)self)->when_read();
}

static void clear_nothing(void *self) {
    (void)self;
}

static ARC_TYPE(Hooked, .traverse = run_when_read, .clear = clear_nothing);

static Hooked *volatile hooked;

void hook(void (*when_read)(void)) {
    hooked = arc_new(Hooked);
    hooked->when_read = when_read;
}

/* ---- Hooks that do ordinary things: thread-local variables, malloc, stdio, a clock ---- */

typedef struct Box {
    arc_header arc;
    uintptr_t disguised;
    void **items;
    size_t count;
} Box;

static __thread uintptr_t key;

static void traverse_box(const void *self, arc_visitor *visitor) {
    ARC_AUTO void *content = arc_retain((void *)(((const Box *)self)->disguised ^ key));
    arc_visit(visitor, content, "content");
}

static void describe_box(const void *self, char *buffer, size_t size) {
    (void)self;
    struct timespec now;
    char *large = malloc(100000);
    char *larger = malloc(100000); /* which the heap must grow for */
    (void)snprintf(buffer, size, "key %.1f, clock %d, memory %d", (double)key,
                   clock_gettime(CLOCK_MONOTONIC, &now), large && larger);
    free(larger);
    free(large);
}

static size_t size_of_box(const void *self) {
    (void)self;
    return 1000000;
}

static ARC_TYPE(Box, ARC_FIELDS(ARC_STRONG_BUFFER(Box, items, count)), .traverse = traverse_box,
                .clear = clear_nothing, .describe = describe_box, .extra_size = size_of_box);

static arc_weak_map *volatile map;

/* One cycle that only a hook shows, and one through a weak map. */
static void boxes(void) {
    key = 77;
    Box *box = arc_new(Box);
    box->disguised = (uintptr_t)box ^ key;
    box->items = malloc(50000);
    map = arc_weak_map_new();
    ARC_AUTO void *value = make_ring();
    arc_weak_map_set(map, value, value);
}

/* ---- Hooks that try what they must not ---- */

typedef struct Intruder {
    arc_header arc;
    struct Intruder *self;
} Intruder;

static void intrude(const void *self, char *buffer, size_t size) {
    (void)self;
    int created = open("created", O_WRONLY | O_CREAT, 0600) < 0 ? errno : 0;
    int connected = socket(AF_UNIX, SOCK_STREAM, 0) < 0 ? errno : 0;
    int signalled = kill(0, 0) < 0 ? errno : 0;
    int logged = write(STDERR_FILENO, "intruded\n", 9) < 0 ? errno : 0;
    int forked = fork();
    if (forked == 0)
        _exit(0);
    (void)snprintf(buffer, size, "%d %d %d %d %d", created, connected, signalled, logged,
                   forked < 0 ? errno : 0);
}

static ARC_TYPE(Intruder, ARC_FIELDS(ARC_STRONG(Intruder, self)), .describe = intrude);

static void intruder(void) {
    Intruder *made = arc_new(Intruder);
    made->self = made;
}

static void write_everywhere(void) {
    for (int file = 0; file < 1024; file++)
        (void)!write(file, "garbage", 7);
}

static void babbler(void) {
    hook(write_everywhere);
}

static void leave(void) {
    _exit(0);
}

static void quitter(void) {
    hook(leave);
}

static void never_return(void) {
    for (;;)
        continue;
}

/* The helper lasts until its patience with the hooks ends. */
static void slow(void) {
    for (int i = 0; i < 4; i++)
        hook(never_return);
}

const waiting hook_steps[] = {{"boxes", boxes},     {"intruder", intruder}, {"babbler", babbler},
                              {"quitter", quitter}, {"slow", slow},         {NULL, NULL}};
