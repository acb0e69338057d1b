/* What a compiler gains from regions, reuse and deferred death. */
#include "own_types.h"
#include "tree.h"

#include <stdlib.h>

enum {
    LIST_LENGTH = 1000,
    DRAIN_BUDGET = 1000
};

static inline Node *build_in_region(arc_region *region, unsigned depth) {
    if (depth == 0)
        return arc_region_new(region, Node);
    Node *left = build_in_region(region, depth - 1);
    Node *right = build_in_region(region, depth - 1);
    Node *node = arc_region_new(region, Node);
    node->left = left;
    node->right = right;
    return node;
}

static uint64_t region_tree10(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
        Node *root = build_in_region(region, 10);
        bench_escape(root);
        sum += count_nodes(root);
        arc_release(root);
        arc_region_end(region);
    }
    return sum;
}

/* Consumes a list and returns its image, as a functional language's `map` would be compiled. */
static inline __attribute__((always_inline)) Cell *map(Cell *list, bool reuse) {
    Cell *image = NULL;
    for (Cell **end = &image; list; end = &(*end)->next) {
        uint64_t value = list->value;
        Cell *rest = arc_is_unique(list) ? arc_take(&list->next) : arc_retain(list->next);
        if (reuse) {
            arc_reuse token = arc_release_for_reuse(list);
            *end = arc_new_reusing(Cell, token);
        } else {
            arc_release(list);
            *end = arc_new(Cell);
        }
        (*end)->value = value * 3 + 1;
        list = rest;
    }
    return image;
}

static inline __attribute__((always_inline)) uint64_t maps(uint64_t n, bool reuse) {
    Cell *list = NULL;
    for (uint64_t i = 0; i < LIST_LENGTH; i++) {
        Cell *cell = arc_new(Cell);
        cell->value = i;
        cell->next = list;
        list = cell;
    }
    for (uint64_t i = 0; i < n; i++) {
        list = map(list, reuse);
        bench_escape(list);
    }
    uint64_t sum = 0;
    for (const Cell *cell = list; cell; cell = cell->next)
        sum = sum * 31 + cell->value;
    arc_release(list);
    return sum;
}

static uint64_t map_reusing(uint64_t n) {
    return maps(n, true);
}

static uint64_t map_anew(uint64_t n) {
    return maps(n, false);
}

/* A balanced tree of exactly `n` nodes, which adds them to `made`. */
static Node *build_sized(uint64_t n, uint64_t *made) {
    if (n == 0)
        return NULL;
    ++*made;
    Node *left = build_sized(n / 2, made);
    return node_new(left, build_sized(n - 1 - n / 2, made));
}

static uint64_t drop_at_once(uint64_t n) {
    uint64_t made = 0;
    Node *root = build_sized(n, &made);
    bench_start();
    arc_release(root);
    bench_stop();
    return made;
}

static int compare_times(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The time that it gives is the 99.9th percentile of the drains. */
static uint64_t drop_in_drains(uint64_t n) {
    /* A node takes at most three steps: two fields and its storage. */
    size_t capacity = 3 * n / DRAIN_BUDGET + 2;
    uint64_t *pauses = calloc(capacity, sizeof *pauses);
    if (!pauses)
        bench_fail("no memory for the pauses");
    uint64_t made = 0;
    Node *root = build_sized(n, &made);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(root);
    size_t count = 0;
    for (bool more = true; more; count++) {
        if (count == capacity)
            bench_fail("the drains do less than their budget");
        uint64_t before = bench_now();
        more = arc_defer_drain(DRAIN_BUDGET);
        pauses[count] = bench_now() - before;
    }
    arc_defer_end(scope);
    qsort(pauses, count, sizeof *pauses, compare_times);
    bench_set_time(pauses[(count * 999 + 999) / 1000 - 1]);
    free(pauses);
    return made;
}

void offer_tiers(void) {
    bench_offer("region_tree10", region_tree10);
    bench_offer("map_reusing", map_reusing);
    bench_offer("map_anew", map_anew);
    bench_offer("drop_at_once", drop_at_once);
    bench_offer("drop_in_drains", drop_in_drains);
}
