/* The macros, and the exported functions that stand behind them. */
#include "arc/fixtures.h"

static unsigned evaluations;

static void evaluated(void) {
    evaluations++;
}

#define COUNTED(value) (evaluated(), value)

#define ck_assert_evaluates(times, expression)                                                     \
    do {                                                                                           \
        evaluations = 0;                                                                           \
        (void)(expression);                                                                        \
        ck_assert_uint_eq(evaluations, times);                                                     \
    } while (0)

START_TEST(the_counting_macros_evaluate_each_argument_once)
{
    Pair *object = arc_new(Pair);
    ck_assert_evaluates(1, arc_retain(COUNTED(object)));
    ck_assert_evaluates(1, arc_retain_tagged(COUNTED(object)));
    ck_assert_evaluates(1, arc_release(COUNTED(object)));
    ck_assert_evaluates(1, arc_release_tagged(COUNTED(object)));
    ck_assert_evaluates(1, arc_type_of(COUNTED(object)));
    ck_assert_evaluates(1, arc_is_unique(COUNTED(object)));
    ck_assert_evaluates(1, arc_publish(COUNTED(object)));
    ck_assert_evaluates(1, arc_make_immortal(COUNTED(object)));
    ck_assert_evaluates(1, arc_take(COUNTED(&object)));
}
END_TEST

START_TEST(the_storing_macros_evaluate_each_argument_once)
{
    for (int shared = 0; shared < 2; shared++) {
        ARC_AUTO Box *owner = shared ? arc_publish(box(NULL, NULL)) : box(NULL, NULL);
        ARC_AUTO Node *value = leaf(0);
        ck_assert_evaluates(3, arc_store(COUNTED(owner), items[COUNTED(0)], COUNTED(value)));
        ck_assert_evaluates(2, arc_store_move(COUNTED(owner), items[1], COUNTED(leaf(0))));
        void **slot = owner->items;
        ck_assert_evaluates(3, arc_store_at(COUNTED(owner), COUNTED(slot), COUNTED(value)));
        ck_assert_evaluates(3, arc_store_at_move(COUNTED(owner), COUNTED(slot), COUNTED(leaf(0))));
        arc_weak *weak = &owner->watched;
        ck_assert_evaluates(1, arc_weak_make(COUNTED(value)));
        ck_assert_evaluates(2, arc_weak_store(COUNTED(owner), watched, COUNTED(value)));
        ck_assert_evaluates(3, arc_weak_store_at(COUNTED(owner), COUNTED(weak), COUNTED(value)));
        ck_assert_evaluates(2, arc_unowned_store(COUNTED(owner), relied_on, COUNTED(value)));
        ck_assert_evaluates(1, arc_release(arc_weak_load(COUNTED(weak))));
        ck_assert_evaluates(1, arc_release(arc_unowned_load(COUNTED(&owner->relied_on))));
    }
}
END_TEST

START_TEST(the_making_macros_evaluate_each_argument_once)
{
    Vector *vector = NULL;
    arc_reuse token = {0};
    ck_assert_evaluates(1, arc_release(arc_try_new_flex(Vector, items, COUNTED(2))));
    ck_assert_evaluates(1, vector = arc_new_flex(Vector, items, COUNTED(2)));
    ck_assert_evaluates(2, vector = arc_resize_move(COUNTED(vector), items, COUNTED(9)));
    ck_assert_evaluates(1, token = arc_release_for_reuse(COUNTED(vector)));
    ck_assert_evaluates(1, arc_release(arc_new_reusing(Pair, COUNTED(token))));
    arc_region *region = arc_region_begin(0);
    ck_assert_evaluates(1, arc_release(arc_region_new(COUNTED(region), Pair)));
    arc_region_end(region);
}
END_TEST

#define HAS_TYPE(expression, T) __builtin_types_compatible_p(__typeof__(expression), T)

