#include "arc/fixtures.h"

typedef struct Base {
    arc_header arc;
    void *field, *hidden;
} Base;

typedef struct Middle {
    Base base;
    void *field;
} Middle;

typedef struct Derived {
    Middle middle;
    void *field, *hidden;
} Derived;

/* The four hooks of one level, which note the three letters given. */
#define HOOKS(T, letters)                                                                          \
    static void T##_traverse(const void *self, arc_visitor *visitor) {                             \
        arc_visit(visitor, ((const T *)self)->hidden, "hidden");                                   \
    }                                                                                              \
    static void T##_finalize(void *self) {                                                         \
        note(arc_is_a(self, &T##_arc_type) ? (letters)[0] : '?');                                  \
    }                                                                                              \
    static void T##_clear(void *self) {                                                            \
        note((letters)[1]);                                                                        \
        arc_release(arc_take(&((T *)self)->hidden));                                               \
    }                                                                                              \
    static void T##_reclaim(void *self) {                                                          \
        note((letters)[2]);                                                                        \
        arc_free(self);                                                                            \
    }                                                                                              \
    ARC_DECLARE(T)

#define USE_HOOKS(T)                                                                               \
    .traverse = T##_traverse, .finalize = T##_finalize, .clear = T##_clear, .reclaim = T##_reclaim

ARC_DECLARE(Base);
ARC_DECLARE(Derived);
HOOKS(Base, "fcr");
HOOKS(Derived, "FCR");
ARC_TYPE(Base, ARC_FIELDS(ARC_STRONG(Base, field)), USE_HOOKS(Base));
static ARC_SUBTYPE(Middle, Base, ARC_FIELDS(ARC_STRONG(Middle, field)));
ARC_SUBTYPE(Derived, Middle, ARC_FIELDS(ARC_STRONG_OF(Derived, field, Node)), USE_HOOKS(Derived));

static Derived *filled(void) {
    Derived *object = arc_new(Derived);
    object->middle.base.field = leaf('1');
    object->middle.field = leaf('2');
    arc_store_move(object, field, class_named('3'));
    object->hidden = leaf('4');
    object->middle.base.hidden = leaf('5');
    return object;
}

START_TEST(the_macros_fill_in_a_plain_descriptor)
{
    ck_assert_str_eq(Derived_arc_type.name, "Derived");
    ck_assert_uint_eq(Derived_arc_type.size, sizeof(Derived));
    ck_assert_ptr_eq(Derived_arc_type.base, &Middle_arc_type);
    ck_assert_uint_eq(Derived_arc_type.field_count, 1);
    const arc_field *field = Derived_arc_type.fields;
    ck_assert_str_eq(field->name, "field");
    ck_assert(field->offset == offsetof(Derived, field) && field->target == &Node_arc_type);
    field = List_arc_type.fields;
    ck_assert(field->kind == ARC_FIELD_STRONG_BUFFER && field->length_size == sizeof(uint32_t));
    ck_assert_uint_eq(field->length_offset, offsetof(List, length));
    ck_assert(Bytes_arc_type.field_count == 0 && !Bytes_arc_type.base);
}
END_TEST

START_TEST(hooks_chain_derived_first_fields_go_base_first_and_reclaim_overrides)
{
    arc_release(filled());
    ck_assert_journal("Ff123C4c5R");
}
END_TEST

START_TEST(a_drain_can_stop_between_the_hooks_of_two_levels)
{
    arc_defer_scope scope = arc_defer_begin();
    arc_release(filled());
    for (size_t before = 0; arc_defer_drain(1); before = journal_length)
        require(journal_length <= before + 1);
    ck_assert_journal("Ff123C4c5R");
    arc_defer_end(scope);
}
END_TEST

START_TEST(a_subtype_with_no_hooks_inherits_them_all)
{
    Middle *object = arc_new(Middle);
    object->field = leaf('2');
    object->base.hidden = leaf('5');
    arc_release(object);
    ck_assert_journal("f2c5r");
}
END_TEST

