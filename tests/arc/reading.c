/* What a hook reads in dying objects: NULL in the slots that have been released, and the values of
 * the rest, immediates included. That holds however the graph dies. */
#include "arc/fixtures.h"

/* One struct under several descriptors. The next level is in the middle of five slots. */
enum {
    SLOTS = 5,
    MIDDLE = 2
};

typedef struct Level {
    arc_header arc;
    void *slots[SLOTS];
    void **buffer;
    size_t length;
    const struct Level *above; /* plain */
} Level;

static size_t looks;

static void *const *slots_of(const Level *level) {
    return level->buffer ? level->buffer : level->slots;
}

static void look_at(const Level *level, bool emptied) {
    void *const *slots = slots_of(level);
    require(slots[0] == IMMEDIATE(0) && !slots[1] && !slots[MIDDLE] && slots[3] == IMMEDIATE(3));
    require(emptied ? !slots[4] : arc_is_a(slots[4], &Pair_arc_type));
    looks++;
}

static void look_upwards(Node *self) {
    for (const Level *level = self->context; level; level = level->above)
        look_at(level, false);
}

static void look_at_self(void *self) {
    look_at(self, true);
}

#define SLOT(i) ARC_STRONG(Level, slots[i])
typedef Level Masked, Cleared, Arrayed, ArrayedAndCleared, Buffered;
static ARC_TYPE(Masked, ARC_FIELDS(SLOT(0), SLOT(1), SLOT(2), SLOT(3), SLOT(4)));
static ARC_SUBTYPE(Cleared, Masked, .clear = look_at_self);
static ARC_TYPE(Arrayed, ARC_FIELDS(ARC_STRONG_ARRAY(Level, slots, length)));
static ARC_SUBTYPE(ArrayedAndCleared, Arrayed, .clear = look_at_self);
static ARC_TYPE(Buffered, ARC_FIELDS(ARC_STRONG_BUFFER(Level, buffer, length)));

static const arc_type *const types[] = {&Masked_arc_type, &Cleared_arc_type, &Arrayed_arc_type,
                                        &ArrayedAndCleared_arc_type, &Buffered_arc_type};

static void **fill(Level *level, const Level *above) {
    level->above = above;
    level->length = SLOTS;
    if (arc_type_of(level) == &Buffered_arc_type)
        level->buffer = calloc(SLOTS, sizeof(void *));
    void **slots = level->buffer ? level->buffer : level->slots;
    slots[0] = IMMEDIATE(0);
    slots[1] = pair(NULL, NULL);
    slots[3] = IMMEDIATE(3);
    slots[4] = pair(NULL, NULL);
    return &slots[MIDDLE];
}

/* Hangs `depth` levels below `top`, and last a finalizer that looks at them all. `kind` picks their
 * type, or mixes the types if it is past them. */
static Level *hang_below(Level *top, size_t depth, size_t kind) {
    uint64_t seed = depth;
    Level *last = top;
    void **slot = fill(top, NULL);
    for (; depth > 0; depth--) {
        size_t type = kind < COUNT_OF(types) ? kind : next_random(&seed) % COUNT_OF(types);
        Level *next = *slot = arc_alloc(types[type], sizeof(Level));
        slot = fill(next, last);
        last = next;
    }
    *slot = acting(0, look_upwards, last);
    return top;
}

static void try_each_graph(void (*build_and_end)(size_t depth, size_t kind)) {
    static const size_t depths[] = {0, 1, 31, 32, 33, 70, 500};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        for (size_t kind = 0; kind <= COUNT_OF(types); kind++) {
            looks = 0;
            build_and_end(depths[i], kind);
            ck_assert_uint_gt(looks, depths[i]);
        }
    }
}

static void by_release(size_t depth, size_t kind) {
    arc_release(hang_below(arc_alloc(types[kind % COUNT_OF(types)], sizeof(Level)), depth, kind));
}

static void by_single_steps(size_t depth, size_t kind) {
    arc_defer_scope scope = arc_defer_begin();
    by_release(depth, kind);
    while (arc_defer_drain(1))
        continue;
    arc_defer_end(scope);
}

static void on_the_stack(size_t depth, size_t kind) {
    ARC_LOCAL(Masked, top);
    hang_below(top, depth, kind);
}

static void for_reuse(size_t depth, size_t kind) {
    arc_reuse_discard(arc_release_for_reuse(hang_below(arc_new(Masked), depth, kind)));
}

static void in_a_region(size_t depth, size_t kind) {
    arc_region *region = arc_region_begin(0);
    arc_release(hang_below(arc_region_alloc(region, types[kind % COUNT_OF(types)]), depth, kind));
    arc_region_end(region);
}

START_TEST(hooks_read_null_or_the_value_at_any_depth)
{ try_each_graph(by_release); }
END_TEST

START_TEST(hooks_read_the_same_in_a_drain)
{ try_each_graph(by_single_steps); }
END_TEST

START_TEST(hooks_read_the_same_below_a_stack_object_a_reused_one_or_a_region)
{
    try_each_graph(on_the_stack);
    try_each_graph(for_reuse);
    try_each_graph(in_a_region);
}
END_TEST

typedef struct Columns {
    arc_header arc;
    void **keys, **values;
    size_t rows;
} Columns;

static ARC_TYPE(Columns, ARC_FIELDS(ARC_STRONG_BUFFER(Columns, keys, rows),
                                    ARC_STRONG_BUFFER(Columns, values, rows)));

static Columns *one_row(void) {
    Columns *made = arc_new(Columns);
    made->keys = calloc(1, sizeof(void *));
    made->values = calloc(1, sizeof(void *));
    require(made->keys && made->values);
    made->keys[0] = leaf('k');
    made->values[0] = leaf('v');
    made->rows = 1;
    return made;
}

START_TEST(buffers_that_share_a_length_are_all_released)
{
    arc_release(one_row());
    arc_reuse_discard(arc_release_for_reuse(one_row()));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(one_row());
    arc_defer_end(scope);
    ck_assert_journal("kvkvkv");
}
END_TEST

SUITE("reading", hooks_read_null_or_the_value_at_any_depth, hooks_read_the_same_in_a_drain,
      hooks_read_the_same_below_a_stack_object_a_reused_one_or_a_region,
      buffers_that_share_a_length_are_all_released)
