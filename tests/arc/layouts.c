/* Described values in each way of dying, and in the other users of field tables. */
#include "arc/values.h"

/* ---- Every way to die, for each kind of table ---- */

static void *a_map(void) {
    return filled(arc_new(Map));
}

static void *some_chains(void) {
    return chains();
}

static void *a_stack(void) {
    const Word words[] = {
        boxed(0xFFFC, leaf('a')), boxed(0xFFFB, WILD),      boxed(0xFFFD, leaf('b')),
        boxed(0xFFFE, WILD),      boxed(0, WILD),           boxed(0xFFFC, IMMEDIATE(1)),
        boxed(0xFFFC, leaf('c')), boxed(0xFFFC, leaf('d')), boxed(0xFFFC, WILD)};
    Stack *stack = arc_new_flex(Stack, words, COUNT_OF(words));
    memcpy(stack->words, words, sizeof words);
    stack->height = COUNT_OF(words) - 1;
    return stack;
}

/* Signed tags of several widths, one of them after its word, and a range that crosses zero. */
typedef struct Odd {
    void *first;
    int64_t wide;
    char before[3];
    int8_t narrow;
    int16_t middle;
    union {
        Node *node;
        Pair *pair;
    } as;
    double box;
    void *last;
} Odd;

typedef struct Odds {
    arc_header arc;
    uint8_t length;
    Odd items[3];
} Odds;

static ARC_LAYOUT(Odd, ARC_STRONG_WHEN(Odd, first, wide, -11, -1),
                  ARC_STRONG_WHEN(Odd, as.node, narrow, -2, 1),
                  ARC_STRONG_WHEN(Odd, as.pair, narrow, 7, 7),
                  ARC_STRONG_BOXED(Odd, box, 47, -13, -5),
                  ARC_STRONG_WHEN(Odd, last, middle, 300, 400));
static ARC_TYPE(Odds, ARC_FIELDS(ARC_EMBEDDED_ARRAY(Odds, items, length, Odd)));

static void *some_odds(void) {
    Odds *odds = arc_new(Odds);
    odds->length = 3;
    odds->items[0] = (Odd){leaf('a'), -11, "\xFF\xFF\xFF", 1, 44, {leaf('b')}, 1.5, WILD};
    odds->items[1] = (Odd){WILD, 0xFFFFFFFF, "", -3, 401, {WILD}, -0.0, WILD};
    odds->items[2] = (Odd){WILD, 0, "", 7, 400, {.pair = pair(leaf('c'), NULL)}, 0, leaf(0)};
    Word word = (Word)0x1FFFB << 47 | (uintptr_t)leaf('d');
    memcpy(&odds->items[2].box, &word, sizeof word);
    return odds;
}

/* Each of the new kinds, directly in a type that has a base. */
typedef struct Variant {
    Pair base;
    unsigned kind;
    void *payload;
    Word word;
    Slot slot;
} Variant;

static ARC_SUBTYPE(Variant, Pair,
                   ARC_FIELDS(ARC_STRONG_WHEN(Variant, payload, kind, 0x80000000, 0xFFFFFFF0),
                              ARC_STRONG_BOXED(Variant, word, 48, -2, 0),
                              ARC_EMBEDDED(Variant, slot, Slot)));

static void *a_variant(void) {
    Variant *variant = arc_new(Variant);
    variant->base.second = leaf('a');
    variant->kind = 0x90000000;
    variant->payload = leaf('b');
    variant->word = boxed(0, leaf('c'));
    variant->slot.value = holding(leaf('d'));
    return variant;
}

/* Layouts that are built at run time, as deep as they may be, with a buffer at each level. They are
 * so long that a place in them does not fit in a word. */
enum {
    BREADTH = 600
};

typedef struct Run {
    void *items;
    size_t length;
} Run;

typedef struct Tower {
    arc_header arc;
    Run run;
} Tower;

static arc_field tower_fields[ARC_MAX_LAYOUT_DEPTH + 2];
static arc_type tower_types[ARC_MAX_LAYOUT_DEPTH + 2];

