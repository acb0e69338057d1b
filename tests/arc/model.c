/* Seeded random programs, run on the runtime and on the oracle side by side. Each profile must give
 * the oracle's order of finalization, and each finalizer must read what the oracle says in its own
 * fields and in those of its dying owners. */
#include "arc/fixtures.h"
#include "arc/oracle.h"

typedef struct Tagged {
    void *word;
    uint8_t tag;
} Tagged;

typedef uint64_t Boxed;

enum {
    STRONG_TAG = 7,
    ADDRESS_BITS = 56
};

static ARC_LAYOUT(Tagged, ARC_STRONG_WHEN(Tagged, word, tag, STRONG_TAG, STRONG_TAG));
static ARC_BOXED_LAYOUT(Boxed, ADDRESS_BITS, STRONG_TAG, STRONG_TAG);

/* One struct under several descriptors, so that every way of owning an edge is in the mix. */
typedef struct Cell {
    arc_header arc;
    void *slots[EDGES];
    arc_weak observed;
    void **buffer;
    Tagged *tagged;
    Boxed boxed[EDGES];
    int length;
    int id;
} Cell;

typedef enum timing {
    AT_ONCE,
    ON_A_SHORT_STACK,   /* so that whatever a hook releases waits for it */
    EACH_STEP_DEFERRED, /* in a scope of its own, which is drained in random slices */
    INTERLEAVED         /* the program goes on while graphs are half drained */
} timing;

/* The program that is running. */
static struct {
    uint64_t seed, random;
    int step;
    model oracle;
    Cell *cells[MAX_OBJECTS];
    bool immediate[MAX_OBJECTS][EDGES]; /* in place of no edge */
    Cell *handles[HANDLES];
    bool in_a_scope;
    arc_collector *collector; /* about half of the objects are candidates */
    arc_weak_map *map;        /* from an object to its id */
    arc_notice notices[MAX_OBJECTS];
    bool noticed[MAX_OBJECTS], keyed[MAX_OBJECTS], called[MAX_OBJECTS];
    int order[MAX_OBJECTS];
    size_t order_length, order_checked;
    bool collecting;
    bool lagging; /* a scope is open, so the runtime may be behind the oracle */
    bool lagged;  /* it has been, so a dead object may have passed a publication on */
} run;

#define agree(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("seed %d, step %d: '%s' failed", (int)run.seed, run.step, #condition);    \
    } while (0)

static void *word_in(Cell *cell, size_t index);

static int edge_in(int id, size_t index) {
    const Cell *child = word_in(run.cells[id], index);
    agree(run.immediate[id][index] ? child == IMMEDIATE(index) : (uintptr_t)child % 8 == 0);
    return child && !run.immediate[id][index] ? child->id : 0;
}

static void cell_finalize(void *self) {
    int id = ((Cell *)self)->id;
    run.order[run.order_length++] = id;
    agree(run.called[id] == run.noticed[id]);
    if (run.lagged || run.collecting)
        return;
    uint64_t view = 0;
    for (int seen = id; seen; seen = run.oracle.objects[seen].dies_with)
        for (size_t i = 0; i < EDGES; i++)
            view = model_view_with(view, edge_in(seen, i));
    agree(view == run.oracle.objects[id].view);
}

static void cell_traverse(const void *self, arc_visitor *visitor) {
    const Cell *cell = self;
    for (size_t i = 0; i < EDGES; i++)
        arc_visit(visitor, cell->slots[i], "slot");
    arc_visit_weak(visitor, &cell->observed, "observed");
}

static void cell_clear(void *self) {
    void **slots = ((Cell *)self)->slots;
    for (size_t i = 0; i < EDGES; i++)
        if (slots[i] != IMMEDIATE(i))
            arc_release(arc_take(&slots[i]));
}

#define SLOT(i) ARC_STRONG(Cell, slots[i])
#define OBSERVED ARC_WEAK(Cell, observed)

typedef Cell Plain, Finalized, BornShared, Backwards, Array, Buffered, Hooked, Tags, Boxes,
    Reclaimed, Owned;
