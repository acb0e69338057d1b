#include "arc/fixtures.h"

START_TEST(a_tree_dies_depth_first_with_each_finalizer_before_its_fields)
{
    arc_release(branch('a', branch('b', leaf('c'), leaf('d')), branch('e', NULL, leaf('f'))));
    ck_assert_journal("abcdef");
    arc_release(arc_publish(pair(pair(leaf('a'), pair(NULL, leaf('b'))), leaf('c'))));
    ck_assert_journal("abc");
}
END_TEST

START_TEST(an_object_with_two_owners_dies_at_the_later_edge)
{
    Node *both = leaf('x');
    arc_release(
        branch('a', branch('b', both, leaf('c')), branch('d', arc_retain(both), leaf('e'))));
    ck_assert_journal("abcdxe");
}
END_TEST

START_TEST(a_child_that_is_held_elsewhere_loses_one_count_and_lives)
{
    ARC_AUTO Node *child = branch('b', leaf('c'), NULL);
    arc_release(branch('a', arc_retain(child), arc_retain(child)));
    ck_assert_journal("a");
    ck_assert_uint_eq(arc_count(child), 1);
}
END_TEST

typedef Pair Backwards;
static ARC_TYPE(Backwards, ARC_FIELDS(ARC_STRONG(Pair, second), ARC_STRONG(Pair, first)));

START_TEST(fields_die_in_table_order_not_address_order)
{
    Backwards *object = arc_new(Backwards);
    object->first = leaf('a');
    object->second = pair(leaf('b'), leaf('c'));
    arc_release(object);
    ck_assert_journal("bca");
}
END_TEST

START_TEST(a_strong_field_is_released_at_any_offset)
{
    const size_t width = sizeof(void *);
    const size_t first = sizeof(arc_header) / width;
    for (size_t word = first; word < 80; word++) {
        const arc_field fields[] = {{"near", ARC_FIELD_STRONG, 0, word * width, 0, NULL},
                                    {"far", ARC_FIELD_STRONG, 0, (word + 1) * width, 0, NULL}};
        const arc_type type = {"Wide", (word + 2) * width, .fields = fields, .field_count = 2};
        void **object = arc_alloc(&type, type.size);
        memset(&object[first], 0x40, (word - first) * width);
        object[word] = leaf('a');
        object[word + 1] = leaf('b');
        require(arc_is_shared(arc_publish(object)[word + 1]));
        arc_release(object);
        ck_assert_journal("ab");
    }
}
END_TEST

START_TEST(immediates_in_fields_are_passed_over)
{
    for (uintptr_t tag = 1; tag < 8; tag++) {
        arc_release(pair((void *)tag, (void *)(UINTPTR_MAX - 7 + tag)));
        arc_release(branch('a', (void *)tag, box((void *)tag, leaf('b'))));
        ck_assert_journal("ab");
    }
}
END_TEST

START_TEST(an_array_dies_in_index_order_and_only_as_far_as_its_length)
{
    ARC_AUTO Node *beyond = leaf('z');
    Vector *vector = arc_new_flex(Vector, items, 7);
    void *items[] = {IMMEDIATE(1),       vector_of("ab"), NULL,  leaf('c'),
                     arc_retain(beyond), vector_of("d"),  beyond};
    memcpy(vector->items, items, sizeof items);
    vector->length = 6;
    arc_release(pair(vector, leaf('e')));
    ck_assert_journal("abcde");
    ck_assert_uint_eq(arc_count(beyond), 1);
}
END_TEST

START_TEST(a_buffer_dies_in_index_order_and_may_be_empty)
{
    List *inner = append(append(arc_new(List), leaf('b')), leaf('c'));
    arc_release(append(append(append(arc_new(List), leaf('a')), inner), leaf('d')));
    ck_assert_journal("abcd");
    List *emptied = append(arc_new(List), NULL);
    emptied->length = 0;
    arc_release(pair(emptied, arc_new(List)));
}
END_TEST

typedef struct Mixed {
    arc_header arc;
    void *head;
    void *tiny[2], *small[2], *medium[2];
    uint8_t tiny_length, noise;
    uint16_t small_length;
    int medium_length;
    arc_weak watched;
    void **buffer;
    size_t buffer_length;
    arc_atomic current;
    void *hidden;
} Mixed;

