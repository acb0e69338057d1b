/* The common workloads with other kinds of type, and a growing heap with each size of page. */
#include "own_types.h"
#include "records.h"
#include "tree.h"

static Record *hooked_record_new(Blob *own, uint64_t stamp, Blob *borrowed) {
    Record *record = NEW(HookedRecord);
    record->own = own;
    record->stamp = stamp;
    record->borrowed = borrowed;
    return record;
}

static uint64_t heap_hooks(uint64_t n) {
    return replace_records(n, hooked_record_new);
}

static uint64_t leaves_of(const arc_type *type, uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Leaf *leaf = arc_alloc(type, sizeof *leaf);
        leaf->value = i;
        bench_escape(leaf);
        sum += leaf->value;
        release(leaf);
    }
    return sum;
}

/* The children have their parent's type, so they are shared if it is, and need no publishing. */
static Node *tree_of(const arc_type *type, unsigned depth) {
    Node *left = depth ? tree_of(type, depth - 1) : NULL;
    Node *right = depth ? tree_of(type, depth - 1) : NULL;
    Node *node = arc_alloc(type, sizeof *node);
    node->left = left;
    node->right = right;
    return node;
}

static uint64_t trees_of(const arc_type *type, uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Node *root = tree_of(type, 10);
        bench_escape(root);
        sum += count_nodes(root);
        release(root);
    }
    return sum;
}

static uint64_t alloc_born_shared(uint64_t n) {
    return leaves_of(TYPE_OF(SharedLeaf), n);
}

static uint64_t tree10_born_shared(uint64_t n) {
    return trees_of(TYPE_OF(SharedNode), n);
}

static uint64_t alloc_with_hooks(uint64_t n) {
    for (uint64_t i = 0; i < n; i++) {
        Link *link = NEW(HookedLink);
        bench_escape(link);
        release(link);
    }
    return n;
}

/* A private leaf stands for the class that would own the descriptor. */
static uint64_t alloc_with_owner(uint64_t n) {
    ARC_AUTO Leaf *owner = leaf_new(0);
    return leaves_of(build_type(TYPE_OF(Leaf), NULL, owner), n);
}

static uint64_t tree10_with_owner(uint64_t n) {
    ARC_AUTO Leaf *owner = leaf_new(0);
    return trees_of(build_type(TYPE_OF(Node), NULL, owner), n);
}

/* Only the growth is timed. */
static uint64_t grow(uint64_t n) {
    Node *list = NULL;
    for (uint64_t i = 0; i < n; i++)
        list = node_new(list, NULL);
    bench_stop();
    uint64_t length = 0;
    for (const Node *node = list; node; node = node->left)
        length++;
    release(list);
    return length;
}

static uint64_t grow_on_huge_pages(uint64_t n) {
    arc_heap_use_huge_pages(true);
    return grow(n);
}

void offer_variants(void) {
    bench_offer("heap_hooks", heap_hooks);
    bench_offer("alloc_born_shared", alloc_born_shared);
    bench_offer("tree10_born_shared", tree10_born_shared);
    bench_offer("alloc_with_hooks", alloc_with_hooks);
    bench_offer("alloc_with_owner", alloc_with_owner);
    bench_offer("tree10_with_owner", tree10_with_owner);
    bench_offer("grow", grow);
    bench_offer("grow_on_huge_pages", grow_on_huge_pages);
}
