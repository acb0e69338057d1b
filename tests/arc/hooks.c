#include "arc/fixtures.h"

static void retain_and_release(Node *self) {
    ARC_AUTO Node *held = arc_retain(self);
    arc_release(pair(arc_retain(self), leaf('b')));
    note(arc_is_unique(self) ? '?' : '.');
}

START_TEST(a_finalizer_may_lend_its_object_and_allocate_and_still_runs_once)
{
    arc_release(acting('a', retain_and_release, NULL));
    ck_assert_journal("ab.");
    arc_release(arc_publish(acting('a', retain_and_release, NULL)));
    ck_assert_journal("ab.");
    arc_release(arc_publish(pair(acting('a', retain_and_release, NULL), NULL)));
    ck_assert_journal("ab.");
}
END_TEST

static void *global;

static void visit_a_global(Node *self) {
    arc_store_at(NULL, &global, self);
    arc_store_at(NULL, &global, NULL);
    arc_store_move(self, right, leaf('c'));
}

START_TEST(a_finalizer_may_publish_its_object_and_fill_its_fields)
{
    Node *node = acting('a', visit_a_global, NULL);
    node->left = leaf('b');
    arc_release(node);
    ck_assert_journal("abc");
}
END_TEST

static void keep_self(Node *self) {
    global = arc_retain(self);
}

static void pin_self(Node *self) {
    arc_make_immortal(self);
}

static void resurrect(void) {
    arc_release(acting(0, keep_self, NULL));
}

static void resurrect_a_shared_child(void) {
    arc_release(arc_publish(pair(acting(0, keep_self, NULL), NULL)));
}

static void resurrect_in_a_drain(void) {
    arc_defer_scope scope = arc_defer_begin();
    resurrect();
    arc_defer_end(scope);
}

static void resurrect_during_reuse(void) {
    (void)arc_release_for_reuse(acting(0, keep_self, NULL));
}

static void resurrect_on_the_stack(void) {
    ARC_LOCAL(Node, node);
    node->on_finalize = keep_self;
}

static void resurrect_for_good(void) {
    arc_release(acting(0, pin_self, NULL));
}

START_TEST(a_reference_that_outlives_the_finalizer_is_a_fault_that_names_the_type)
{
    void (*const ways[])(void) = {resurrect,
                                  resurrect_a_shared_child,
                                  resurrect_in_a_drain,
                                  resurrect_during_reuse,
                                  resurrect_on_the_stack,
                                  resurrect_for_good};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_fault(ways[i], ARC_FAULT_RESURRECTION, "Node");
}
END_TEST

START_TEST(a_release_made_by_a_finalizer_completes_before_it_returns)
{
    Node *node = acting('a', release_context, branch('b', leaf('c'), NULL));
    node->left = leaf('d');
    arc_release(node);
    ck_assert_journal("abc.d");
}
END_TEST

/* A Box that brackets its clear hook's releases, and checks that they invalidate at once. */
typedef Box Bracket;

static void bracket_clear(void *self) {
    arc_weak child = arc_weak_make(((Box *)self)->items[0]);
    note('(');
    box_clear(self);
    note(arc_weak_expired(&child) ? ')' : '?');
}

static ARC_TYPE(Bracket, .traverse = box_traverse, .clear = bracket_clear);

static void *nest(size_t depth, void *innermost) {
    for (; depth > 0; depth--) {
        Bracket *outer = arc_new(Bracket);
        outer->items[0] = innermost;
        innermost = outer;
    }
    return innermost;
}

static void expect_inside_brackets(size_t depth, const char *middle) {
    char expected[sizeof journal] = {0};
    memset(expected, '(', depth);
    memset(stpcpy(expected + depth, middle), ')', depth);
    ck_assert_journal(expected);
}

START_TEST(releases_made_by_clear_complete_at_once)
{
    arc_release(nest(8, branch('a', leaf('b'), NULL)));
    expect_inside_brackets(8, "ab");
}
END_TEST

START_TEST(on_a_short_stack_a_release_invalidates_at_once_and_waits_for_its_hook)
{
    arc_context *before = enter_short_stack();
    arc_release(nest(3, leaf('a')));
    ck_assert_journal("()()()a");
    arc_release(nest(2, acting('a', release_context, box(leaf('b'), NULL))));
    ck_assert_journal("()()a.b");
    arc_context_free(arc_context_switch(before));
    arc_release(nest(1, leaf('a')));
    ck_assert_journal("(a)");
}
END_TEST

