/* Holds objects in many ways. Each argument is a step. */
#include <arcrt.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define STEP static __attribute__((noinline)) void

enum {
    MANY = 100
};

typedef struct Conn {
    arc_header arc;
    struct Conn *peer;
    struct Conn *unlisted;
} Conn;

static ARC_TYPE(Conn, ARC_FIELDS(ARC_STRONG(Conn, peer)));

static Conn *volatile table[MANY];
static volatile uint64_t operands[MANY];
static arc_collector *collector;
static bool observes;

STEP fill_table(void) {
    for (volatile int i = 0; i < MANY; i++)
        table[i] = arc_new(Conn);
}

STEP lose_first(void) {
    table[0] = NULL;
}

STEP register_with_epoll(void) {
    int poller = epoll_create1(0);
    for (int i = 0; i < MANY; i++) {
        struct epoll_event event = {EPOLLIN, {.ptr = arc_new(Conn)}};
        if (epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(0, 0), &event) != 0)
            abort();
    }
}

/* With a tag of 16 bits, or of 17. */
STEP push_boxed(void) {
    for (int i = 0; i < MANY; i++)
        operands[i] =
            (i % 2 ? UINT64_C(0xFFFC) << 48 : UINT64_C(0x1FFF3) << 47) | (uintptr_t)arc_new(Conn);
}

STEP list_cycles(void) {
    for (int i = 0; i < MANY; i++) {
        ARC_AUTO Conn *conn = table[i] = arc_new(Conn);
        arc_store(conn, peer, conn);
    }
}

STEP make_unlisted_cycle(void) {
    ARC_AUTO Conn *conn = arc_new(Conn);
    arc_store(conn, unlisted, conn);
}

STEP make_candidates(void) {
    if (!collector)
        collector = arc_collector_new(0);
    for (int i = 0; i < MANY; i++) {
        ARC_AUTO Conn *conn = arc_new(Conn);
        arc_store(conn, peer, conn);
        arc_collector_add(collector, conn);
        if (observes)
            (void)arc_weak_make(conn);
    }
}

STEP observe_candidates(void) {
    observes = true;
}

STEP release_collector(void) {
    arc_release(arc_take(&collector));
}

STEP publish_collector(void) {
    arc_publish(collector);
}

STEP lose_collector(void) {
    *(arc_collector *volatile *)&collector = NULL;
}

static void *sleep_for_good(void *unused) {
    for (;;)
        pause();
    return unused;
}

STEP start_sleeper(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, sleep_for_good, NULL) != 0)
        abort();
}

static void *spin(void *started) {
    for (;;)
        __atomic_store_n((bool *)started, true, __ATOMIC_RELAXED);
    return NULL;
}

STEP start_spinner(void) {
    static bool started;
    pthread_t thread;
    if (pthread_create(&thread, NULL, spin, &started) != 0)
        abort();
    while (!__atomic_load_n(&started, __ATOMIC_RELAXED))
        continue;
}

/* The objects take blocks that the thread's cache has handled. */
STEP lose_recycled(void) {
    Conn *list = NULL;
    for (int i = 0; i < 200 * MANY; i++) {
        Conn *conn = arc_new(Conn);
        conn->peer = list;
        list = conn;
    }
    arc_release(list);
    for (int i = 0; i < 200 * MANY; i++)
        table[0] = arc_new(Conn);
    table[0] = NULL;
}

STEP root_boxed(void) {
    for (int i = 0; i < MANY; i++)
        arc_diag_root((const void *)(uintptr_t)&operands[i]);
}

STEP unlist_all_but_one(void) {
    for (int i = 1; i < MANY; i++) {
        arc_teardown(table[i]);
        table[i] = NULL;
    }
}

typedef struct Pair {
    arc_header arc;
    Conn *first, *second;
} Pair;
static ARC_TYPE(Pair, ARC_FIELDS(ARC_STRONG(Pair, first), ARC_STRONG(Pair, second)));

/* The first in the table comes to own another cycle. */
STEP own_a_cycle(void) {
    Pair *pair = arc_new(Pair);
    pair->first = table[0]->peer;
    pair->second = arc_new(Conn);
    arc_store(pair->second, peer, pair->second);
    table[0]->peer = (Conn *)pair;
}

/* A global holds a class, and each instance keeps it alive too. */
STEP make_class(void) {
    typedef struct Class {
        arc_header arc;
        arc_type type;
    } Class;
    static ARC_TYPE(Class);
    static Class *volatile class;
    Class *made = class = arc_new(Class);
    made->type = (arc_type){.name = "Instance", .size = sizeof(Conn), .owner = made};
    arc_type_prepare(&made->type);
    for (int i = 0; i < MANY; i++)
        table[i] = arc_alloc(&made->type, sizeof(Conn));
}

STEP exit_in_scope(void) {
    Conn *volatile conn = arc_new(Conn);
    conn->peer = arc_new(Conn);
    exit(0);
}

STEP exit_now(void) {
    exit(0);
}

STEP terminate(void) {
    (void)raise(SIGTERM);
}

STEP await(void) {
    (void)!write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
    sleep_for_good(NULL);
}

/* A global holds a ring of candidates. */
STEP collect_for_good(void) {
    static Conn *volatile ring;
    ring = arc_new(Conn);
    Conn *last = ring;
    for (int i = 0; i < 10 * MANY; i++) {
        arc_collector_add(collector, last);
        last = last->peer = arc_new(Conn);
    }
    arc_store(last, peer, ring);
    (void)!write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
    for (;;)
        arc_collect(collector);
}

STEP lose_a_candidate(void) {
    collector = arc_collector_new(0);
    arc_collector_add(collector, arc_new(Conn));
}

STEP release_borrowed(Conn *conn) {
    arc_release(conn);
    __asm__ volatile("");
}

STEP over_release(void) {
    Conn *conn = arc_new(Conn);
    arc_retain(conn);
    release_borrowed(conn);
    arc_release(conn);
    arc_release(conn);
}

static void *outlive_main(void *main_thread) {
    pthread_join(*(pthread_t *)main_thread, NULL);
    return NULL;
}

/* The last thread's stack is too small for the report. */
STEP end_main_first(void) {
    static pthread_t main_thread;
    pthread_t thread;
    pthread_attr_t attributes;
    main_thread = pthread_self();
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_create(&thread, &attributes, outlive_main, &main_thread);
    pthread_exit(NULL);
}

/* No stale pointer is to hold an object. */
STEP wipe_stack(void) {
    volatile char room[32 << 10];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {{"table", fill_table},
                 {"lose", lose_first},
                 {"epoll", register_with_epoll},
                 {"boxed", push_boxed},
                 {"listed", list_cycles},
                 {"unlisted", make_unlisted_cycle},
                 {"candidates", make_candidates},
                 {"publish", publish_collector},
                 {"no-collector", lose_collector},
                 {"observe", observe_candidates},
                 {"end-collector", release_collector},
                 {"sleeper", start_sleeper},
                 {"spinner", start_spinner},
                 {"one", unlist_all_but_one},
                 {"class", make_class},
                 {"owned", own_a_cycle},
                 {"recycled", lose_recycled},
                 {"root", root_boxed},
                 {"scope", exit_in_scope},
                 {"exit", exit_now},
                 {"term", terminate},
                 {"main-first", end_main_first},
                 {"await", await},
                 {"lost-candidate", lose_a_candidate},
                 {"collect", collect_for_good},
                 {"over-release", over_release}};
    for (int i = 1; i < count; i++) {
        for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
            if (strcmp(arguments[i], steps[k].name) == 0)
                steps[k].run();
        wipe_stack();
    }
}