START_TEST(the_macros_keep_the_pointers_type_even_an_opaque_one)
{
    struct opaque *hidden = (struct opaque *)leaf('a');
    const struct opaque *constant = hidden;
    ck_assert(HAS_TYPE(arc_retain(hidden), struct opaque *));
    ck_assert(HAS_TYPE(arc_retain(constant), const struct opaque *));
    ck_assert(HAS_TYPE(arc_retain_tagged((uintptr_t)1), uintptr_t));
    ck_assert(HAS_TYPE(arc_publish(constant), const struct opaque *));
    ck_assert(HAS_TYPE(arc_make_immortal(hidden), struct opaque *));
    ck_assert(HAS_TYPE(arc_take(&hidden), struct opaque *));
    {
        ARC_AUTO struct opaque *slot = NULL;
        arc_store_at(NULL, &slot, hidden);
        arc_release(constant);
    }
    ck_assert_journal("a");
}
END_TEST

START_TEST(the_exported_functions_count_and_store_as_the_macros_do)
{
    Node *owner = arc_try_alloc(&Node_arc_type, sizeof(Node));
    Node *value = leaf('a');
    ck_assert_ptr_eq((arc_type_of)(owner), &Node_arc_type);
    ck_assert_ptr_eq((arc_retain_tagged)(IMMEDIATE(1)), IMMEDIATE(1));
    (arc_release_tagged)(IMMEDIATE(1));
    (arc_store_at)(owner, &owner->left, value);
    (arc_store_at_move)(owner, &owner->right, (arc_retain_tagged)(value));
    ck_assert(arc_count(value) == 3 && !arc_is_shared(value));
    ck_assert((arc_is_unique)(owner) && !(arc_is_unique)(value));
    (arc_release_tagged)((arc_take)(&owner->left));
    ck_assert(arc_count(value) == 2 && !owner->left);
    ck_assert_ptr_eq((arc_publish)(owner), owner);
    ck_assert(arc_is_shared(value));
    (arc_release)(owner);
    (arc_release)(value);
    ck_assert_journal("a");
    ck_assert_uint_eq(arc_count((arc_make_immortal)(leaf(0))), SIZE_MAX);
}
END_TEST

START_TEST(the_exported_functions_observe_as_the_macros_do)
{
    ARC_AUTO Box *owner = box(NULL, NULL);
    Node *target = leaf('a');
    (arc_weak_store_at)(owner, &owner->watched, target);
    arc_unowned_store_at(owner, &owner->relied_on, target);
    ck_assert(arc_weak_equal(owner->watched, (arc_weak_make)(target)) && !arc_is_shared(target));
    ARC_AUTO Pair *loads =
        pair((arc_weak_load)(&owner->watched), (arc_unowned_load)(&owner->relied_on));
    ck_assert(loads->first == target && loads->second == target && arc_count(target) == 3);
    arc_release(target);
}
END_TEST

START_TEST(the_exported_functions_make_each_tier_as_the_macros_do)
{
    Node frame;
    Node *local = arc_local_begin(&frame, &Node_arc_type);
    local->name = 'a';
    arc_region *region = arc_region_begin(0);
    Pair *inside = arc_region_alloc(region, &Pair_arc_type);
    inside->first = arc_retain(local);
    arc_release(inside);
    arc_region_end(region);
    arc_local_end(local);
    ck_assert_journal("a");

    Vector *old = arc_resize_flex_move(vector_of("bc"), offsetof(Vector, items), sizeof(void *), 1);
    arc_reuse token = (arc_release_for_reuse)(old);
    ck_assert_ptr_eq(token.storage, old);
    arc_release(arc_alloc_reusing(&Vector_arc_type, sizeof(Vector), token));
    ck_assert_journal("cb");
}
END_TEST

START_TEST(the_library_and_the_headers_agree_on_the_version)
{
    char spelled[32];
    snprintf(spelled, sizeof spelled, "%d.%d.%d", ARC_VERSION_MAJOR, ARC_VERSION_MINOR,
             ARC_VERSION_PATCH);
    ck_assert_str_eq(arc_version(), spelled);
}
END_TEST

SUITE("macros", the_counting_macros_evaluate_each_argument_once,
      the_storing_macros_evaluate_each_argument_once, the_making_macros_evaluate_each_argument_once,
      the_macros_keep_the_pointers_type_even_an_opaque_one,
      the_exported_functions_count_and_store_as_the_macros_do,
      the_exported_functions_observe_as_the_macros_do,
      the_exported_functions_make_each_tier_as_the_macros_do,
      the_library_and_the_headers_agree_on_the_version)
