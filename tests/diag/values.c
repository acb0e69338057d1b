/* What Debug says of embedded values. */
#include "things.h"

typedef struct Value {
    uint8_t tag;
    void *object;
} Value;

typedef struct Slot {
    Leaf *key;
    Value value;
    arc_weak watched;
    void *forgotten;
} Slot;

typedef struct Map {
    arc_header arc;
    Slot *slots;
    size_t capacity;
    Slot spare;
} Map;

static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, object, tag, 1, 2));
static ARC_LAYOUT(Slot, ARC_STRONG_OF(Slot, key, Leaf), ARC_EMBEDDED(Slot, value, Value),
                  ARC_WEAK(Slot, watched));
static ARC_TYPE(Map, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Map, slots, capacity, Slot),
                                ARC_EMBEDDED(Map, spare, Slot)));

static Map *map_of(const arc_type *type, size_t capacity) {
    Map *map = arc_alloc(type, sizeof(Map));
    map->slots = calloc(capacity, sizeof(Slot));
    ck_assert(map->slots);
    map->capacity = capacity;
    return map;
}

START_TEST(a_cycle_through_values_is_named_by_its_paths)
{
    Map *map = map_of(&Map_arc_type, 100000);
    Map *other = arc_new(Map);
    map->slots[7] = (Slot){.key = arc_new(Leaf), .value = {1, other}};
    map->slots[8].value = (Value){3, map};
    other->spare.value = (Value){2, arc_retain(map)};
    abandon(map);
    assert_classes(0, .live = 3, .cycle = 2, .held_by_cycle = 1);
    ck_assert_contains(report(), "signature: Map.slots[].value,Map.spare.value");
    /* Some thousands of KiB, nearly all in the buffer. */
    ck_assert_contains(report(), sizeof(Slot) == 40 ? "3 objects (39" : "3 objects (31");
    ck_assert_lacks(report(), "missing from the table");
}

START_TEST(a_layout_that_changes_or_goes_is_not_confused_with_its_successor)
{
    arc_field *entry = malloc(sizeof *entry);
    arc_type *layout = malloc(sizeof *layout);
    ck_assert(entry && layout);
    *layout = (arc_type){.size = sizeof(Slot), .fields = entry, .field_count = 1};
    arc_field field = Map_arc_type.fields[0];
    field.target = layout;
    arc_type type = {.name = "Table", .size = sizeof(Map), .fields = &field, .field_count = 1};
    *entry = (arc_field){.name = "old", .kind = ARC_FIELD_STRONG};
    arc_release(map_of(&type, 1));

    arc_field current = {
        .name = "new", .kind = ARC_FIELD_STRONG, .offset = offsetof(Slot, forgotten)};
    *entry = current;
    Map *map = map_of(&type, 1);
    map->slots->forgotten = map;
    memset(entry, 0xFF, sizeof *entry);
    ck_assert_contains(report(), "signature: Table.slots[].new");
    *entry = current;
    arc_teardown(map);
    free(entry);
    free(layout);
}

START_TEST(what_a_value_should_not_hold_is_reported)
{
    ARC_AUTO Map *map = arc_publish(map_of(&Map_arc_type, 2));
    ARC_AUTO Node *node = arc_new(Node);
    map->slots[1] = (Slot){.key = (Leaf *)node, .watched = arc_weak_make(node)};
    ck_assert_contains(report(), "Map.slots[].key is declared to own another type");
    ck_assert_contains(report(), "Map.slots[].watched of a shared object was assigned");
    map->slots[1] = (Slot){0};
}

START_TEST(a_member_that_a_layout_leaves_out_is_named)
{
    ARC_AUTO Map *map = arc_new(Map);
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    arc_store_move(map, spare.forgotten, leaf);
    char hint[80];
    (void)snprintf(hint, sizeof hint, "offset %zu of Map, which is missing from the table",
                   offsetof(Map, spare.forgotten));
    ck_assert_contains(report(), hint);
}

static arc_field flawed[2];
static size_t flawed_size;