static const arc_type *tower_type(size_t depth) {
    for (size_t i = 0; i <= depth; i++) {
        size_t start = i ? 0 : offsetof(Tower, run);
        tower_fields[i] =
            (arc_field){"items",
                        i < depth ? ARC_FIELD_EMBEDDED_BUFFER : ARC_FIELD_STRONG_BUFFER,
                        sizeof(size_t),
                        start,
                        start + offsetof(Run, length),
                        i < depth ? &tower_types[i + 1] : NULL};
        tower_types[i] = (arc_type){.name = i ? "Run" : "Tower",
                                    .size = start + sizeof(Run),
                                    .fields = &tower_fields[i],
                                    .field_count = 1};
    }
    return tower_types;
}

static Tower *tower(size_t depth) {
    Tower *made = arc_alloc(tower_type(depth), sizeof(Tower));
    Run *run = &made->run;
    for (; depth > 0; depth--) {
        *run = (Run){zeroed(BREADTH, sizeof(Run)), BREADTH};
        run = (Run *)run->items + BREADTH - 3;
    }
    void **items = zeroed(BREADTH, sizeof(void *));
    *run = (Run){items, BREADTH};
    for (size_t i = 0; i < 4; i++)
        items[101 * i + 7] = leaf("abcd"[i]);
    return made;
}

static void *a_tower(void) {
    return tower(ARC_MAX_LAYOUT_DEPTH);
}

static void end_each_kind(void (*end)(void *object)) {
    static void *(*const makers[])(void) = {a_map,     some_chains, a_stack,
                                            some_odds, a_variant,   a_tower};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        end(makers[i]());
        ck_assert_journal("abcd");
    }
}

static void by_release(void *object) {
    arc_release(object);
}

static void below_a_long_chain(void *object) {
    for (int i = 0; i < 100; i++)
        object = pair(object, NULL);
    arc_release(object);
}

static void by_single_steps(void *object) {
    arc_defer_scope scope = arc_defer_begin();
    arc_release(object);
    for (size_t before = finalized; arc_defer_drain(1); before = finalized)
        require(finalized <= before + 1);
    arc_defer_end(scope);
}

static void by_teardown(void *object) {
    arc_teardown(object);
    require(journal_length == 4);
    arc_release(object);
}

static void for_reuse(void *object) {
    arc_reuse_discard(arc_release_for_reuse(object));
}

static void require_shared(void *child, const char *name, void *count) {
    require(name && arc_is_shared(child));
    ++*(size_t *)count;
}

static void once_published(void *object) {
    size_t count = 0;
    arc_each_edge(arc_publish(object), require_shared, &count);
    require(count >= 4);
    join_thread(start_thread(release_on_thread, object));
}

START_TEST(values_are_released_in_order_however_their_holder_ends)
{
    end_each_kind(by_release);
    end_each_kind(below_a_long_chain);
    end_each_kind(by_single_steps);
    end_each_kind(by_teardown);
    end_each_kind(for_reuse);
    end_each_kind(once_published);
    {
        ARC_LOCAL(Map, local);
        filled(local);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the runtime frees the local's buffer */
    arc_region *region = arc_region_begin(0);
    arc_release(filled(arc_region_new(region, Map)));
    arc_region_end(region);
    ck_assert_journal("abcdabcd");
}
END_TEST

/* Each pair of tests on two words has its own loop in the runtime. */
START_TEST(every_pair_of_kinds_in_a_layout_is_released)
{
    typedef struct Two {
        Word words[2];
        uint16_t tags[2];
    } Two;
    for (size_t kinds = 0; kinds < 18; kinds++) {
        size_t count = 1 + kinds / 9;
        arc_field fields[2];
        Two *items = zeroed(3, sizeof(Two));
        for (size_t i = 0; i < count; i++) {
            size_t kind = i ? kinds % 3 : kinds / 3 % 3;
            const arc_field choices[] = {
                {"plain", ARC_FIELD_STRONG, 0, 8 * i, 0, NULL},
                {"tagged", ARC_FIELD_STRONG_WHEN, ARC_TAG_AT(offsetof(Two, tags) + 2 * i, 2), 8 * i,
                 ARC_TAG_RANGE(5, 6), NULL},
                {"boxed", ARC_FIELD_STRONG_BOXED, 48, 8 * i, ARC_TAG_RANGE(5, 6), NULL}};
            fields[i] = choices[kind];
            for (size_t row = 0; row < 3; row++) {
                items[row].tags[i] = (uint16_t)(5 + row);
                void *address = row < 2 ? leaf("abcd"[count * row + i]) : kind ? WILD : NULL;
                items[row].words[i] = boxed(kind == 2 ? 5 + row : 0, address);
            }
        }
        arc_type layout = {
            .name = "Two", .size = sizeof(Two), .fields = fields, .field_count = count};
        arc_field field = Map_arc_type.fields[0];
        field.target = &layout;
        arc_type type = {.name = "Twos", .size = sizeof(Map), .fields = &field, .field_count = 1};
        Map *map = arc_alloc(&type, sizeof(Map));
        map->slots = (Slot *)items;
        map->capacity = 3;
        arc_release(map);
        ck_assert_journal(count == 1 ? "ab" : "abcd");
    }
}
END_TEST

START_TEST(a_drain_takes_a_step_for_each_slot_even_of_an_empty_table)
{
    Chains *empty = arc_new_flex(Chains, buckets, 1000);
    empty->count = 1000;
    void *tables[] = {with_slots(arc_new(Map), 1000), empty};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        arc_defer_scope scope = arc_defer_begin();
        arc_release(tables[i]);
        size_t drains = 0;
        while (arc_defer_drain(100))
            drains++;
        arc_defer_end(scope);
        ck_assert_uint_eq(drains, 20);
    }
}
END_TEST

