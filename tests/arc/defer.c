#include "arc/fixtures.h"

#include <sys/wait.h>
#include <unistd.h>

START_TEST(inside_a_scope_observers_expire_at_once_and_the_rest_waits)
{
    for (int shared = 0; shared < 2; shared++) {
        Node *node = branch('a', leaf('b'), NULL);
        arc_weak observer = arc_weak_make(shared ? arc_publish(node) : node);
        arc_weak of_child = arc_weak_make(node->left);
        arc_defer_scope scope = arc_defer_begin();
        arc_release(node);
        arc_release(pair(NULL, NULL));
        arc_release(leaf('c'));
        ck_assert(!arc_weak_load(&observer) && !arc_weak_expired(&of_child));
        ck_assert(arc_defer_drain(0));
        ck_assert_journal("");
        arc_defer_end(scope);
        ck_assert_journal("abc");
        ck_assert(!arc_defer_drain(1));
    }
    arc_release(leaf('d'));
    ck_assert_journal("d");
}
END_TEST

START_TEST(only_the_outermost_end_drains_and_it_ends_the_scopes_inside_it)
{
    arc_defer_scope outer = arc_defer_begin();
    arc_defer_scope inner = arc_defer_begin();
    arc_release(leaf('a'));
    arc_defer_end(inner);
    arc_release(leaf('b'));
    (void)arc_defer_begin();
    ck_assert_journal("");
    arc_defer_end(outer);
    ck_assert_journal("ab");
    arc_release(leaf('c'));
    ck_assert_journal("c");
}
END_TEST

static void end_twice(void) {
    arc_defer_scope scope = arc_defer_begin();
    arc_defer_end(scope);
    arc_defer_end(scope);
}

START_TEST(ending_a_scope_twice_is_a_fault)
{ expect_fault(end_twice, ARC_FAULT_BAD_ARGUMENT, "already ended"); }
END_TEST

static void release_quietly(Node *self) {
    arc_release(self->context);
}

static void *every_kind_of_graph(void) {
    Class *owner = class_named('k');
    Pair *instance = instance_of(owner);
    instance->second = leaf('j');
    arc_release(owner);
    Node *with_hook = acting('e', release_quietly, box(leaf('f'), vector_of("gh")));
    with_hook->left = leaf('i');
    List *list = append(append(append(arc_new(List), NULL), vector_of("bcd")), with_hook);
    return branch('a', list, pair(box(instance, leaf('l')), leaf('m')));
}

START_TEST(a_graph_dies_in_the_undeferred_order_whatever_the_budget)
{
    arc_release(every_kind_of_graph());
    ck_assert_journal("abcdefghijklm");
    for (size_t budget = 1; budget < 80; budget++) {
        arc_defer_scope scope = arc_defer_begin();
        arc_release(every_kind_of_graph());
        arc_release(leaf('z'));
        for (size_t before = 0; arc_defer_drain(budget); before = journal_length)
            require(journal_length - before <= budget);
        ck_assert_journal("abcdefghijklmz");
        arc_defer_end(scope);
    }
}
END_TEST

START_TEST(a_drain_releases_at_most_its_budget_of_a_long_array)
{
    size_t length = scaled(10000000) + 2000;
    ARC_AUTO Node *element = leaf(0);
    Vector *vector = arc_new_flex(Vector, items, length);
    while (vector->length < length)
        vector->items[vector->length++] = arc_retain(element);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(vector);
    for (size_t left = length; left > 1000; left -= 1000)
        require(arc_defer_drain(1000) && arc_count(element) == 1 + left - 1000);
    arc_defer_end(scope);
    ck_assert_uint_eq(arc_count(element), 1);
}
END_TEST

START_TEST(a_drain_goes_over_an_array_of_dying_elements_only_once)
{
    ARC_AUTO List *list = arc_new(List);
    while (list->length < 1000)
        append(list, leaf(0));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(arc_take(&list));
    /* For each: the element, the finalizer, two fields and the storage. Then the list's storage. */
    ck_assert(!arc_defer_drain(5 * 1000 + 1));
    ck_assert_uint_eq(finalized, 1000);
    arc_defer_end(scope);
}
END_TEST

START_TEST(empty_elements_count_against_the_budget_too)
{
    Vector *vector = arc_new_flex(Vector, items, 1001);
    vector->length = 1001;
    vector->items[1000] = leaf('a');
    arc_defer_scope scope = arc_defer_begin();
    arc_release(vector);
    ck_assert(arc_defer_drain(1000));
    ck_assert_journal("");
    ck_assert(!arc_defer_drain(10));
    ck_assert_journal("a");
    arc_defer_end(scope);
}
END_TEST

START_TEST(what_a_hook_releases_waits_for_a_later_step)
{
    arc_defer_scope scope = arc_defer_begin();
    arc_release(acting('a', release_context, leaf('b')));
    ck_assert(arc_defer_drain(1));
    ck_assert_journal("a.");
    ck_assert(arc_defer_drain(1));
    ck_assert_journal("b");
    arc_defer_end(scope);
}
END_TEST

START_TEST(a_child_may_be_saved_from_a_graph_that_is_half_drained)
{
    Node *child = leaf('c');
    arc_weak observer = arc_weak_make(child);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(branch('a', leaf('b'), child));
    while (journal_length < 2)
        arc_defer_drain(1);
    Node *saved = arc_weak_load(&observer);
    arc_defer_end(scope);
    ck_assert_journal("ab");
    arc_release(saved);
    ck_assert_journal("c");
}
END_TEST

static void drain_from_a_hook(Node *self) {
    arc_release(self->context);
    note(arc_defer_drain(SIZE_MAX) ? '?' : '.');
}

