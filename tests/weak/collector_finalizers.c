/* What hangs from a cycle dies as it does under counting. */
#include "arc/fixtures.h"

static arc_collector *collector;
static void *kept;

/* Consumes `held`, and leaves it hanging from a cycle of one object that has no hook. */
static void hang(void *held) {
    Pair *loop = pair(NULL, held);
    loop->first = loop;
    collector = collector ? collector : arc_collector_new(0);
    arc_collector_add(collector, loop);
}

static void end(void) {
    ck_assert_uint_eq(arc_collect(collector), 0);
    arc_release(arc_take(&collector));
}

static Node *loop_of(Node *node, void *held) {
    node->left = node;
    node->right = held;
    return arc_retain(node);
}

START_TEST(a_writer_is_finalized_before_the_file_that_it_shares_with_its_owner)
{
    for (int deferring = 0; deferring < 2; deferring++) {
        Node *file = leaf('f');
        hang(pair(arc_retain(file), branch('w', file, NULL)));
        arc_defer_scope scope = deferring ? arc_defer_begin() : (arc_defer_scope){0};
        arc_release(leaf('u'));
        ck_assert_uint_eq(arc_collect(collector), 4);
        ck_assert_journal(deferring ? "wf" : "uwf");
        if (deferring)
            arc_defer_end(scope);
        ck_assert_journal(deferring ? "u" : "");
    }
    end();
}
END_TEST

START_TEST(a_cycle_goes_before_those_that_it_owns)
{
    Node *last = loop_of(leaf('d'), NULL);
    hang(loop_of(leaf('a'), branch('b', loop_of(leaf('c'), last), NULL)));
    arc_collector_add(collector, last);
    ck_assert_uint_eq(arc_collect(collector), 5);
    ck_assert_journal("abcd");
    end();
}
END_TEST

static arc_weak watched;

static void keep_left(Node *self) {
    require(!arc_weak_expired(&watched) || !watched.bits);
    kept = arc_take(&self->left);
}

START_TEST(a_finalizer_may_keep_what_hangs_from_it_and_that_is_not_counted)
{
    void *connections[] = {leaf('c'), arc_new(Bytes), loop_of(leaf('c'), arc_new(Bytes))};
    for (size_t i = 0; i < COUNT_OF(connections); i++) {
        Node *lease = acting('l', keep_left, NULL);
        lease->left = connections[i];
        lease->right = arc_new(Bytes);
        watched = i == 1 ? (arc_weak){0} : arc_weak_make(connections[i]);
        hang(lease);
        ck_assert_uint_eq(arc_collect(collector), 3);
        ck_assert_journal("l");
        ck_assert(kept == connections[i] && (i == 1 || !arc_weak_expired(&watched)));
        hang(arc_take(&kept));
        ck_assert_uint_eq(arc_collect(collector), i == 2 ? 3 : 2);
        ck_assert_journal(i == 1 ? "" : "c");
    }
    end();
}
END_TEST

/* No count changes: an edge of the cycle becomes a reference from outside. */
static void take_edge_of_owned_cycle(Node *self) {
    kept = arc_take(&((Node *)self->left)->left);
}

START_TEST(an_owned_cycle_is_judged_again_after_the_finalizers_before_it)
{
    Node *owner = acting('a', take_edge_of_owned_cycle, NULL);
    owner->left = loop_of(leaf('b'), NULL);
    hang(owner);
    ck_assert_uint_eq(arc_collect(collector), 2);
    ck_assert_journal("a");
    arc_release(kept);
    ck_assert_journal("b");
    end();
}
END_TEST

START_TEST(a_private_store_to_a_global_leaves_cycles_collectable)
{
    start_a_thread_once();
    collector = arc_collector_new(0);
    for (int publishes = 0; publishes < 2; publishes++) {
        Node *module = leaf('m');
        module->left = module;
        arc_collector_add(collector, module);
        if (publishes)
            arc_store_at(NULL, &kept, module);
        else
            arc_store_private(&kept, module);
        ck_assert_uint_eq(arc_collect(collector), 0);
        arc_store_private_move(&kept, NULL);
        ck_assert_uint_eq(arc_collect(collector), !publishes);
        arc_collector_usage usage = arc_collector_stats(collector);
        ck_assert(usage.shared == (size_t)publishes && usage.candidates == usage.shared);
        ck_assert(usage.freed == 1 && usage.collections == (publishes ? 4U : 2U));
        if (publishes)
            arc_teardown(module);
        ck_assert_journal("m");
    }
    end();
}
END_TEST

