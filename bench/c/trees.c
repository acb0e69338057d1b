/* The workloads in which every object has one owner. */
#include "tree.h"

static uint64_t alloc(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Leaf *leaf = leaf_new(i);
        bench_escape(leaf);
        sum += leaf->value;
        release(leaf);
    }
    return sum;
}

static uint64_t trees(uint64_t n, unsigned depth) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Node *root = build_tree(depth);
        bench_escape(root);
        sum += count_nodes(root);
        release(root);
    }
    return sum;
}

static uint64_t tree10(uint64_t n) {
    return trees(n, 10);
}

static uint64_t tree18(uint64_t n) {
    return trees(n, 18);
}

/* Each thread's word holds its iterations, and then its checksum. */
static void own_trees(void *context, unsigned index) {
    uint64_t *word = (uint64_t *)context + index;
    *word = tree10(*word);
}

static uint64_t tree10_on_one_thread(uint64_t n) {
    uint64_t both = 2 * n;
    bench_threads(1, own_trees, &both);
    return both;
}

static uint64_t tree10_on_two_threads(uint64_t n) {
    uint64_t words[] = {n, n};
    bench_threads(2, own_trees, words);
    return words[0] + words[1];
}

typedef struct Handoff {
    uint64_t n, sum;
    Node *slots[BENCH_RING_SLOTS];
} Handoff;

static void produce_or_consume(void *context, unsigned index) {
    Handoff *job = context;
    uint64_t sum = 0;
    for (uint64_t left = job->n; left > 0; left--) {
        if (index == 0) {
            Node *root = build_tree(BENCH_HANDOFF_DEPTH);
            publish(root);
            job->slots[bench_ring_reserve()] = root;
            bench_ring_push();
        } else {
            Node *root = job->slots[bench_ring_peek()];
            bench_ring_pop();
            sum += count_nodes(root);
            release(root);
        }
    }
    if (index == 1)
        job->sum = sum;
}

static uint64_t handoff(uint64_t n) {
    Handoff job = {.n = n};
    bench_threads(2, produce_or_consume, &job);
    return job.sum;
}

void offer_trees(void) {
    bench_offer("alloc", alloc);
    bench_offer("tree10", tree10);
    bench_offer("tree18", tree18);
    bench_offer("tree10_on_one_thread", tree10_on_one_thread);
    bench_offer("tree10_on_two_threads", tree10_on_two_threads);
    bench_offer("handoff", handoff);
}