static void *release_nested_maps(void *unused) {
    void *inner = leaf('z');
    for (size_t i = scaled(200000); i > 0; i--) {
        Map *map = with_slots(arc_new(Map), 3);
        map->slots[1].value = holding(inner);
        inner = map;
    }
    arc_release(inner);
    return unused;
}

START_TEST(nested_maps_die_in_constant_stack)
{
    run_on_small_stack(release_nested_maps, NULL);
    ck_assert_journal("z");
}
END_TEST

/* A language's list cell: every field is one slot, except the last. */
typedef struct Cons {
    arc_header arc;
    Value head;
    Word box;
    Value tail;
    Slot note;
} Cons;

static ARC_TYPE(Cons, ARC_FIELDS(ARC_EMBEDDED(Cons, head, Value), ARC_EMBEDDED(Cons, box, Word),
                                 ARC_STRONG_WHEN(Cons, tail.as.object, tail.tag, TEXT, TABLE),
                                 ARC_EMBEDDED(Cons, note, Slot)));

/* The last cell of `length` dies as "abcd", and then the first as "z". */
static void *release_cells(void *length) {
    Cons *cell = arc_new(Cons);
    cell->head = holding(leaf('a'));
    cell->box = boxed(0xFFFC, leaf('b'));
    cell->tail = holding(leaf('c'));
    cell->note.value = holding(leaf('d'));
    ARC_AUTO Node *survivor = leaf(0);
    for (size_t i = 1; i < *(size_t *)length; i++) {
        Cons *outer = arc_new(Cons);
        outer->head = i % 3 ? (Value){HANDLE, {.object = WILD}} : holding(cell);
        outer->box = i % 2 ? boxed(0xFFFB, WILD) : boxed(0xFFFD, arc_retain(survivor));
        outer->tail = i % 3 ? holding(cell) : (Value){NUMBER, {.object = WILD}};
        cell = outer;
    }
    cell->note.key = leaf('z');
    arc_release(cell);
    require(arc_is_unique(survivor));
    return NULL;
}

START_TEST(tagged_cells_die_in_order_at_any_depth)
{
    run_on_small_stack(release_cells, &(size_t){4});
    ck_assert_journal("abcdz");
    run_on_small_stack(release_cells, &(size_t){1000 + scaled(100000)});
    ck_assert_journal("abcdz");
}
END_TEST

static void look_at_map(Node *self) {
    const Slot *slots = ((const Map *)self->context)->slots;
    require(!slots[0].key && slots[0].value.tag == TEXT && !slots[0].value.as.object);
    require(!slots[1].key && slots[2].key && slots[3].value.as.object == WILD);
    require(arc_is_a(slots[5].value.as.object, &Node_arc_type));
}

static void look_at_stack(Node *self) {
    const Word *words = ((const Stack *)self->context)->words;
    require(words[0] == boxed(0xFFFC, NULL) && words[1] == boxed(0xFFFD, NULL));
    require(words[2] != boxed(0xFFFD, NULL));
}