static ARC_TYPE(Plain, ARC_FIELDS(SLOT(0), SLOT(1), SLOT(2), OBSERVED));
static ARC_SUBTYPE(Finalized, Plain, .finalize = cell_finalize);
static ARC_SUBTYPE(BornShared, Finalized, .flags = ARC_TYPE_SHARED);
static ARC_TYPE(Backwards, ARC_FIELDS(SLOT(2), OBSERVED, SLOT(1), SLOT(0)),
                .finalize = cell_finalize);
static ARC_TYPE(Array, ARC_FIELDS(ARC_STRONG_ARRAY(Cell, slots, length), OBSERVED));
static ARC_TYPE(Buffered, ARC_FIELDS(OBSERVED, ARC_STRONG_BUFFER(Cell, buffer, length)),
                .finalize = cell_finalize);
static ARC_TYPE(Tags, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Cell, tagged, length, Tagged), OBSERVED),
                .finalize = cell_finalize);
static ARC_TYPE(Boxes, ARC_FIELDS(OBSERVED, ARC_EMBEDDED_ARRAY(Cell, boxed, length, Boxed)),
                .finalize = cell_finalize);
static ARC_TYPE(Hooked, .traverse = cell_traverse, .finalize = cell_finalize, .clear = cell_clear);

static ARC_SUBTYPE(Reclaimed, Finalized, .reclaim = arc_free);

static const struct { arc_header arc; } the_owner = {ARC_STATIC(Bytes)};

static ARC_TYPE(Owned, ARC_FIELDS(SLOT(0), SLOT(1), SLOT(2), OBSERVED), .owner = (void *)&the_owner,
                .finalize = cell_finalize);

/* The slot that is released `index`th. */
static void **slot_of(Cell *cell, size_t index) {
    if (cell->buffer)
        return &cell->buffer[index];
    return &cell->slots[arc_is_a(cell, &Backwards_arc_type) ? EDGES - 1 - index : index];
}

/* A value whose tag is not the strong one holds this, which only looks like an object. */
#define DECOY ((void *)(uintptr_t)0x1000)

static void *word_in(Cell *cell, size_t index) {
    if (cell->tagged)
        return cell->tagged[index].tag == STRONG_TAG ? cell->tagged[index].word : NULL;
    if (!arc_is_a(cell, &Boxes_arc_type))
        return *slot_of(cell, index);
    Boxed address = cell->boxed[index] - ((Boxed)STRONG_TAG << ADDRESS_BITS);
    return address >> ADDRESS_BITS ? NULL : (void *)(uintptr_t)address;
}

static size_t below(size_t bound) {
    return next_random(&run.random) % bound;
}

static int any_handle(void) {
    return run.oracle.handles[below(HANDLES)];
}

/* Any live object, garbage too, or now and then none. */
static int any_object(void) {
    for (int tries = 0; tries < 8; tries++) {
        int id = (int)below((size_t)run.oracle.made + 1);
        if (run.oracle.objects[id].count)
            return id;
    }
    return 0;
}

/* Puts a reference, which the runtime has counted and the oracle has not, in a handle. */
static void keep(size_t handle, int id) {
    int old = run.oracle.handles[handle];
    run.oracle.handles[handle] = id;
    run.oracle.objects[id].count += id != 0;
    run.handles[handle] = run.cells[id];
    model_release(&run.oracle, old);
    arc_release(run.cells[old]);
}