START_TEST(publication_and_teardown_reach_every_level)
{
    ARC_AUTO Derived *object = arc_publish(filled());
    ck_assert(arc_is_shared(object->middle.base.field) && arc_is_shared(object->middle.field));
    ck_assert(arc_is_shared(object->middle.base.hidden) && arc_is_shared(object->hidden));
    ck_assert(arc_is_shared(object->field));
    arc_teardown(object);
    ck_assert_journal("123C4c5");
}
END_TEST

START_TEST(an_object_is_each_of_its_bases_and_nothing_else)
{
    ARC_AUTO Middle *object = arc_new(Middle);
    ck_assert(arc_is_a(object, &Middle_arc_type) && arc_is_a(object, &Base_arc_type));
    ck_assert(!arc_is_a(object, &Derived_arc_type) && !arc_is_a(object, &Pair_arc_type));
    ck_assert(!arc_is_a(object, NULL));
}
END_TEST

typedef Pair SharedByBirth;
static ARC_SUBTYPE(SharedByBirth, SharedPair);

START_TEST(a_shared_type_and_its_subtypes_are_born_published)
{
    ARC_AUTO Pair *direct = arc_new(SharedPair);
    ARC_AUTO Pair *inherited = arc_new(SharedByBirth);
    ck_assert(arc_is_shared(direct) && arc_is_shared(inherited));
    arc_store_move(inherited, first, leaf('a'));
    ck_assert(arc_is_shared(inherited->first));
}
END_TEST

static void reclaim_instance(void *self) {
    note(arc_type_of(self)->name[0]);
    arc_free(self);
}

START_TEST(instances_keep_their_types_owner_alive_until_after_reclaim)
{
    Class *owner = class_named('c');
    owner->instances.reclaim = reclaim_instance;
    Pair *first = instance_of(owner);
    Pair *last = instance_of(owner);
    last->first = leaf('a');
    ck_assert_uint_eq(arc_count(owner), 3);
    arc_release(owner);
    arc_teardown(first);
    arc_release(pair(pair(first, last), leaf('z')));
    ck_assert_journal("IaIcz");
}
END_TEST

START_TEST(a_subtype_inherits_the_owner_unless_it_has_its_own)
{
    ARC_AUTO Class *base = class_named('b');
    ARC_AUTO Class *own = class_named('o');
    own->instances = (arc_type){"Own", sizeof(Pair), &base->instances, .owner = own};
    const arc_type heir = {"Heir", sizeof(Pair), .base = &base->instances};
    Pair *both = pair(instance_of(own), arc_alloc(&heir, sizeof(Pair)));
    ck_assert(arc_count(base) == 2 && arc_count(own) == 2);
    arc_release(both);
    ck_assert(arc_count(base) == 1 && arc_count(own) == 1);
}
END_TEST

START_TEST(publishing_an_instance_or_bearing_a_shared_one_publishes_the_owner)
{
    ARC_AUTO Class *ordinary = class_named(0);
    ARC_AUTO Pair *instance = instance_of(ordinary);
    ck_assert(!arc_is_shared(ordinary));
    arc_publish(instance);
    ck_assert(arc_is_shared(ordinary));

    ARC_AUTO Class *sharing = class_named(0);
    sharing->instances.flags = ARC_TYPE_SHARED;
    arc_release(instance_of(sharing));
    ck_assert(arc_is_shared(sharing));
}
END_TEST

static arc_type built;

static void make_one(void) {
    arc_release(arc_alloc(&built, built.size));
}