START_TEST(a_hook_reads_tags_as_they_were_and_null_in_released_words)
{
    void (*const ends[])(void *) = {by_release, below_a_long_chain, by_single_steps, for_reuse};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Map *map = a_map();
        map->slots[1].key = acting('!', look_at_map, map);
        ends[i](map);
        Stack *stack = a_stack();
        stack->words[1] = boxed(0xFFFD, acting('!', look_at_stack, stack));
        ends[i](stack);
        ck_assert_journal("ab!cda!bcd");
    }
}
END_TEST

static void move_and_shrink(Node *self) {
    Bucket *bucket = self->context;
    Slot *moved = zeroed(2, sizeof(Slot));
    memcpy(moved, bucket->slots, 2 * sizeof(Slot));
    memset(bucket->slots, 0x10, bucket->length * sizeof(Slot));
    free(bucket->slots);
    bucket->slots = moved;
    bucket->length = 2;
}

START_TEST(teardown_follows_a_buffer_that_a_finalizer_moves)
{
    Chains *table = chains();
    Node *first = table->buckets[0].slots[0].key;
    first->on_finalize = move_and_shrink;
    first->context = &table->buckets[0];
    table->buckets[0].length = 3;
    by_teardown(table);
    ck_assert_journal("abcd");
}
END_TEST

static void note_buffer(void *self, void *buffer) {
    require(((Chains *)self)->buckets[0].length == 2);
    note('#');
    free(buffer);
}

static void require_no_buffers(void *self) {
    const Bucket *buckets = ((Chains *)self)->buckets;
    require(!buckets[0].slots && !buckets[0].length && !buckets[3].slots && !buckets[3].length);
    note('.');
}

typedef Chains Pooled;
static ARC_SUBTYPE(Pooled, Chains, .clear = require_no_buffers, .free_buffer = note_buffer);

START_TEST(buffers_inside_values_go_to_the_hook_after_all_elements)
{
    void (*const ends[])(void *) = {by_release, below_a_long_chain, by_single_steps, for_reuse};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Pooled *table = arc_new_flex(Pooled, buckets, 4);
        table->count = 4;
        table->buckets[0] = bucket_of("ab");
        table->buckets[3] = bucket_of("c");
        ends[i](table);
        ck_assert_journal("abc##.");
    }
}
END_TEST

START_TEST(shortening_an_array_drops_its_last_values)
{
    Chains *table = chains();
    table = arc_resize_move(table, buckets, 1);
    ck_assert_journal("cd");
    ck_assert_uint_eq(table->count, 1);
    table = arc_resize_move(table, buckets, 100);
    ck_assert(all_bytes_are(&table->buckets[1], 99 * sizeof(Bucket), 0));
    arc_release(table);
    ck_assert_journal("ab");
}
END_TEST

/* ---- Names ---- */

static void note_edge(void *child, const char *name, void *context) {
    require(context == journal);
    for (; *name; name++)
        note(*name);
    note(arc_is_a(child, &Node_arc_type) ? '=' : '~');
    note((char)(arc_is_a(child, &Node_arc_type) ? ((Node *)child)->name : '?'));
    note(' ');
}

#define ck_assert_edges(object, expected)                                                          \
    do {                                                                                           \
        void *walked = (object);                                                                   \
        arc_each_edge(walked, note_edge, journal);                                                 \
        ck_assert_journal(expected);                                                               \
        arc_release_tagged(walked);                                                                \
        journal_length = 0;                                                                        \
    } while (0)

START_TEST(each_edge_names_the_paths_into_values)
{
    ck_assert_edges(a_map(), "slots[].key=a slots[].value=b slots[].key=c slots[].value=d ");
    ck_assert_edges(a_stack(), "words[]=a words[]=b words[]=c words[]=d ");
    ck_assert_edges(a_variant(), "second=a payload=b word=c slot.value=d ");
    ck_assert_edges(
        some_odds(),
        "items[].first=a items[].as.node=b items[].as.pair~? items[].box=d items[].last= ");
    ck_assert_edges(tower(1),
                    "items[].items[]=a items[].items[]=b items[].items[]=c items[].items[]=d ");
}
END_TEST