/* An object with a reference that the oracle has not counted yet, or none if there are too many. */
static int create(void) {
    static const arc_type *const others[] = {
        &BornShared_arc_type, &Backwards_arc_type, &Array_arc_type,
        &Buffered_arc_type,   &Hooked_arc_type,    &Tags_arc_type,
        &Boxes_arc_type,      &Reclaimed_arc_type, &Owned_arc_type};
    if (run.oracle.made + 1 == MAX_OBJECTS)
        return 0;
    size_t kind = below(COUNT_OF(others) + 4);
    Cell *cell = kind < COUNT_OF(others) ? arc_alloc(others[kind], sizeof(Cell))
                 : kind % 2              ? arc_new(Plain)
                                         : arc_new(Finalized);
    const arc_type *type = arc_type_of(cell);
    cell->id = ++run.oracle.made;
    cell->length = EDGES;
    cell->buffer = type == &Buffered_arc_type ? calloc(EDGES, sizeof(void *)) : NULL;
    cell->tagged = type == &Tags_arc_type ? calloc(EDGES, sizeof(Tagged)) : NULL;
    run.cells[cell->id] = cell;
    bool candidate = below(2);
    if (candidate)
        arc_collector_add(run.collector, cell);
    run.oracle.objects[cell->id] =
        (model_object){.shared = type == &BornShared_arc_type,
                       .candidate = candidate,
                       .finalizes = type != &Plain_arc_type && type != &Array_arc_type,
                       .has_clear = type == &Hooked_arc_type};
    return cell->id;
}

static void make(void) {
    keep(below(HANDLES), create());
}

static void retain(void) {
    int id = any_object();
    arc_retain(run.cells[id]);
    keep(below(HANDLES), id);
}

static void release(void) {
    keep(below(HANDLES), 0);
}

/* Takes a handle's reference, which the oracle still counts. */
static int take_handle(void) {
    size_t handle = below(HANDLES);
    int id = run.oracle.handles[handle];
    run.oracle.handles[handle] = 0;
    run.handles[handle] = NULL;
    return id;
}

static void release_for_reuse(void) {
    int id = take_handle();
    model_release(&run.oracle, id);
    arc_reuse_discard(arc_release_for_reuse(run.cells[id]));
}

/* An object on the stack, or one in a region, takes over a handle and ends. In a scope its children
 * would outlast it. */
static void end_on_the_stack_or_in_a_region(void) {
    if (run.in_a_scope || run.oracle.made + 1 == MAX_OBJECTS)
        return;
    int id = ++run.oracle.made;
    int child = take_handle();
    Cell memory;
    arc_region *region = below(2) ? arc_region_begin(0) : NULL;
    Cell *cell = run.cells[id] = region ? arc_region_alloc(region, &Array_arc_type)
                                        : arc_local_begin(&memory, &Finalized_arc_type);
    cell->id = id;
    cell->length = EDGES;
    cell->slots[1] = run.cells[child];
    run.oracle.objects[id] = (model_object){.count = 1, .edges = {0, child}, .finalizes = !region};
    model_release(&run.oracle, id);
    if (region) {
        arc_release(cell);
        arc_region_end(region);
    } else {
        arc_local_end(cell);
    }
    run.cells[id] = NULL;
}

/* Stores by any of the value calls that has the right effect. */
static void store_value(Cell *cell, size_t index, void *word, bool moved) {
    uint8_t tag = word ? STRONG_TAG : STRONG_TAG + 1;
    Tagged tagged = {word ? word : DECOY, tag};
    Boxed boxed = (Boxed)tag << ADDRESS_BITS | (uintptr_t)tagged.word;
    const arc_type *layout = cell->tagged ? &Tagged_arc_layout : &Boxed_arc_layout;
    void *to = cell->tagged ? (void *)&cell->tagged[index] : &cell->boxed[index];
    void *from = cell->tagged ? (void *)&tagged : &boxed;
    if (!word && below(2)) {
        arc_layout_drop(layout, cell, to);
    } else if (moved) {
        arc_layout_store_move(layout, cell, to, from);
    } else if (below(2)) {
        arc_layout_store(layout, cell, to, from);
    } else {
        Tagged copy;
        arc_layout_copy(layout, &copy, from);
        arc_layout_store_move(layout, cell, to, &copy);
    }
}

static void link_to(int owner, size_t index, int value, bool moved) {
    model_object *object = &run.oracle.objects[owner];
    int old = object->edges[index];
    object->edges[index] = value;
    run.oracle.objects[value].count += value != 0;
    if (object->shared)
        model_publish(&run.oracle, value);
    model_release(&run.oracle, old);
    Cell *cell = run.cells[owner];
    void *word = value || below(2) ? run.cells[value] : IMMEDIATE(index);
    run.immediate[owner][index] = word == IMMEDIATE(index);
    if (cell->tagged || arc_is_a(cell, &Boxes_arc_type))
        store_value(cell, index, word, moved);
    else if (moved)
        arc_store_at_move(cell, slot_of(cell, index), word);
    else
        arc_store_at(cell, slot_of(cell, index), word);
}

