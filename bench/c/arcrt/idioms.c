/* The ways in which a compiler may emit the red-black tree of ../rbtree.c, here an enum whose empty
 * case is an immortal constant. Each function consumes the trees that it is given. */
#include "own_types.h"

#define SPECIALIZED static inline __attribute__((always_inline))

typedef Map *Insert(Map *map, uint32_t key, uint64_t value);

static Map empty = {.arc = ARC_STATIC(EmptyMap), .tag = EMPTY};
static Map hooked_empty = {.arc = ARC_STATIC(HookedMap), .tag = EMPTY};

SPECIALIZED Map *fill(Map *map, Tag tag, Map *left, uint32_t key, uint64_t value, Map *right) {
    map->tag = tag;
    map->key = key;
    map->value = value;
    map->left = left;
    map->right = right;
    return map;
}

/* ---- Updating in place ---- */

/* Makes three nodes, given in the order of their keys, a red one with two black children. */
static Map *relink(Map *low, Map *middle, Map *high) {
    if (low->right == middle)
        low->right = middle->left;
    if (high->left == middle)
        high->left = middle->right;
    middle->left = low;
    middle->right = high;
    middle->tag = RED;
    low->tag = high->tag = BLACK;
    return middle;
}

/* `child` is the red child of the black `map` that the insertion went through. */
static Map *balance(Map *map, Map *child) {
    Map *below = child->left->tag == RED ? child->left : child->right;
    if (below->tag != RED)
        return map;
    if (child == map->left && below == child->left)
        return relink(below, child, map);
    if (child == map->right && below == child->right)
        return relink(map, child, below);
    if (child == map->left) {
        map->left = below;
        return relink(child, below, map);
    }
    map->right = below;
    return relink(map, below, child);
}

SPECIALIZED Map *update(Map *map, uint32_t key, uint64_t value, bool hooked, Insert *insert) {
    if (map->tag == EMPTY)
        return fill(hooked ? arc_new(HookedMap) : arc_new(BranchMap), RED, map, key, value,
                    arc_retain(map));
    if (!arc_is_unique(map)) {
        Map *copy = fill(hooked ? arc_new(HookedMap) : arc_new(BranchMap), map->tag,
                         arc_retain(map->left), map->key, map->value, arc_retain(map->right));
        arc_release(map);
        map = copy;
    }
    if (key == map->key) {
        map->value = value;
        return map;
    }
    Map **side = key < map->key ? &map->left : &map->right;
    *side = insert(*side, key, value);
    return map->tag == BLACK && (*side)->tag == RED ? balance(map, *side) : map;
}

static Map *insert_in_place(Map *map, uint32_t key, uint64_t value) {
    return update(map, key, value, false, insert_in_place);
}

static Map *insert_hooked(Map *map, uint32_t key, uint64_t value) {
    return update(map, key, value, true, insert_hooked);
}

/* ---- Reuse tokens ---- */

/* Each node on the path is taken apart, and a new one is made in its storage. The rotations, which
 * are few, are in place as above. */
static Map *insert_reusing(Map *map, uint32_t key, uint64_t value) {
    if (map->tag == EMPTY)
        return fill(arc_new(BranchMap), RED, map, key, value, arc_retain(map));
    Tag tag = map->tag;
    uint32_t own_key = map->key;
    uint64_t own_value = key == own_key ? value : map->value;
    bool unique = arc_is_unique(map);
    Map *left = unique ? arc_take(&map->left) : arc_retain(map->left);
    Map *right = unique ? arc_take(&map->right) : arc_retain(map->right);
    arc_reuse token = arc_release_for_reuse(map);
    Map *child = NULL;
    if (key < own_key)
        child = left = insert_reusing(left, key, value);
    else if (key > own_key)
        child = right = insert_reusing(right, key, value);
    map = fill(arc_new_reusing(BranchMap, token), tag, left, own_key, own_value, right);
    return tag == BLACK && child && child->tag == RED ? balance(map, child) : map;
}

/* ---- The workloads ---- */

static uint64_t fold(const Map *map, uint64_t sum) {
    if (map->tag == EMPTY)
        return sum;
    return fold(map->right, fold(map->left, sum) * 31 + map->value + (map->tag == RED));
}

/* If `persistent`, the work and the checksum are those of `rbtree`. */
static uint64_t insertions(uint64_t n, Map *start, Insert *insert, bool persistent) {
    uint64_t random = 4;
    uint64_t sum = 0;
    for (uint64_t round = 0; round < n; round++) {
        Map *versions[BENCH_TREE_VERSIONS];
        for (size_t i = 0; i < BENCH_TREE_VERSIONS; i++)
            versions[i] = arc_retain(start);
        Map *map = arc_retain(start);
        for (uint64_t i = 0; i < BENCH_TREE_INSERTIONS; i++) {
            map = insert(map, bench_random(&random) % BENCH_TREE_KEYS, i);
            map->tag = BLACK;
            if (persistent && i % BENCH_TREE_STRIDE == 0) {
                Map **version = &versions[i / BENCH_TREE_STRIDE % BENCH_TREE_VERSIONS];
                arc_release(*version);
                *version = arc_retain(map);
            }
        }
        sum = fold(map, fold(versions[0], sum));
        arc_release(map);
        for (size_t i = 0; i < BENCH_TREE_VERSIONS; i++)
            arc_release(versions[i]);
    }
    return sum;
}

static uint64_t rbtree_in_place(uint64_t n) {
    return insertions(n, &empty, insert_in_place, false);
}

static uint64_t rbtree_reusing(uint64_t n) {
    return insertions(n, &empty, insert_reusing, false);
}

static uint64_t rbtree_by_case(uint64_t n) {
    return insertions(n, &empty, insert_in_place, true);
}

static uint64_t rbtree_by_hook(uint64_t n) {
    return insertions(n, &hooked_empty, insert_hooked, true);
}

void offer_idioms(void) {
    bench_offer("rbtree_in_place", rbtree_in_place);
    bench_offer("rbtree_reusing", rbtree_reusing);
    bench_offer("rbtree_by_case", rbtree_by_case);
    bench_offer("rbtree_by_hook", rbtree_by_hook);
}