typedef struct Mailbox {
    Box base;
    arc_atomic latest;
} Mailbox;

static ARC_SUBTYPE(Mailbox, Box, ARC_FIELDS(ARC_ATOMIC(Mailbox, latest)));

START_TEST(each_edge_goes_through_tables_hooks_and_the_owner)
{
    ck_assert_edges(NULL, "");
    ck_assert_edges(IMMEDIATE(3), "");
    ck_assert_edges(vector_of("ab"), "items=a items=b ");
    ARC_AUTO Node *letter = leaf('l');
    Mailbox *mailbox = arc_new(Mailbox);
    arc_atomic_store(&mailbox->latest, letter);
    mailbox->base.items[1] = leaf('i');
    arc_weak_store(&mailbox->base, watched, letter);
    ck_assert_edges(mailbox, "latest=l item=i ");
    ck_assert_uint_eq(arc_count(letter), 1);
    ARC_AUTO Class *owner = class_named('c');
    ck_assert_edges(instance_of(owner), "(owner)=c ");
}
END_TEST

typedef struct Typed {
    Bytes *bytes;
} Typed;

typedef struct Acyclic {
    arc_header arc;
    Typed typed;
} Acyclic;

static ARC_LAYOUT(Typed, ARC_STRONG_OF(Typed, bytes, Bytes));
static ARC_TYPE(Acyclic, ARC_FIELDS(ARC_EMBEDDED(Acyclic, typed, Typed)));

START_TEST(lint_follows_the_fields_of_values)
{
    char text[200] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    const arc_type *types[] = {&Acyclic_arc_type, &Chains_arc_type, &Stack_arc_type};
    ck_assert_uint_eq(arc_type_lint(types, COUNT_OF(types), out), 2);
    ck_assert_int_eq(fclose(out), 0);
    ck_assert_contains(text, ": Chains.buckets[].slots[].key -> Chains\n");
    ck_assert_contains(text, ": Stack.words[] -> Stack\n");
}
END_TEST

/* ---- Refusals ---- */

static void nest_too_deep(void) {
    arc_release(tower(ARC_MAX_LAYOUT_DEPTH + 1));
}

static void prepare_too_deep(void) {
    (void)tower_type(ARC_MAX_LAYOUT_DEPTH + 1);
    arc_type_prepare(tower_types);
}

static void lint_a_layout_that_holds_itself(void) {
    const arc_type *type = tower_type(2);
    tower_fields[1].target = &tower_types[1];
    (void)arc_type_lint(&type, 1, NULL);
}

static void leave_the_layout_out(void) {
    const arc_type *type = tower_type(1);
    tower_fields[0].target = NULL;
    arc_release(arc_alloc(type, sizeof(Tower)));
}

static void put_buffers_in_a_closed_region(void) {
    (void)arc_region_new(arc_region_begin(ARC_REGION_CLOSED), Chains);
}

START_TEST(layouts_past_the_limits_are_refused)
{
    expect_fault(nest_too_deep, ARC_FAULT_BAD_TYPE, "nest more than 8 deep");
    expect_fault(prepare_too_deep, ARC_FAULT_BAD_TYPE, "Tower.items");
    expect_fault(lint_a_layout_that_holds_itself, ARC_FAULT_BAD_TYPE, "nest more than 8 deep");
    expect_fault(leave_the_layout_out, ARC_FAULT_BAD_TYPE, "layout");
    expect_fault(put_buffers_in_a_closed_region, ARC_FAULT_BAD_TYPE, "a Chains has a buffer");
}
END_TEST

SUITE("layouts", values_are_released_in_order_however_their_holder_ends,
      every_pair_of_kinds_in_a_layout_is_released,
      a_drain_takes_a_step_for_each_slot_even_of_an_empty_table, nested_maps_die_in_constant_stack,
      tagged_cells_die_in_order_at_any_depth,
      a_hook_reads_tags_as_they_were_and_null_in_released_words,
      teardown_follows_a_buffer_that_a_finalizer_moves,
      buffers_inside_values_go_to_the_hook_after_all_elements,
      shortening_an_array_drops_its_last_values, each_edge_names_the_paths_into_values,
      each_edge_goes_through_tables_hooks_and_the_owner, lint_follows_the_fields_of_values,
      layouts_past_the_limits_are_refused)
