/* The workloads about counts and weak references themselves. */
#include "model.h"

static Child *build_family(unsigned depth, Child *parent) {
    Child *node = child_new(parent);
    if (depth > 0) {
        node->left = build_family(depth - 1, node);
        node->right = build_family(depth - 1, node);
    }
    return node;
}

/* Counts the nodes whose weak parent is the right one. */
static uint64_t check_parents(Child *node, const Child *expected) {
    Child *parent = weak_load(&node->parent);
    uint64_t sum = parent == expected;
    if (parent)
        release(parent);
    if (node->left)
        sum += check_parents(node->left, node) + check_parents(node->right, node);
    return sum;
}

static uint64_t families(uint64_t n, unsigned depth) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Child *root = build_family(depth, NULL);
        bench_escape(root);
        sum += check_parents(root, NULL);
        release(root);
    }
    return sum;
}

static uint64_t weak_tree10(uint64_t n) {
    return families(n, 10);
}

static uint64_t weak_tree18(uint64_t n) {
    return families(n, 18);
}

static void copy_and_drop(Leaf *leaf, uint64_t n) {
    for (uint64_t i = 0; i < n; i++) {
        Leaf *copy = retain(leaf);
        bench_escape(copy);
        release(copy);
    }
}

static void copy_and_drop_known(Leaf *leaf, uint64_t n) {
    for (uint64_t i = 0; i < n; i++) {
        Leaf *copy = retain_known_shared(leaf);
        bench_escape(copy);
        release_known_shared(copy);
    }
}

static uint64_t load_and_drop(Weak *weak, uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Leaf *leaf = weak_load(weak);
        if (leaf) {
            bench_escape(leaf);
            sum += leaf->value;
            release(leaf);
        }
    }
    return sum;
}

static Leaf *shared_leaf(uint64_t value) {
    Leaf *leaf = leaf_new(value);
    publish(leaf);
    return leaf;
}

static uint64_t consume(Leaf *leaf) {
    uint64_t value = leaf->value;
    release(leaf);
    return value;
}

static uint64_t retains(Leaf *leaf, uint64_t n) {
    copy_and_drop(leaf, n);
    return consume(leaf);
}

static uint64_t retain_private(uint64_t n) {
    return retains(leaf_new(n), n);
}

static uint64_t retain_shared(uint64_t n) {
    Leaf *leaf = shared_leaf(n);
    copy_and_drop_known(leaf, n);
    return consume(leaf);
}

static uint64_t retain_ordinary(uint64_t n) {
    return retains(shared_leaf(n), n);
}

/* Observes the leaf, loads it `n` times, releases it, and finds it gone. */
static uint64_t loads(Leaf *leaf, uint64_t n) {
    Weak weak;
    weak_init(&weak, leaf);
    uint64_t sum = load_and_drop(&weak, n);
    release(leaf);
    sum += load_and_drop(&weak, 1);
    weak_clear(&weak);
    return sum;
}

static uint64_t weak_private(uint64_t n) {
    return loads(leaf_new(3), n);
}

static uint64_t weak_shared(uint64_t n) {
    return loads(shared_leaf(3), n);
}

static void contend(void *context, unsigned index) {
    (void)index;
    Leaf *leaf = context;
    copy_and_drop(leaf, leaf->value);
}

static void contend_known(void *context, unsigned index) {
    (void)index;
    Leaf *leaf = context;
    copy_and_drop_known(leaf, leaf->value);
}

static uint64_t on_one_leaf(bench_task *task, uint64_t n) {
    Leaf *leaf = shared_leaf(n);
    bench_threads(2, task, leaf);
    return consume(leaf);
}

static uint64_t contended(uint64_t n) {
    return on_one_leaf(contend_known, n);
}

static uint64_t contended_ordinary(uint64_t n) {
    return on_one_leaf(contend, n);
}

/* Each thread's word holds its iterations, and then its checksum. */
static void observe_own_objects(void *context, unsigned index) {
    uint64_t *word = (uint64_t *)context + index;
    uint64_t sum = 0;
    for (uint64_t i = *word; i > 0; i--)
        sum += loads(shared_leaf(i), BENCH_LOADS_PER_OBJECT);
    *word = sum;
}

static uint64_t unrelated_alone(uint64_t n) {
    bench_threads(1, observe_own_objects, &n);
    return n;
}

static uint64_t unrelated(uint64_t n) {
    uint64_t words[] = {n, n};
    bench_threads(2, observe_own_objects, words);
    return (words[0] + words[1]) / 2;
}

void offer_counting(void) {
    bench_offer("weak_tree10", weak_tree10);
    bench_offer("weak_tree18", weak_tree18);
    bench_offer("retain_private", retain_private);
    bench_offer("retain_shared", retain_shared);
    bench_offer("weak_private", weak_private);
    bench_offer("weak_shared", weak_shared);
    bench_offer("contended", contended);
    bench_offer("retain_ordinary", retain_ordinary);
    bench_offer("contended_ordinary", contended_ordinary);
    bench_offer("unrelated", unrelated);
    bench_offer("unrelated_alone", unrelated_alone);
}