static void store(void) {
    int owner = any_handle();
    int value = below(4) ? any_handle() : any_object();
    if (owner)
        link_to(owner, below(EDGES), value, false);
}

/* Grows a tree below a handle, so that one release has much to put in order. */
static void grow(void) {
    int owner = any_handle();
    size_t index = below(EDGES);
    for (int depth = 0; depth < 6 && run.oracle.objects[owner].edges[index]; depth++) {
        owner = run.oracle.objects[owner].edges[index];
        index = below(EDGES);
    }
    if (owner)
        link_to(owner, index, create(), true);
}

/* Now and then, puts a handle's object at the end of a chain that is too long to die by recursion.
 */
static void bury(void) {
    size_t handle = below(HANDLES);
    for (size_t links = below(40) ? 0 : 30 + below(20); links > 0; links--) {
        int link = create();
        if (!link)
            return;
        size_t index = below(EDGES);
        link_to(link, index, run.oracle.handles[handle], false);
        link_to(link, (index + 1) % EDGES, 0, false);
        keep(handle, link);
    }
}

/* Makes a chain in a region, with an edge from each link to a handle's object, and keeps a copy. To
 * the oracle, the copies are simply new objects. */
static void copy_out(void) {
    static const arc_type *const types[] = {&Plain_arc_type, &Array_arc_type};
    int length = 1 + (int)below(4);
    if (run.oracle.made + length + 1 >= MAX_OBJECTS)
        return;
    arc_region *region = arc_region_begin(0);
    Cell *head = NULL;
    for (; length > 0; length--) {
        Cell *link = arc_region_alloc(region, types[below(2)]);
        int id = ++run.oracle.made;
        int next = head ? head->id : 0;
        int outside = any_handle();
        link->id = id;
        link->length = EDGES;
        link->slots[0] = head;
        link->slots[1] = arc_retain(run.cells[outside]);
        link->slots[2] = arc_retain(head);
        arc_weak_store(link, observed, head);
        run.oracle.objects[id] = (model_object){.edges = {next, outside, next}, .observed = next};
        run.oracle.objects[next].count += next ? 2 : 0;
        run.oracle.objects[outside].count += outside != 0;
        head = link;
    }
    Cell *copy = arc_region_copy_out(region, head);
    arc_release(head);
    arc_region_end(region);
    for (Cell *link = copy; link; link = link->slots[0])
        run.cells[link->id] = link;
    keep(below(HANDLES), copy->id);
}

static void observe(void) {
    int owner = any_handle();
    int target = any_object();
    if (!owner)
        return;
    run.oracle.objects[owner].observed = target;
    if (run.oracle.objects[owner].shared)
        model_publish(&run.oracle, target);
    arc_weak_store(run.cells[owner], observed, run.cells[target]);
}

static void load(void) {
    int owner = any_object();
    int target = run.oracle.objects[owner].observed;
    target = run.oracle.objects[target].count ? target : 0;
    if (!owner || (run.lagging && !target))
        return;
    agree(arc_weak_load(&run.cells[owner]->observed) == run.cells[target]);
    keep(below(HANDLES), target);
}

static void publish(void) {
    int id = below(3) ? 0 : any_handle();
    model_publish(&run.oracle, id);
    arc_publish(run.cells[id]);
}

static void tear_down(int id) {
    if (run.oracle.objects[id].count == 0)
        return;
    model_teardown(&run.oracle, id);
    arc_teardown(run.cells[id]);
}

static void tear_any_down(void) {
    tear_down(any_object());
}

static void note_call(void *called) {
    agree(!*(bool *)called);
    *(bool *)called = true;
}