START_TEST(a_type_may_have_the_most_fields_and_no_more)
{
    static arc_field fields[ARC_MAX_FIELDS + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = (arc_field){"slot", ARC_FIELD_STRONG,
                                .offset = sizeof(arc_header) + sizeof(void *) * i};
    built = (arc_type){"Widest", 24 + sizeof(void *) * ARC_MAX_FIELDS, NULL, fields,
                       .field_count = ARC_MAX_FIELDS};
    void **object = arc_alloc(&built, built.size);
    for (size_t i = 0; i < ARC_MAX_FIELDS; i++)
        object[sizeof(arc_header) / sizeof(void *) + i] = leaf(i == ARC_MAX_FIELDS - 1 ? 'z' : 0);
    arc_release(object);
    ck_assert_journal("z");
    ck_assert_uint_eq(finalized, ARC_MAX_FIELDS);
    built.field_count++;
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "Widest");
}
END_TEST

static void count_a_level(void *self) {
    (void)self;
    bump(&finalized);
}

START_TEST(a_type_may_have_the_most_levels_and_no_more)
{
    static arc_type levels[ARC_MAX_TYPE_DEPTH];
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        levels[i] = (arc_type){"Level", 16, i ? &levels[i - 1] : NULL, .finalize = count_a_level};
    built = levels[ARC_MAX_TYPE_DEPTH - 1];
    arc_defer_scope scope = arc_defer_begin();
    make_one();
    for (size_t step = 1; step <= ARC_MAX_TYPE_DEPTH; step++)
        require(arc_defer_drain(1) && finalized == step);
    arc_defer_end(scope);
    ck_assert_uint_eq(finalized, ARC_MAX_TYPE_DEPTH);
    built.base = &levels[ARC_MAX_TYPE_DEPTH - 1];
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "Level");
    built.base = &built;
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "Level");
}
END_TEST

START_TEST(a_type_smaller_than_the_header_is_a_fault_even_with_no_name)
{
    built = (arc_type){.size = 8};
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "(unnamed)");
}
END_TEST

START_TEST(a_malformed_field_table_is_a_fault_in_debug)
{
    if (!arc_diag_enabled())
        return;
    const arc_field bad[] = {
        {"no kind", 0, 0, 16, 0, NULL},
        {"unknown kind", 99, 0, 16, 0, NULL},
        {"in the header", ARC_FIELD_STRONG, 0, 8, 0, NULL},
        {"misaligned", ARC_FIELD_STRONG, 0, 16 + sizeof(void *) / 2, 0, NULL},
        {"past the end", ARC_FIELD_STRONG, 0, 32, 0, NULL},
        {"odd length", ARC_FIELD_STRONG_BUFFER, 3, 16, 24, NULL},
        {"length past the end", ARC_FIELD_STRONG_BUFFER, 8, 16, 32, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        built = (arc_type){bad[i].name, 32, .fields = &bad[i], .field_count = 1};
        expect_fault(make_one, ARC_FAULT_BAD_TYPE, bad[i].name);
    }
    built = (arc_type){"Tableless", 32, .field_count = 1};
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "Tableless");
    built = (arc_type){"Shrunken", 16, .base = &Pair_arc_type};
    expect_fault(make_one, ARC_FAULT_BAD_TYPE, "Shrunken");
}
END_TEST

SUITE("type", the_macros_fill_in_a_plain_descriptor,
      hooks_chain_derived_first_fields_go_base_first_and_reclaim_overrides,
      a_drain_can_stop_between_the_hooks_of_two_levels, a_subtype_with_no_hooks_inherits_them_all,
      publication_and_teardown_reach_every_level, an_object_is_each_of_its_bases_and_nothing_else,
      a_shared_type_and_its_subtypes_are_born_published,
      instances_keep_their_types_owner_alive_until_after_reclaim,
      a_subtype_inherits_the_owner_unless_it_has_its_own,
      publishing_an_instance_or_bearing_a_shared_one_publishes_the_owner,
      a_type_may_have_the_most_fields_and_no_more, a_type_may_have_the_most_levels_and_no_more,
      a_type_smaller_than_the_header_is_a_fault_even_with_no_name,
      a_malformed_field_table_is_a_fault_in_debug)
