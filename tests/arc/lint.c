#include "arc/fixtures.h"

static char printed[4096];

static size_t lint(const arc_type *const *types, size_t count) {
    printed[0] = '\0';
    FILE *out = fmemopen(printed, sizeof printed, "w");
    size_t found = arc_type_lint(types, count, out);
    fclose(out);
    ck_assert_uint_eq(arc_type_lint(types, count, NULL), found);
    return found;
}

#define LINT(...)                                                                                  \
    lint((const arc_type *[]){__VA_ARGS__}, COUNT_OF(((const arc_type *[]){__VA_ARGS__})))

typedef struct Links {
    arc_header arc;
    void *next, *back;
    arc_weak weak;
    arc_unowned unowned;
    arc_atomic atomic;
} Links;

typedef Links Window, Toolbar, Button, Shape, Group, Canvas, Tolerant, TolerantHeir, Observer;

ARC_DECLARE(Window);
static ARC_TYPE(Button, ARC_FIELDS(ARC_STRONG_OF(Links, back, Window)));
static ARC_TYPE(Toolbar, ARC_FIELDS(ARC_STRONG_OF(Links, next, Button)));
ARC_TYPE(Window,
         ARC_FIELDS(ARC_STRONG_OF(Links, back, Bytes), ARC_STRONG_OF(Links, next, Toolbar)));

static ARC_TYPE(Shape);
static ARC_TYPE(Canvas, ARC_FIELDS(ARC_STRONG_OF(Links, next, Shape)));
static ARC_SUBTYPE(Group, Shape, ARC_FIELDS(ARC_STRONG_OF(Links, back, Canvas)));

static ARC_TYPE(Tolerant, ARC_FIELDS(ARC_STRONG(Links, next)), .flags = ARC_TYPE_ALLOW_CYCLE);
static ARC_SUBTYPE(TolerantHeir, Tolerant);

ARC_DECLARE(Observer);
ARC_TYPE(Observer, ARC_FIELDS(ARC_WEAK(Links, weak), ARC_UNOWNED(Links, unowned)));

START_TEST(types_with_no_way_back_print_nothing)
{
    ck_assert_uint_eq(LINT(&Bytes_arc_type, &Canvas_arc_type, &Observer_arc_type, NULL), 0);
    ck_assert_str_eq(printed, "");
    ck_assert_uint_eq(lint(NULL, 0), 0);
}
END_TEST

START_TEST(a_typed_cycle_is_printed_as_a_path_even_through_types_not_given)
{
    ck_assert_uint_eq(LINT(&Window_arc_type, &Window_arc_type), 1);
    ck_assert_contains(printed, "Window.next -> Toolbar.next -> Button.back -> Window\n");
    ck_assert_uint_eq(LINT(&Button_arc_type, &Toolbar_arc_type, &Window_arc_type), 3);
}
END_TEST

START_TEST(a_type_that_only_points_into_a_typed_cycle_is_not_on_it)
{
    const arc_field field = ARC_STRONG_OF(Links, next, Window);
    const arc_type application = {"Application", sizeof(Links), NULL, &field, .field_count = 1};
    ck_assert_uint_eq(LINT(&application), 0);
}
END_TEST

START_TEST(untyped_fields_arrays_buffers_atomics_and_hooks_may_lead_anywhere)
{
    const arc_field field = ARC_ATOMIC(Links, atomic);
    const arc_type cell = {"Cell", sizeof(Links), NULL, &field, .field_count = 1};
    ck_assert_uint_eq(LINT(&Pair_arc_type, &Vector_arc_type, &List_arc_type, &Box_arc_type, &cell,
                           &Bytes_arc_type),
                      5);
    ck_assert_contains(printed, "Pair.first -> Pair\n");
    ck_assert_contains(printed, "Vector.items -> Vector\n");
    ck_assert_contains(printed, "List.items -> List\n");
    ck_assert_contains(printed, "Box.(traverse) -> Box\n");
    ck_assert_contains(printed, "Cell.atomic -> Cell\n");
}
END_TEST

START_TEST(a_typed_field_may_hold_a_subtype_and_a_subtype_has_its_bases_edges)
{
    ck_assert_uint_eq(LINT(&Canvas_arc_type, &Shape_arc_type, &Group_arc_type), 2);
    ck_assert_contains(printed, "Canvas.next -> Group.back -> Canvas\n");
    ck_assert_uint_eq(LINT(&Class_arc_type), 1);
    ck_assert_uint_eq(LINT(&(arc_type){"Crate", sizeof(Box), .base = &Box_arc_type}), 1);
}
END_TEST

START_TEST(the_edge_to_a_types_owner_counts)
{
    ARC_AUTO Class *owner = class_named(0);
    owner->instances.field_count = 0;
    ck_assert_uint_eq(LINT(&owner->instances), 1);
    ck_assert_contains(printed, "Instance.(owner) -> Class.left -> Instance\n");
}
END_TEST

START_TEST(the_flag_excuses_a_type_and_its_subtypes_but_not_the_others_on_the_cycle)
{
    const arc_field field = ARC_STRONG_OF(Links, next, Tolerant);
    const arc_type strict = {"Strict", sizeof(Links), NULL, &field, .field_count = 1};
    ck_assert_uint_eq(LINT(&Tolerant_arc_type, &TolerantHeir_arc_type, &strict), 1);
    ck_assert_contains(printed, "Strict.next -> Tolerant.next -> Strict\n");
}
END_TEST

START_TEST(the_flag_hides_no_leak)
{
    Tolerant *loop = arc_new(Tolerant);
    loop->next = loop;
    ck_assert_int_eq(arc_diag_check(NULL, NULL),
                     arc_diag_enabled() ? ARC_DIAG_LEAKS : ARC_DIAG_UNAVAILABLE);
    arc_teardown(loop);
}
END_TEST

START_TEST(a_long_ring_of_types_is_found_and_the_same_chain_is_not)
{
    static arc_type types[300];
    static arc_field fields[COUNT_OF(types)];
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        fields[i] =
            (arc_field){NULL, ARC_FIELD_STRONG, 0, 16, 0, &types[(i + 1) % COUNT_OF(types)]};
        types[i] = (arc_type){"T", sizeof(Links), NULL, &fields[i], .field_count = 1};
    }
    const arc_type *first = types;
    ck_assert_uint_eq(arc_type_lint(&first, 1, NULL), 1);
    types[COUNT_OF(types) - 1].field_count = 0;
    ck_assert_uint_eq(arc_type_lint(&first, 1, NULL), 0);
}
END_TEST

SUITE("lint", types_with_no_way_back_print_nothing,
      a_typed_cycle_is_printed_as_a_path_even_through_types_not_given,
      a_type_that_only_points_into_a_typed_cycle_is_not_on_it,
      untyped_fields_arrays_buffers_atomics_and_hooks_may_lead_anywhere,
      a_typed_field_may_hold_a_subtype_and_a_subtype_has_its_bases_edges,
      the_edge_to_a_types_owner_counts,
      the_flag_excuses_a_type_and_its_subtypes_but_not_the_others_on_the_cycle,
      the_flag_hides_no_leak, a_long_ring_of_types_is_found_and_the_same_chain_is_not)
