/* One arc_collect of a graph of `n` candidates, all live or all dead. cpython/collector.py makes
 * the same graphs. It is a worker of its own, which --against does not build: a runtime to compare
 * with may have no collector. */
#include "harness.h"

#include <arcrt.h>
#include <stdlib.h>

enum {
    EDGES = 3
};

/* A vertex has its edges in fields, as an instance with __slots__ does, or in a buffer, as a list.
 */
typedef struct Record {
    arc_header arc;
    void *edges[EDGES];
} Record;

typedef struct List {
    arc_header arc;
    void **edges;
    size_t length;
} List;

static ARC_TYPE(Record, ARC_FIELDS(ARC_STRONG(Record, edges[0]), ARC_STRONG(Record, edges[1]),
                                   ARC_STRONG(Record, edges[2])));
static ARC_TYPE(List, ARC_FIELDS(ARC_STRONG_BUFFER(List, edges, length)));

/* Where an edge of vertex `i` leads; `n` or more for nowhere. */
typedef uint64_t shape(uint64_t i, unsigned edge, uint64_t n, uint64_t *state);

static uint64_t pairs(uint64_t i, unsigned edge, uint64_t n, uint64_t *state) {
    (void)state;
    return edge > 0 ? n : (i ^ 1) < n ? i ^ 1 : i;
}

static uint64_t ring(uint64_t i, unsigned edge, uint64_t n, uint64_t *state) {
    (void)state;
    return edge == 0 ? (i + 1) % n : edge == 1 ? (i + n - 1) % n : n;
}

static uint64_t tree(uint64_t i, unsigned edge, uint64_t n, uint64_t *state) {
    (void)state;
    return edge < 2 ? 2 * i + 1 + edge : i ? (i - 1) / 2 : n;
}

static uint64_t tangle(uint64_t i, unsigned edge, uint64_t n, uint64_t *state) {
    return edge == 0 ? (i + 1) % n : bench_random(state) % n;
}

static void *checked(void *memory) {
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static void *new_vertex(bool in_list) {
    if (!in_list)
        return arc_new(Record);
    List *list = arc_new(List);
    list->edges = checked(calloc(EDGES, sizeof(void *)));
    list->length = EDGES;
    return list;
}

/* A live graph is held by its first vertex, or for pairs by the first of each. The checksum has
 * every edge, and what each collection freed. */
static uint64_t collect(shape *target_of, bool live, bool in_lists, uint64_t n) {
    arc_collector *collector = arc_collector_new(0);
    void **all = checked(calloc(n, sizeof *all));
    for (uint64_t i = 0; i < n; i++)
        arc_collector_add(collector, all[i] = new_vertex(in_lists));
    uint64_t state = 1;
    uint64_t checksum = 0;
    for (uint64_t i = 0; i < n; i++) {
        void **edges = in_lists ? ((List *)all[i])->edges : ((Record *)all[i])->edges;
        for (unsigned edge = 0; edge < EDGES; edge++) {
            uint64_t target = target_of(i, edge, n, &state);
            edges[edge] = target < n ? arc_retain(all[target]) : NULL;
            checksum += target < n ? target : 0;
        }
    }
    for (uint64_t i = 0; i < n; i++)
        if (!live || (target_of == pairs ? i % 2 : i))
            arc_release(arc_take(&all[i]));
    bench_start();
    size_t freed = arc_collect(collector);
    bench_stop();
    for (uint64_t i = 0; i < n; i++)
        arc_release(all[i]);
    checksum += 2 * freed + arc_collect(collector);
    free(all);
    arc_release(collector);
    return checksum;
}

#define WORKLOAD(name, graph, live, in_lists)                                                      \
    static uint64_t name(uint64_t n) {                                                             \
        return collect(graph, live, in_lists, n);                                                  \
    }
#define OFFER(name, graph, live, in_lists) bench_offer(#name, name);
#define FORMS(each, graph)                                                                         \
    each(live_##graph##_records, graph, true, false) each(live_##graph##_lists, graph, true, true) \
        each(dead_##graph##_records, graph, false, false)                                          \
            each(dead_##graph##_lists, graph, false, true)
#define GRAPHS(each) FORMS(each, pairs) FORMS(each, ring) FORMS(each, tree) FORMS(each, tangle)

GRAPHS(WORKLOAD)

int main(int argc, char **argv) {
    GRAPHS(OFFER)
    return bench_main(argc, argv);
}