START_TEST(shared_cycles_are_freed_exactly_while_the_process_is_known_to_have_one_thread)
{
    Node *module = leaf('m');
    module->left = module;
    collector = arc_collector_new(0);
    arc_collector_add(collector, arc_publish(module));
    bool alone = arc_impl_is_single_threaded();
    ck_assert_uint_eq(arc_collect(collector), alone);
    if (!alone)
        arc_teardown(module);
    end();
}
END_TEST

typedef struct Shelf {
    arc_header arc;
    arc_atomic item;
} Shelf;

static ARC_TYPE(Shelf, ARC_FIELDS(ARC_ATOMIC(Shelf, item)));

START_TEST(a_borrowed_object_is_held_from_outside)
{
    collector = arc_collector_new(ARC_COLLECTOR_THREADS_STOPPED);
    Shelf *shelf = arc_new(Shelf);
    Node *item = branch('i', shelf, NULL);
    arc_atomic_store(&shelf->item, item);
    arc_collector_add(collector, shelf);
    arc_release(item);
    arc_borrow borrow = arc_atomic_borrow(&shelf->item);
    ck_assert_uint_eq(arc_collect(collector), 0);
    arc_borrow_end(&borrow);
    ck_assert_uint_eq(arc_collect(collector), 2);
    end();
}
END_TEST

static void look_up_self(Node *self) {
    require(!arc_try_retain(self));
}

START_TEST(try_retain_refuses_an_object_that_is_dying_or_waiting_to)
{
    ck_assert_ptr_null(arc_try_retain((Node *)NULL));
    for (int kind = 0; kind < 4; kind++) {
        Node *atom = acting('a', look_up_self, NULL);
        if (kind & 1)
            arc_publish(atom);
        if (kind & 2)
            (void)arc_weak_make(atom);
        ck_assert(arc_try_retain(atom) == atom && arc_count(atom) == 2);
        arc_release(atom);
        arc_defer_scope scope = arc_defer_begin();
        arc_release(atom);
        ck_assert_ptr_null(arc_try_retain(atom));
        arc_defer_end(scope);
        ck_assert_journal("a");
    }
}
END_TEST

static void keep_one_half_and_publish_the_other(Node *self) {
    Node *second = ((Node *)self->left)->left;
    kept = arc_take(&second->left);
    arc_publish(second);
}

START_TEST(an_owned_cycle_that_a_finalizer_keeps_and_partly_publishes_lives)
{
    start_a_thread_once();
    Node *first = leaf('a');
    first->left = branch('b', arc_retain(first), NULL);
    Node *owner = acting('o', keep_one_half_and_publish_the_other, NULL);
    owner->left = first;
    hang(owner);
    arc_collect(collector);
    ck_assert_journal("o");
    arc_release(arc_take(&kept));
    ck_assert_journal("ab");
    end();
}
END_TEST

START_TEST(a_full_collection_in_the_middle_of_a_pass_loses_no_owned_cycle)
{
    enum {
        OWNED = 5000
    };
    collector = arc_collector_new(ARC_COLLECTOR_INCREMENTAL);
    Node *chain = NULL;
    for (int i = 0; i < OWNED; i++)
        chain = loop_of(leaf(0), chain);
    arc_collector_add(collector, chain);
    ck_assert_uint_eq(arc_collect(collector), 0);
    arc_release(chain);
    Pair *ballast = NULL;
    while (!finalized) {
        arc_collect_if_due(collector);
        ballast = pair(ballast, NULL);
    }
    arc_collect(collector);
    ck_assert_uint_eq(finalized, OWNED);
    arc_release(ballast);
    end();
}
END_TEST

SUITE("collector_finalizers", an_owned_cycle_that_a_finalizer_keeps_and_partly_publishes_lives,
      a_full_collection_in_the_middle_of_a_pass_loses_no_owned_cycle,
      a_writer_is_finalized_before_the_file_that_it_shares_with_its_owner,
      a_cycle_goes_before_those_that_it_owns,
      a_finalizer_may_keep_what_hangs_from_it_and_that_is_not_counted,
      an_owned_cycle_is_judged_again_after_the_finalizers_before_it,
      a_private_store_to_a_global_leaves_cycles_collectable,
      shared_cycles_are_freed_exactly_while_the_process_is_known_to_have_one_thread,
      a_borrowed_object_is_held_from_outside,
      try_retain_refuses_an_object_that_is_dying_or_waiting_to)