static void mixed_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Mixed *)self)->hidden, "hidden");
}

static void mixed_finalize(void *self) {
    Mixed *mixed = self;
    note(arc_weak_expired(&mixed->watched) && arc_count(mixed->head) == 1 ? 'F' : '?');
}

static void mixed_clear(void *self) {
    note('C');
    arc_release(arc_take(&((Mixed *)self)->hidden));
}

static void mixed_reclaim(void *self) {
    note(((Mixed *)self)->head || ((Mixed *)self)->buffer ? '?' : 'R');
    arc_free(self);
}

static ARC_TYPE(Mixed,
                ARC_FIELDS(ARC_STRONG(Mixed, head), ARC_STRONG_ARRAY(Mixed, tiny, tiny_length),
                           ARC_STRONG_ARRAY(Mixed, small, small_length), ARC_WEAK(Mixed, watched),
                           ARC_STRONG_ARRAY(Mixed, medium, medium_length),
                           ARC_STRONG_BUFFER(Mixed, buffer, buffer_length),
                           ARC_ATOMIC(Mixed, current)),
                .traverse = mixed_traverse, .finalize = mixed_finalize, .clear = mixed_clear,
                .reclaim = mixed_reclaim);

START_TEST(death_goes_observers_finalize_fields_clear_reclaim)
{
    Mixed *mixed = arc_new(Mixed);
    mixed->head = leaf('a');
    mixed->tiny[mixed->tiny_length++] = leaf('b');
    mixed->noise = 0xFF;
    mixed->small[mixed->small_length++] = leaf('c');
    mixed->small[mixed->small_length++] = leaf('d');
    mixed->medium[mixed->medium_length++] = leaf('e');
    mixed->buffer = calloc(1, sizeof(void *));
    mixed->buffer[mixed->buffer_length++] = leaf('f');
    Node *current = leaf('g');
    arc_atomic_store(&mixed->current, current);
    arc_release(current);
    mixed->hidden = leaf('h');
    arc_weak_store(mixed, watched, mixed);
    arc_release(pair(mixed, leaf('i')));
    ck_assert_journal("FabcdefgChRi");
}
END_TEST

static void note_and_free(void *self) {
    note('R');
    arc_free(self);
}

typedef Pair Reclaimed;
static ARC_TYPE(Reclaimed, ARC_FIELDS(ARC_STRONG(Pair, first)), .reclaim = note_and_free);

START_TEST(an_owner_is_reclaimed_only_after_its_last_field_is_gone)
{
    Reclaimed *outer = arc_new(Reclaimed);
    Reclaimed *inner = outer->first = arc_new(Reclaimed);
    inner->first = leaf('a');
    arc_release(outer);
    ck_assert_journal("aRR");
}
END_TEST

static void note_empty_fields(Node *self) {
    note(self->left ? 'l' : '-');
    note(self->right ? 'r' : '-');
    note(arc_weak_expired(&self->parent) ? '-' : 'p');
}

START_TEST(the_hooks_of_a_half_built_object_see_nulls)
{
    Node *node = acting('a', note_empty_fields, NULL);
    node->right = box(NULL, leaf('b'));
    arc_release(node);
    ck_assert_journal("a-r-b");
}
END_TEST

static void borrow_context(Node *self) {
    arc_release(arc_retain(self->context));
    arc_weak observer = arc_weak_make(self->context);
    note(arc_weak_expired(&observer) && !arc_is_unique(self->context) ? '-' : '?');
}

START_TEST(an_owner_with_no_hooks_is_dying_by_the_time_its_child_is_finalized)
{
    for (int shared = 0; shared < 2; shared++) {
        Pair *owner = shared ? arc_new(SharedPair) : arc_new(Pair);
        arc_store_move(owner, second, acting('a', borrow_context, owner));
        arc_release(owner);
        ck_assert_journal("a-");
    }
}
END_TEST

static void release_self(Node *self) {
    arc_release(self);
}

static void release_once_too_often_while_dying(void) {
    arc_release(acting(0, release_self, NULL));
}

START_TEST(releasing_a_dying_object_is_a_fault_not_a_second_death)
{ expect_fault(release_once_too_often_while_dying, ARC_FAULT_OVER_RELEASE, "Node"); }
END_TEST

enum {
    MASKED_WORDS = 6
};