/* Gives an object a notice or an entry in the map, or takes it away. */
static void attach(void) {
    int id = any_object();
    if (!id)
        return;
    if (below(2)) {
        agree(arc_notice_cancel(run.notices[id]) == run.noticed[id]);
        if ((run.noticed[id] = !run.noticed[id]))
            run.notices[id] = arc_on_death(run.cells[id], note_call, &run.called[id]);
        return;
    }
    agree(arc_weak_map_get(run.map, run.cells[id]) == (run.keyed[id] ? IMMEDIATE(id) : NULL));
    agree(arc_weak_map_remove(run.map, run.cells[id]) == run.keyed[id]);
    if ((run.keyed[id] = !run.keyed[id]))
        arc_weak_map_set(run.map, run.cells[id], IMMEDIATE(id));
}

/* With every object a candidate, all that the handles do not reach goes, in no stated order. */
static void collect(void) {
    bool reachable[MAX_OBJECTS] = {false};
    model_mark_handles(&run.oracle, 0, HANDLES, reachable);
    size_t garbage = 0;
    for (int id = 1; id <= run.oracle.made; id++) {
        model_object *object = &run.oracle.objects[id];
        object->candidate = true;
        if (object->count)
            arc_collector_add(run.collector, run.cells[id]);
        if (!object->count || reachable[id])
            continue;
        garbage++;
        object->count = 0;
        run.oracle.order_length += object->finalizes;
        for (size_t i = 0; i < EDGES; i++)
            run.oracle.objects[object->edges[i]].count -= reachable[object->edges[i]];
    }
    run.collecting = true;
    size_t freed = arc_collect_if_due(run.collector);
    agree(freed <= garbage && (arc_collect(run.collector) == garbage || freed));
    run.collecting = false;
    agree(run.order_length == run.oracle.order_length);
    run.order_checked = run.order_length;
}

/* Nothing that was finalized since the last check is reachable, or out of the oracle's order. */
static void check_finalized(void) {
    bool reachable[MAX_OBJECTS] = {false};
    model_mark_handles(&run.oracle, 0, HANDLES, reachable);
    for (; run.order_checked < run.order_length; run.order_checked++) {
        int id = run.order[run.order_checked];
        agree(!reachable[id] && run.oracle.objects[id].count == 0);
        agree(run.lagged || id == run.oracle.order[run.order_checked]);
    }
    agree(run.lagging || run.order_length == run.oracle.order_length);
}

static arc_diag_counts classes_met;

static void add_to_view(void *child, const char *name, void *view) {
    agree(name != NULL);
    if (child != &the_owner)
        *(uint64_t *)view = model_view_with(*(uint64_t *)view, ((Cell *)child)->id);
}

static void check_edges(int id) {
    uint64_t expected = 0;
    uint64_t found = 0;
    for (size_t i = 0; i < EDGES; i++)
        if (run.oracle.objects[id].edges[i])
            expected = model_view_with(expected, run.oracle.objects[id].edges[i]);
    arc_each_edge(run.cells[id], add_to_view, &found);
    agree(found == expected);
}

static void check_live_objects(void) {
    size_t keys = 0;
    for (int id = 1; id <= run.oracle.made; id++) {
        const model_object *object = &run.oracle.objects[id];
        agree(run.called[id] == (run.noticed[id] && object->count == 0));
        keys += run.keyed[id] && object->count;
        if (object->count == 0)
            continue;
        bool shared = arc_is_shared(run.cells[id]);
        agree(run.cells[id]->id == id && arc_count(run.cells[id]) == object->count);
        agree(shared == object->shared || (shared && run.lagged));
        check_edges(id);
    }
    agree(arc_weak_map_count(run.map) == keys);
    arc_diag_counts expected = model_classify(&run.oracle);
    classes_met.rooted += expected.rooted;
    classes_met.outstanding += expected.outstanding;
    classes_met.collectable += expected.collectable;
    classes_met.cycle += expected.cycle;
    classes_met.held_by_cycle += expected.held_by_cycle;
    if (!arc_diag_enabled())
        return;
    arc_diag_counts found;
    arc_diag_result result = arc_diag_check(NULL, &found);
    agree(result == (expected.cycle ? ARC_DIAG_LEAKS : ARC_DIAG_CLEAN));
    expected.outstanding += 2; /* the collector and the map */
    agree(found.live == expected.live + 2 && found.unexamined == 0);
    agree(found.rooted == expected.rooted && found.outstanding == expected.outstanding);
    agree(found.cycle == expected.cycle && found.held_by_cycle == expected.held_by_cycle);
    agree(found.collectable == expected.collectable);
}

