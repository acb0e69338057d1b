/* Runs with history=Other,Node. */
#include "things.h"

static KEEP_FRAME void balanced(Node *node) {
    (void)arc_retain(node);
    arc_release(node);
}

static KEEP_FRAME Node *forgetful(Node *node) {
    return arc_retain(node);
}

static const char *unbalanced_in(const char *text) {
    ck_assert_contains(text, "left unbalanced:\n");
    return strstr(text, "left unbalanced:\n");
}

START_TEST(only_the_retain_that_has_no_release_is_left)
{
    Node *node = arc_new(Node);
    for (int i = 0; i < 100; i++)
        balanced(node);
    ARC_AUTO Node *extra = forgetful(node);
    arc_release(node);
    const char *left = unbalanced_in(report());
    ck_assert_contains(left, "+1 retained in forgetful, " AT_LINE("history.c:"));
    ck_assert_uint_eq(occurrences(left, " +") + occurrences(left, " -"), 1);
}

START_TEST(the_birth_is_left_if_it_is_the_one_without_a_release)
{
    ARC_AUTO Node *node = arc_new(Node);
    balanced(node);
    const char *left = unbalanced_in(report());
    ck_assert_contains(left, "+1 made in ");
    ck_assert_lacks(left, "retained");
}

START_TEST(stores_pair_off_with_fields_present_and_past)
{
    ARC_AUTO List *owner = arc_new(List);
    Node *node = arc_new(Node);
    Node *passing = arc_new(Node);
    arc_store(passing, left, node);
    arc_release(passing);
    ARC_AUTO Node *extra = forgetful(node);
    list_add_move(owner, node);
    const char *left = unbalanced_in(report());
    ck_assert_contains(left, "+1 retained in forgetful");
    ck_assert_uint_eq(occurrences(left, " +"), 1);
}

START_TEST(the_dead_assertion_shows_the_history_without_its_own_reference)
{
    Node *node = arc_new(Node);
    ARC_AUTO Node *extra = forgetful(node);
    arc_release(node);
    capture_stderr();
    (void)arc_diag_expect_dead(arc_weak_make(extra));
    const char *left = unbalanced_in(captured_stderr());
    ck_assert_contains(left, "+1 retained in forgetful");
    ck_assert_uint_eq(occurrences(left, " +"), 1);
}

#define TEN(statement)                                                                             \
    statement statement statement statement statement statement statement statement statement      \
        statement

START_TEST(sites_past_the_limit_share_an_entry_and_the_sum_stays_exact)
{
    Node *node = arc_new(Node);
    TEN(TEN((void)(arc_retain)(node);))
    const char *text = report_since(0, ARC_FORMAT_JSON);
    ck_assert_contains(text, "\"outside_references\": 101");
    ck_assert_contains(text, "\"change\": 36, \"unbalanced\": 36, \"at\": []");
    ck_assert_uint_eq(occurrences(text, "\"event\""), 1 + 64 + 1);
    for (int i = 0; i < 101; i++)
        arc_release(node);
}

START_TEST(another_type_has_no_history_but_is_told_how_to_get_one)
{
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    const char *text = report();
    ck_assert_lacks(text, "unbalanced");
    ck_assert_contains(text, "history=Leaf\n");
}

static KEEP_FRAME void take_for_reading(Node *node) {
    (void)arc_retain(node);
}

static volatile int writers; /* keeps the compiler from folding the two functions into one */

static KEEP_FRAME void take_for_writing(Node *node) {
    writers++;
    (void)arc_retain(node);
}

static void give_back(Node *node) {
    arc_release(node);
}

START_TEST(a_guess_is_called_one_and_shows_the_other_candidates)
{
    Node *node = arc_new(Node);
    balanced(node);
    take_for_reading(node);
    take_for_writing(node);
    give_back(node);
    arc_release(node);
    const char *left = unbalanced_in(report());
    ck_assert_contains(left, "that pairing is a guess; the other candidates are:");
    ck_assert_contains(left, "retained in take_for_reading");
    ck_assert_contains(left, "retained in take_for_writing");
    ck_assert_lacks(left, "retained in balanced");
    const char *json = report_since(0, ARC_FORMAT_JSON);
    ck_assert_uint_eq(occurrences(json, "\"guessed\": true"), 1);
    ck_assert_contains(json, "\"candidate\": true");
    arc_release(node);
}

START_TEST(pairs_within_a_function_are_no_guess)
{
    Node *node = arc_new(Node);
    balanced(node);
    ARC_AUTO Node *extra = forgetful(node);
    arc_release(node);
    ck_assert_lacks(unbalanced_in(report()), "guess;");
}

SUITE("history", only_the_retain_that_has_no_release_is_left,
      the_birth_is_left_if_it_is_the_one_without_a_release,
      stores_pair_off_with_fields_present_and_past,
      the_dead_assertion_shows_the_history_without_its_own_reference,
      sites_past_the_limit_share_an_entry_and_the_sum_stays_exact,
      another_type_has_no_history_but_is_told_how_to_get_one,
      a_guess_is_called_one_and_shows_the_other_candidates, pairs_within_a_function_are_no_guess)
