/* Leaks an object from each way of making one, and some cycles. */
#include "plant.h"

#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    void *left, *right;
    uint64_t more[];
} Node;

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right)));

static void *rooted;
static void *until_the_end;

static size_t after_another_birth(size_t size) {
    arc_release(arc_new(Node));
    return size;
}

static void make_each_way(void) {
    static uint64_t storage[8];
    const arc_type *type = &Node_arc_type;
    (void)arc_new(Node);
    (void)arc_try_new(Node);
    (void)arc_new_flex(Node, more, after_another_birth(1000));
    (void)arc_try_new_flex(Node, more, 1);
    (void)arc_new_flex_unzeroed(Node, more, 1);
    (void)arc_alloc(type, after_another_birth(64));
    (void)arc_try_alloc(type, 64);
    (void)arc_alloc_unzeroed(type, 64);
    (void)arc_alloc_flex(type, sizeof(Node), 8, after_another_birth(2));
    (void)arc_try_alloc_flex(type, sizeof(Node), 8, 2);
    (void)arc_init(storage, type);
    (void)arc_new_reusing(Node, arc_release_for_reuse(arc_new(Node)));
    (void)arc_alloc_reusing(type, sizeof(Node), (arc_reuse){0});
    (void)arc_weak_map_new();
    (void)arc_collector_new(0);
}

static void copy_out(void) {
    arc_region *region = arc_region_begin(0);
    Node *inside = arc_region_new(region, Node);
    (void)arc_region_copy_out(region, inside);
    arc_release(inside);
    arc_region_end(region);
}

static void make_a_ring(void) {
    ARC_AUTO Node *first = arc_new(Node);
    ARC_AUTO Node *second = arc_new(Node);
    arc_store(first, left, second);
    arc_store_at(second, is_planted("leak") ? &second->left : &second->right, first);
}

static void make_a_map_cycle(void) {
    ARC_AUTO Node *key = arc_new(Node);
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    arc_weak_map_set(map, key, key);
    arc_weak_map_set(map, map, key);
    arc_store(key, left, map);
}

/* The report must come after the program's destructors. */
__attribute__((destructor)) static void release_at_the_end(void) {
    arc_release(until_the_end);
}

int main(void) {
    arc_diag_root(&rooted);
    rooted = arc_new(Node);
    until_the_end = arc_new(Node);
    make_each_way();
    copy_out();
    make_a_ring();
    make_a_map_cycle();
}