static void take_a_step(void) {
    static void (*const steps[])(void) = {
        make,  make,  grow,    grow, grow,    grow,          grow, grow,     retain, release, store,
        store, store, observe, load, publish, tear_any_down, bury, copy_out, attach, attach};
    static void (*const other_ends[])(void) = {release_for_reuse, end_on_the_stack_or_in_a_region};
    run.step++;
    (below(24) ? steps[below(COUNT_OF(steps))] : other_ends[below(2)])();
}

static void take_steps_in_a_scope(size_t count, bool to_the_end) {
    arc_defer_scope scope = arc_defer_begin();
    run.in_a_scope = true;
    run.lagging = !to_the_end;
    run.lagged |= run.lagging;
    for (; count > 0; count--) {
        take_a_step();
        while (arc_defer_drain(below(8) ? below(4) : 100) && to_the_end)
            ;
        check_finalized();
    }
    arc_defer_end(scope);
    run.lagging = run.in_a_scope = false;
}

static void run_program(uint64_t seed, timing mode) {
    memset(&run, 0, sizeof run);
    run.seed = run.random = seed;
    run.oracle.deferring = mode == EACH_STEP_DEFERRED;
    run.oracle.short_stack = mode == ON_A_SHORT_STACK;
    run.collector = arc_collector_new(ARC_COLLECTOR_THREADS_STOPPED);
    run.map = arc_weak_map_new();
    for (int round = 0; round < 30; round++) {
        if (mode >= EACH_STEP_DEFERRED)
            take_steps_in_a_scope(30, mode == EACH_STEP_DEFERRED);
        for (int i = 0; mode < EACH_STEP_DEFERRED && i < 30; i++) {
            take_a_step();
            check_finalized();
        }
        check_finalized();
        check_live_objects();
        if (below(8) == 0)
            collect();
    }
    run.oracle.deferring = false;
    for (size_t handle = 0; handle < HANDLES; handle++)
        keep(handle, 0);
    check_live_objects();
    for (int id = 1; id <= run.oracle.made; id++)
        tear_down(id);
    check_finalized();
    check_live_objects();
    agree(model_classify(&run.oracle).live == 0);
    arc_release(run.collector);
    arc_release(run.map);
}

static void run_programs(timing mode) {
    for (size_t i = 0; i < ROOTED_HANDLES; i++)
        arc_diag_root(&run.handles[i]);
    for (uint64_t seed = 1; seed <= 5 + scaled(200); seed++)
        run_program(seed, mode);
    ck_assert_msg(classes_met.rooted && classes_met.outstanding && classes_met.cycle &&
                      classes_met.held_by_cycle && classes_met.collectable,
                  "the programs must leave objects of every class");
}

START_TEST(random_programs_agree_with_the_oracle)
{ run_programs(AT_ONCE); }
END_TEST

START_TEST(random_programs_keep_the_order_on_a_short_stack)
{
    arc_context *before = enter_short_stack();
    run_programs(ON_A_SHORT_STACK);
    arc_context_free(arc_context_switch(before));
}
END_TEST

START_TEST(random_programs_keep_the_order_when_each_step_is_deferred)
{ run_programs(EACH_STEP_DEFERRED); }
END_TEST

START_TEST(random_programs_stay_sound_while_graphs_are_half_drained)
{ run_programs(INTERLEAVED); }
END_TEST

SUITE("model", random_programs_agree_with_the_oracle,
      random_programs_keep_the_order_on_a_short_stack,
      random_programs_keep_the_order_when_each_step_is_deferred,
      random_programs_stay_sound_while_graphs_are_half_drained)