START_TEST(a_drain_called_by_a_hook_covers_only_what_that_hook_released)
{
    arc_defer_scope scope = arc_defer_begin();
    arc_release(acting('a', drain_from_a_hook, leaf('b')));
    arc_release(leaf('c'));
    arc_defer_end(scope);
    ck_assert_journal("ab.c");
}
END_TEST

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_the_table_lock(Node *self) {
    (void)self;
    bool taken = pthread_mutex_trylock(&table_lock) == 0;
    note(taken ? '.' : '?');
    if (taken)
        pthread_mutex_unlock(&table_lock);
}

START_TEST(a_weak_load_that_ends_as_last_owner_under_a_mutex_finalizes_after_the_unlock)
{
    Node *entry = arc_publish(acting('a', take_the_table_lock, NULL));
    arc_weak slot = arc_weak_make(entry);
    arc_defer_scope scope = arc_defer_begin();
    pthread_mutex_lock(&table_lock);
    Node *loaded = arc_weak_load(&slot);
    run_threads(1, release_on_thread, entry);
    arc_release(loaded);
    pthread_mutex_unlock(&table_lock);
    arc_defer_end(scope);
    ck_assert_journal("a.");
}
END_TEST

START_TEST(a_scope_defers_only_its_own_threads_releases)
{
    arc_defer_scope scope = arc_defer_begin();
    run_threads(1, release_on_thread, arc_publish(leaf('a')));
    ck_assert_journal("a");
    arc_defer_end(scope);
}
END_TEST

enum {
    BROOD = 3000
};

/* The context says whether it leaves its own scope open. */
static void defer_thousands_more(Node *self) {
    arc_defer_scope own = arc_defer_begin();
    for (int i = 0; i < BROOD; i++)
        arc_release(acting(0, release_quietly, leaf(0)));
    if (!self->context)
        arc_defer_end(own);
}

START_TEST(work_that_a_deferred_finalizer_adds_is_gone_when_the_drain_ends)
{
    arc_defer_scope scope = arc_defer_begin();
    arc_release(acting(0, defer_thousands_more, NULL));
    while (arc_defer_drain(100))
        ;
    ck_assert_uint_eq(finalized, 1 + 2 * BROOD);
    arc_release(acting(0, defer_thousands_more, &scope));
    arc_defer_end(scope);
    ck_assert_uint_eq(finalized, 2 + 4 * BROOD);
    arc_release(leaf('a'));
    ck_assert_journal("a");
}
END_TEST

static void *leave_inside_a_scope(void *by_exit) {
    (void)arc_defer_begin();
    (void)arc_defer_begin();
    arc_release(branch(0, leaf(0), acting(0, defer_thousands_more, by_exit)));
    require(arc_defer_drain(3));
    if (by_exit)
        pthread_exit(NULL);
    return NULL;
}

START_TEST(a_thread_that_ends_inside_a_scope_drains_everything)
{
    run_threads(1, leave_inside_a_scope, NULL);
    ck_assert_uint_eq(finalized, 3 + 2 * BROOD);
    run_threads(1, leave_inside_a_scope, &finalized);
    ck_assert_uint_eq(finalized, 6 + 4 * BROOD);
}
END_TEST

static void end_the_scope(Node *self) {
    arc_defer_end(*(arc_defer_scope *)self->context);
}

static void *let_a_hook_end_the_scope(void *unused) {
    arc_defer_scope scope = arc_defer_begin();
    arc_release(acting('a', end_the_scope, &scope));
    arc_release(leaf('b'));
    arc_defer_drain(1);
    return unused;
}

START_TEST(nothing_is_lost_when_a_hook_ends_the_scope_that_is_being_drained)
{
    run_threads(1, let_a_hook_end_the_scope, NULL);
    ck_assert_journal("ab");
}
END_TEST

static int witness[2];

static void tell_the_parent(Node *self) {
    if (write(witness[1], &self->name, 1) != 1)
        abort();
}

static void leave_a_scope_open(void) {
    (void)arc_defer_begin();
    arc_release(pair(NULL, acting('a', tell_the_parent, NULL)));
}

/* The handler was registered before the runtime's, and so runs after it. */
START_TEST(a_process_that_exits_inside_a_scope_drains_everything)
{
    ck_assert_int_eq(pipe(witness), 0);
    pid_t child = fork();
    if (child == 0) {
        if (atexit(leave_a_scope_open) != 0)
            abort();
        leave_a_scope_open();
        exit(EXIT_SUCCESS);
    }
    close(witness[1]);
    char told[4] = {0};
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(read(witness[0], told, sizeof told), 2);
    ck_assert_int_eq(status, 0);
    close(witness[0]);
}
END_TEST

SUITE("defer", inside_a_scope_observers_expire_at_once_and_the_rest_waits,
      only_the_outermost_end_drains_and_it_ends_the_scopes_inside_it,
      ending_a_scope_twice_is_a_fault, a_graph_dies_in_the_undeferred_order_whatever_the_budget,
      a_drain_releases_at_most_its_budget_of_a_long_array,
      a_drain_goes_over_an_array_of_dying_elements_only_once,
      empty_elements_count_against_the_budget_too, what_a_hook_releases_waits_for_a_later_step,
      a_child_may_be_saved_from_a_graph_that_is_half_drained,
      a_drain_called_by_a_hook_covers_only_what_that_hook_released,
      a_weak_load_that_ends_as_last_owner_under_a_mutex_finalizes_after_the_unlock,
      a_scope_defers_only_its_own_threads_releases,
      work_that_a_deferred_finalizer_adds_is_gone_when_the_drain_ends,
      a_thread_that_ends_inside_a_scope_drains_everything,
      nothing_is_lost_when_a_hook_ends_the_scope_that_is_being_drained,
      a_process_that_exits_inside_a_scope_drains_everything)