static void make_a_flawed_one(void) {
    arc_type layout = {.name = "Odd",
                       .size = flawed_size,
                       .fields = flawed,
                       .field_count = flawed[1].kind ? 2 : 1};
    arc_field field = Map_arc_type.fields[0];
    field.target = &layout;
    (void)arc_alloc(&(arc_type){.size = sizeof(Map), .fields = &field, .field_count = 1},
                    sizeof(Map));
}

#define WHEN(size, offset, first, last)                                                            \
    {                                                                                              \
        "w", ARC_FIELD_STRONG_WHEN, ARC_TAG_AT(offset, size), sizeof(void *),                      \
            ARC_TAG_RANGE(first, last), NULL                                                       \
    }
#define BOXED(bits, first, last)                                                                   \
    { "b", ARC_FIELD_STRONG_BOXED, bits, 0, ARC_TAG_RANGE(first, last), NULL }

START_TEST(a_malformed_layout_is_a_fault_that_names_the_flaw)
{
    const struct {
        size_t size;
        arc_field fields[2];
        const char *flaw;
    } rows[] = {
        {22, {WHEN(1, 0, 1, 2)}, "layout Odd has a size that is not"},
        {sizeof(void *), {WHEN(1, 0, 1, 2)}, "Odd.w is misaligned, or lies outside the value"},
        {16, {WHEN(3, 0, 1, 2)}, "Odd.w needs an aligned tag"},
        {16, {WHEN(4, 6, 1, 2)}, "Odd.w needs an aligned tag"},
        {16, {WHEN(1, sizeof(void *) + 1, 1, 2)}, "Odd.w needs an aligned tag"},
        {16, {WHEN(4, 0, 2, 1)}, "Odd.w has a range of tags that is backwards"},
        {16, {WHEN(1, 0, 1, 3), WHEN(1, 0, 3, 4)}, "Odd.w is listed twice"},
        {16, {BOXED(64, 0, 0)}, "Odd.b needs 32 to 63 address bits"},
        {16, {BOXED(48, 1, 0x10000)}, "Odd.b has a range of tags"},
        {16,
         {{"v", ARC_FIELD_EMBEDDED, 0, 0, 0, &Value_arc_layout}, WHEN(1, 0, 1, 2)},
         "Odd.w is listed twice"},
        {64,
         {{"v", ARC_FIELD_EMBEDDED, 0, 0, 0, &Box_arc_type}},
         "layout Box has more than a name"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        flawed_size = rows[i].size;
        memcpy(flawed, rows[i].fields, sizeof flawed);
        expect_fault(make_a_flawed_one, ARC_FAULT_BAD_TYPE, rows[i].flaw);
    }
}

static void store_a_dead_value(void) {
    Value dead = {1, arc_new(Leaf)};
    arc_release(dead.object);
    Map *map = arc_new(Map);
    arc_value_store_move(Value, map, &map->spare.value, &dead);
}

static void hold_another_type(void) {
    Map *map = map_of(&Map_arc_type, 2);
    map->slots[1].key = (Leaf *)arc_new(Node);
    arc_release(map);
}

static void *retain_the_value(void *map) {
    return arc_retain(((Map *)map)->spare.value.object);
}

static void assign_to_a_shared_owner(void) {
    Map *map = arc_publish(arc_new(Map));
    map->spare.value = (Value){1, arc_new(Leaf)};
    join_thread(start_thread(retain_the_value, map));
}

START_TEST(a_misused_value_is_a_fault)
{
    expect_fault(store_a_dead_value, ARC_FAULT_USE_AFTER_DEATH, "Leaf");
    expect_fault(hold_another_type, ARC_FAULT_WRONG_TYPE,
                 "Map.slots[].key is declared to own a Leaf");
    expect_fault(assign_to_a_shared_owner, ARC_FAULT_PRIVATE_EDGE, "It is in Map.spare.value of");
}

SUITE("values", a_cycle_through_values_is_named_by_its_paths,
      a_layout_that_changes_or_goes_is_not_confused_with_its_successor,
      what_a_value_should_not_hold_is_reported, a_member_that_a_layout_leaves_out_is_named,
      a_malformed_layout_is_a_fault_that_names_the_flaw, a_misused_value_is_a_fault)
