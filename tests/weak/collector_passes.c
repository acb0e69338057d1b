/* Passes against precise marking, on seeded random graphs that change between slices. The test
 * keeps its own copy of every edge. Nothing that its roots reach may die, and what they did not
 * reach when a pass began must be dead when it ends. */
#include "arc/fixtures.h"

enum {
    MOST = 12000,
    EDGES = 3, /* the last is an ephemeron in the one map */
    ROOTS = 48,
    NONE = -1
};

typedef struct Vertex {
    arc_header arc;
    void *slots[EDGES - 1];
    int id;
} Vertex;

static struct {
    Vertex *object; /* NULL once it is dead */
    int edges[EDGES];
    bool reached, owed;
} all[MOST];

static int roots[ROOTS];
static int unused[MOST], unused_count;
static arc_collector *collector;
static arc_weak_map *map;
static uint64_t state;

static void finalize_vertex(void *self) {
    int id = ((Vertex *)self)->id;
    all[id].object = NULL;
    all[id].owed = false;
}

static ARC_TYPE(Vertex, ARC_FIELDS(ARC_STRONG(Vertex, slots[0]), ARC_STRONG(Vertex, slots[1])),
                .finalize = finalize_vertex);

static int below(int limit) {
    return (int)(next_random(&state) % (uint64_t)limit);
}

/* Marks, and requires all that is reached to be alive. Only then can the rest's numbers be reused.
 */
static void mark_precisely(void) {
    static int stack[MOST * EDGES + ROOTS];
    for (int id = 0; id < MOST; id++)
        all[id].reached = false;
    memcpy(stack, roots, sizeof roots);
    for (int height = ROOTS; height > 0;) {
        int id = stack[--height];
        if (id == NONE || all[id].reached)
            continue;
        require(all[id].object);
        all[id].reached = true;
        memcpy(&stack[height], all[id].edges, sizeof all[id].edges);
        height += EDGES;
    }
    unused_count = 0;
    for (int id = 0; id < MOST; id++)
        if (!all[id].object)
            unused[unused_count++] = id;
}

static Vertex *object_of(int id) {
    require(id == NONE || all[id].object);
    return id == NONE ? NULL : all[id].object;
}

static int wander(int steps) {
    int id = roots[below(ROOTS)];
    for (; id != NONE && steps > 0; steps--) {
        int next = all[id].edges[below(EDGES)];
        id = next == NONE ? id : next;
    }
    return id;
}

/* Whatever an edge is stored in later is a candidate, so every cycle has one. */
static void link_to(int from, int edge, int to) {
    ARC_AUTO Vertex *source = arc_retain(object_of(from));
    arc_collector_add(collector, source);
    all[from].edges[edge] = to;
    if (edge == EDGES - 1)
        arc_weak_map_set(map, source, object_of(to));
    else
        arc_store_at(source, &source->slots[edge], object_of(to));
}

static void set_root(int root, int id) {
    Vertex *before = object_of(roots[root]);
    roots[root] = id;
    (void)arc_retain(object_of(id));
    arc_release(before);
}

static void add_vertex(void) {
    int id = unused[--unused_count];
    Vertex *made = all[id].object = arc_alloc(&Vertex_arc_type, below(64) ? sizeof(Vertex) : 3000);
    int root = below(ROOTS);
    made->id = id;
    all[id].edges[0] = roots[root];
    all[id].edges[1] = below(2) ? wander(below(3)) : NONE;
    all[id].edges[2] = NONE;
    for (int i = 0; i < EDGES - 1; i++)
        made->slots[i] = arc_retain(object_of(all[id].edges[i]));
    set_root(root, id);
    arc_release(made);
}

static void change_something(void) {
    int choice = below(100);
    int id = wander(below(12));
    if (choice < 70 && unused_count > 0)
        add_vertex();
    else if (id == NONE)
        return;
    else if (choice < 90)
        link_to(id, 1 + (below(4) == 0), below(2) ? id : wander(below(4)));
    else if (choice < 94)
        (void)arc_weak_make(object_of(id));
    else if (choice < 97)
        link_to(id, below(EDGES), NONE);
    else
        set_root(below(ROOTS), id);
}

/* Growth of the heap makes a pass due. Returns how many objects were garbage as it began. */
static size_t run_pass(void) {
    ARC_AUTO void *ballast =
        arc_alloc_unzeroed(&Bytes_arc_type, 2 * arc_heap_stats().live + (4 << 20));
    arc_collect_if_due(collector);
    require(arc_collector_stats(collector).in_pass);
    arc_release(arc_take(&ballast));
    mark_precisely();
    size_t owed = 0;
    for (int id = 0; id < MOST; id++)
        owed += all[id].owed = all[id].object && !all[id].reached;
    size_t calls = 0;
    for (; arc_collector_stats(collector).in_pass; calls++) {
        change_something();
        arc_collect_if_due(collector);
    }
    mark_precisely();
    for (int id = 0; id < MOST; id++)
        require(!all[id].owed);
    require(calls > 1);
    return owed;
}

static size_t run_seed(uint64_t seed) {
    state = seed;
    collector = arc_collector_new(ARC_COLLECTOR_INCREMENTAL);
    map = arc_weak_map_new();
    for (int i = 0; i < ROOTS; i++)
        roots[i] = NONE;
    size_t owed = 0;
    for (int round = 0; round < 3; round++) {
        mark_precisely();
        for (int changes = 1000 + below(6000); changes > 0; changes--)
            change_something();
        arc_collect(collector);
        for (int i = round ? below(3) : below(ROOTS); i < ROOTS; i++)
            set_root(i, NONE);
        owed += run_pass();
    }
    for (int i = 0; i < ROOTS; i++)
        set_root(i, NONE);
    arc_collect(collector);
    mark_precisely();
    require(unused_count == MOST && arc_collector_stats(collector).candidates == 0);
    arc_release(map);
    arc_release(collector);
    return owed;
}

START_TEST(a_pass_frees_all_earlier_garbage_and_nothing_live)
{
    size_t seeds = 2 + scaled(18);
    size_t owed = 0;
    for (size_t seed = 1; seed <= seeds; seed++)
        owed += run_seed(seed);
    ck_assert_uint_gt(owed, 100 * seeds);
}
END_TEST

static size_t traversals;

static void count_traversal(const void *self, arc_visitor *visitor) {
    traversals++;
    box_traverse(self, visitor);
}

typedef Box Counted;
static ARC_TYPE(Counted, .traverse = count_traversal, .clear = box_clear);

/* A chain of cycles, of which each holds the one before, grows, is dropped, and grows again. */
START_TEST(no_call_does_work_that_grows_with_the_heap)
{
    collector = arc_collector_new(ARC_COLLECTOR_INCREMENTAL);
    const size_t length = 60000;
    size_t freed = 0;
    Box *chain = NULL;
    for (size_t i = 1; i <= 3 * length; i++) {
        Box *link = arc_new(Counted);
        link->items[0] = arc_retain(link);
        link->items[1] = chain;
        arc_collector_add(collector, chain = link);
        if (i % length == 0)
            arc_release(arc_take(&chain));
        traversals = 0;
        freed += arc_collect_if_due(collector);
        require(traversals < length / 2);
    }
    ck_assert_uint_ge(freed, length);
    ck_assert_uint_eq(freed + arc_collect(collector), 3 * length);
    ck_assert_uint_eq(arc_collector_stats(collector).freed, 3 * length);
    arc_release(collector);
}
END_TEST

SUITE("collector_passes", a_pass_frees_all_earlier_garbage_and_nothing_live,
      no_call_does_work_that_grows_with_the_heap)