typedef struct Masked {
    arc_header arc;
    void *words[MASKED_WORDS];
} Masked;

static const Masked *top;

static void note_finalize(void *self) {
    (void)self;
    note('F');
}

static void note_clear(void *self) {
    (void)self;
    note('C');
}

static void require_top_is_dying(Node *self) {
    (void)self;
    arc_weak observer = arc_weak_make(top);
    require(arc_weak_expired(&observer));
}

/* Fills each strong word with a survivor, a finalizer or an object of the same type, and writes
 * what its death must note. The other words get something that only looks like an object. */
static Masked *fill_masked(const arc_type *type, Pair *survivor, unsigned depth, uint64_t *seed,
                           char **expected) {
    Masked *made = arc_alloc(type, sizeof *made);
    memset(made->words, 0x40, sizeof made->words);
    *expected = stpcpy(*expected, type->finalize ? "F" : "");
    for (size_t i = 0; i < type->field_count; i++) {
        void **slot = (void **)((char *)made + type->fields[i].offset);
        uint64_t choice = next_random(seed) >> 40;
        void *child = NULL;
        if (choice % 3 && depth > 0)
            child = fill_masked(type, survivor, depth - 1, seed, expected);
        else if (choice % 4 == 0)
            child = acting(*(*expected)++ = (char)('a' + i), require_top_is_dying, NULL);
        else if (choice % 4 == 1)
            child = arc_retain(survivor);
        else if (choice % 8 == 2)
            child = arc_new(Bytes);
        *slot = NULL;
        arc_store_at_move(made, slot, child);
    }
    *expected = stpcpy(*expected, type->clear ? "C" : "");
    return made;
}

/* The fast path has code of its own for many of these. */
START_TEST(every_mask_dies_alike_with_hooks_an_owner_or_a_shared_count)
{
    ARC_AUTO Pair *survivor = pair(NULL, NULL);
    uint64_t seed = 1;
    for (unsigned choice = 0; choice < 16 << MASKED_WORDS; choice++) {
        arc_field fields[MASKED_WORDS];
        ARC_AUTO Pair *owner = pair(NULL, NULL);
        ARC_AUTO Pair *own_survivor = choice & 8 ? pair(NULL, NULL) : arc_retain(survivor);
        arc_type type = {"Masked",
                         sizeof(Masked),
                         .fields = fields,
                         .flags = choice & 8 ? ARC_TYPE_SHARED : 0,
                         .owner = choice & 4 ? owner : NULL,
                         .finalize = choice & 2 ? note_finalize : NULL,
                         .clear = choice & 1 ? note_clear : NULL};
        for (size_t i = 0; i < MASKED_WORDS; i++)
            if (choice >> 4 >> i & 1)
                fields[type.field_count++] =
                    (arc_field){"word", ARC_FIELD_STRONG, .offset = offsetof(Masked, words[i])};
        arc_type_prepare(&type);
        size_t count = arc_count(own_survivor);
        char expected[sizeof journal];
        char *end = expected;
        top = fill_masked(&type, own_survivor, type.field_count > 3 ? 2 : 3, &seed, &end);
        arc_release(top);
        journal[journal_length] = '\0';
        journal_length = 0;
        require(strcmp(journal, expected) == 0);
        require(arc_count(own_survivor) == count && arc_count(owner) == 1);
    }
}
END_TEST

SUITE("death", every_mask_dies_alike_with_hooks_an_owner_or_a_shared_count,
      a_tree_dies_depth_first_with_each_finalizer_before_its_fields,
      an_object_with_two_owners_dies_at_the_later_edge,
      a_child_that_is_held_elsewhere_loses_one_count_and_lives,
      fields_die_in_table_order_not_address_order, a_strong_field_is_released_at_any_offset,
      immediates_in_fields_are_passed_over,
      an_array_dies_in_index_order_and_only_as_far_as_its_length,
      a_buffer_dies_in_index_order_and_may_be_empty,
      death_goes_observers_finalize_fields_clear_reclaim,
      an_owner_is_reclaimed_only_after_its_last_field_is_gone,
      the_hooks_of_a_half_built_object_see_nulls,
      an_owner_with_no_hooks_is_dying_by_the_time_its_child_is_finalized,
      releasing_a_dying_object_is_a_fault_not_a_second_death)
