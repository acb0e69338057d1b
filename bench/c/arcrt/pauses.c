/* The longest that an incremental collector stops a server whose live heap is a tree of 128 MiB,
 * all of it candidates. Each of `n` requests is on a cycle, and stays open for a window of later
 * ones. A pause is the processor time of 64 requests; the size is the process's peak. */
#include "harness.h"

#include <arcrt.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum {
    DEPTH = 21,
    TIMED_TOGETHER = 64
};

typedef enum mode {
    APART,   /* requests have nothing to do with the tree */
    INTO,    /* each holds one of its nodes */
    MOVING,  /* and some exchange two subtrees, and replace a leaf */
    TURNING, /* the tree is rotated at its root, back and forth, which changes no count */
    CHAINED, /* each request holds the one before it in its window */
    KNOTTED  /* and the one after, so that a window is one cycle */
} mode;

typedef struct Branch {
    arc_header arc;
    struct Branch *child[2];
} Branch;

typedef struct Request {
    arc_header arc;
    void *itself, *about, *following;
    char payload[200];
} Request;

static ARC_TYPE(Branch, ARC_FIELDS(ARC_STRONG(Branch, child[0]), ARC_STRONG(Branch, child[1])));
static ARC_TYPE(Request, ARC_FIELDS(ARC_STRONG(Request, itself), ARC_STRONG(Request, about),
                                    ARC_STRONG(Request, following)));

static arc_collector *collector;
static Branch *root;
static uint64_t state = 1;

static uint64_t processor_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static Branch *grow(unsigned levels) {
    arc_collect_if_due(collector);
    Branch *branch = arc_new(Branch);
    arc_collector_add(collector, branch);
    for (unsigned side = 0; levels > 0 && side < 2; side++)
        branch->child[side] = grow(levels - 1);
    return branch;
}

static uint64_t size_of(const Branch *branch) {
    return branch ? 1 + size_of(branch->child[0]) + size_of(branch->child[1]) : 0;
}

static Branch **random_place(unsigned level) {
    Branch **place = &root;
    for (uint32_t turns = bench_random(&state); level > 0; level--, turns /= 2)
        place = &(*place)->child[turns % 2];
    return place;
}

static void rearrange(void) {
    unsigned level = 1 + bench_random(&state) % DEPTH;
    Branch **one = random_place(level);
    Branch **other = random_place(level);
    Branch *moved = *one;
    *one = *other;
    *other = moved;
    Branch *leaf = grow(0);
    arc_store_private_move(random_place(DEPTH), leaf);
}

static void rotate(void) {
    static unsigned side;
    side ^= 1;
    Branch *rising = root->child[side];
    root->child[side] = rising->child[side ^ 1];
    rising->child[side ^ 1] = root;
    root = rising;
}

static Request *serve(mode how, uint64_t number, Request *previous) {
    arc_collect_if_due(collector);
    Request *request = arc_new(Request);
    arc_collector_add(collector, request);
    arc_store(request, itself, request);
    if (how == INTO || how == MOVING)
        arc_store(request, about, *random_place((unsigned)(number % 9)));
    if (how == MOVING && number % 8 == 0)
        rearrange();
    if (how == TURNING && bench_random(&state) % 2)
        rotate();
    if (how >= CHAINED)
        arc_store(request, about, previous);
    if (how == KNOTTED && previous)
        arc_store(previous, following, request);
    return request;
}

static uint64_t run_server(mode how, size_t window, uint64_t n) {
    Request **open = calloc(window, sizeof(void *));
    if (!open)
        bench_fail("out of memory");
    collector = arc_collector_new(ARC_COLLECTOR_INCREMENTAL);
    root = grow(DEPTH);
    uint64_t longest = 0;
    for (uint64_t i = 0, before = processor_nanoseconds(); i < n; i++) {
        size_t at = i % window;
        arc_store_private_move(&open[at], serve(how, i, at ? open[at - 1] : NULL));
        if ((i + 1) % TIMED_TOGETHER == 0) {
            uint64_t now = processor_nanoseconds();
            longest = now - before > longest ? now - before : longest;
            before = now;
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    bench_set_bytes((double)usage.ru_maxrss * 1024);
    bench_set_time(longest);
    uint64_t size = size_of(root);
    if (size != ((uint64_t)2 << DEPTH) - 1)
        bench_fail("the live tree has lost nodes");
    for (size_t i = 0; i < window; i++)
        arc_release(open[i]);
    free(open);
    arc_release(root);
    arc_collect(collector);
    arc_release(collector);
    return size;
}

#define WINDOWS(each, name, how) each(name, how, 1000) each(name, how, 50000)
#define SERVERS(each)                                                                              \
    WINDOWS(each, apart, APART)                                                                    \
    WINDOWS(each, into, INTO)                                                                      \
    WINDOWS(each, moving, MOVING)                                                                  \
    WINDOWS(each, turning, TURNING) WINDOWS(each, chained, CHAINED) WINDOWS(each, knotted, KNOTTED)
#define DEFINE(name, how, window)                                                                  \
    static uint64_t name##_##window(uint64_t n) {                                                  \
        return run_server(how, window, n);                                                         \
    }
#define OFFER(name, how, window) bench_offer("pause_" #name "_" #window, name##_##window);

SERVERS(DEFINE)

int main(int argc, char **argv) {
    SERVERS(OFFER)
    return bench_main(argc, argv);
}