START_TEST(deaths_that_wait_keep_the_depth_first_order_of_finalizers)
{
    arc_context *before = enter_short_stack();
    Node *finalizer = acting('d', release_context, branch('e', leaf('f'), NULL));
    finalizer->left = leaf('g');
    arc_release(pair(box(branch('a', box(leaf('b'), leaf('c')), finalizer), leaf('h')), leaf('i')));
    ck_assert_journal("abcd.efghi");
    arc_context_free(arc_context_switch(before));
}
END_TEST

START_TEST(teardown_empties_strong_edges_and_leaves_the_object_alive)
{
    ARC_AUTO Node *watched = leaf('w');
    Node *node = branch('a', leaf('b'), IMMEDIATE(3));
    arc_weak_store(node, parent, watched);
    arc_teardown(node);
    arc_teardown(node);
    ck_assert_journal("b");
    ck_assert(!node->left && node->right == IMMEDIATE(3) && !arc_weak_expired(&node->parent));
    ck_assert(arc_is_unique(node));
    arc_release(node);
    ck_assert_journal("a");
}
END_TEST

START_TEST(teardown_reaches_arrays_buffers_and_hook_edges_and_keeps_lengths)
{
    ARC_AUTO Vector *vector = vector_of("ab");
    ARC_AUTO List *list = append(append(arc_new(List), leaf('c')), IMMEDIATE(1));
    ARC_AUTO Box *hooked = box(leaf('d'), leaf('e'));
    arc_teardown(vector);
    arc_teardown(list);
    arc_teardown(hooked);
    ck_assert_journal("abcde");
    ck_assert(vector->length == 2 && !vector->items[0] && !vector->items[1]);
    ck_assert(list->length == 2 && !list->items[0] && list->items[1] == IMMEDIATE(1));
}
END_TEST

START_TEST(teardown_of_an_object_that_only_its_own_cycle_holds_frees_it_last)
{
    Node *first = branch('a', NULL, leaf('c'));
    first->left = branch('b', first, NULL);
    arc_teardown(first);
    ck_assert_journal("bca");

    Box *loop = box(NULL, leaf('d'));
    loop->items[0] = loop;
    arc_weak observer = arc_weak_make(arc_publish(loop));
    arc_teardown(loop);
    ck_assert_journal("d");
    ck_assert(arc_weak_expired(&observer));
}
END_TEST

static void grow_the_list(Node *self) {
    for (int i = 0; i < 100; i++)
        append(self->context, i == 99 ? leaf('c') : NULL);
}

START_TEST(teardown_follows_a_buffer_that_a_finalizer_moves)
{
    ARC_AUTO List *list = arc_new(List);
    append(append(list, acting('a', grow_the_list, list)), leaf('b'));
    arc_teardown(list);
    ck_assert_journal("abc");
}
END_TEST

static void tear_self_down(Node *self) {
    arc_teardown(self);
    note('.');
}

START_TEST(a_finalizer_may_tear_its_own_object_down)
{
    Node *node = acting('a', tear_self_down, NULL);
    node->right = leaf('b');
    arc_release(node);
    ck_assert_journal("ab.");
}
END_TEST

SUITE("hooks", a_finalizer_may_lend_its_object_and_allocate_and_still_runs_once,
      a_finalizer_may_publish_its_object_and_fill_its_fields,
      a_reference_that_outlives_the_finalizer_is_a_fault_that_names_the_type,
      a_release_made_by_a_finalizer_completes_before_it_returns,
      releases_made_by_clear_complete_at_once,
      on_a_short_stack_a_release_invalidates_at_once_and_waits_for_its_hook,
      deaths_that_wait_keep_the_depth_first_order_of_finalizers,
      teardown_empties_strong_edges_and_leaves_the_object_alive,
      teardown_reaches_arrays_buffers_and_hook_edges_and_keeps_lengths,
      teardown_of_an_object_that_only_its_own_cycle_holds_frees_it_last,
      teardown_follows_a_buffer_that_a_finalizer_moves, a_finalizer_may_tear_its_own_object_down)
