/* Stack objects. Most tests go round twice, since a thread's first one takes the slow path. */
#include "arc/fixtures.h"

START_TEST(a_local_is_zeroed_and_dies_in_the_usual_order_at_scope_exit)
{
    for (int round = 0; round < 2; round++) {
        {
            ARC_LOCAL(Pair, plain);
            ARC_LOCAL(List, list);
            ARC_LOCAL(Box, hooked);
            ARC_LOCAL(Node, node);
            ck_assert(!plain->first && !plain->second && (uintptr_t)plain % 16 == 0);
            ck_assert(arc_count(plain) == 1 && arc_is_unique(plain) && !arc_is_shared(plain));
            node->name = 'a';
            arc_store_move(node, left, leaf('b'));
            arc_store(node, right, plain);
            hooked->items[0] = leaf('c');
            append(list, leaf('d'));
            arc_store_move(plain, first, leaf('e'));
            arc_store_move(plain, second, leaf('f'));
            ck_assert_journal("");
        }
        ck_assert_journal("abcdef");
    }
}
END_TEST

START_TEST(observers_of_a_local_expire_with_its_scope)
{
    for (int round = 0; round < 2; round++) {
        arc_weak observer = {0};
        {
            ARC_LOCAL(Pair, local);
            observer = arc_weak_make(local);
            ARC_AUTO Pair *loaded = arc_weak_load(&observer);
            ck_assert_ptr_eq(loaded, local);
        }
        ck_assert_ptr_null(arc_weak_load(&observer));
    }
}
END_TEST

static void note_reclaim(void *self) {
    (void)self;
    note('R');
}

START_TEST(a_local_holds_its_types_owner_and_is_never_reclaimed)
{
    Class *owner = class_named('c');
    owner->instances.reclaim = note_reclaim;
    Pair frame;
    Pair *local = arc_local_begin(&frame, &owner->instances);
    local->first = leaf('a');
    arc_release(owner);
    ck_assert_journal("");
    arc_local_end(local);
    ck_assert_journal("ac");
}
END_TEST

START_TEST(a_local_never_waits_in_a_defer_scope_but_its_children_do)
{
    arc_defer_scope scope = arc_defer_begin();
    {
        ARC_LOCAL(Node, local);
        local->name = 'a';
        local->left = leaf('b');
    }
    ck_assert_journal("a");
    arc_defer_end(scope);
    ck_assert_journal("b");
}
END_TEST

static void lend_to_a_temporary(Node *self) {
    arc_release(branch('c', arc_retain(self), NULL));
}

START_TEST(a_local_that_a_waiting_object_holds_drains_before_it_ends)
{
    arc_defer_scope scope = arc_defer_begin();
    {
        ARC_LOCAL(Node, local);
        local->name = 'b';
        local->on_finalize = lend_to_a_temporary;
        arc_release(branch('a', arc_retain(local), NULL));
    }
    ck_assert_journal("abc");
    arc_defer_end(scope);
}
END_TEST

static void outlive_the_scope(void) {
    { ARC_LOCAL(Pair, first); }
    ARC_LOCAL(Pair, local);
    pair(arc_retain(local), NULL);
}

static void release_the_frames_count(void) {
    ARC_LOCAL(Pair, local);
    arc_release(local);
}

static void make_a_shared_local(void) {
    { ARC_LOCAL(Pair, first); }
    ARC_LOCAL(SharedPair, local);
}

static void end_a_heap_object(void) {
    arc_local_end(arc_new(Pair));
}

START_TEST(misusing_a_local_is_a_fault_that_names_the_type)
{
    expect_fault(outlive_the_scope, ARC_FAULT_ESCAPE, "Pair");
    expect_fault(release_the_frames_count, ARC_FAULT_OVER_RELEASE, "Pair");
    expect_fault(make_a_shared_local, ARC_FAULT_BAD_TYPE, "SharedPair");
    expect_fault(end_a_heap_object, ARC_FAULT_BAD_ARGUMENT, "Pair");
}
END_TEST

SUITE("local", a_local_is_zeroed_and_dies_in_the_usual_order_at_scope_exit,
      observers_of_a_local_expire_with_its_scope,
      a_local_holds_its_types_owner_and_is_never_reclaimed,
      a_local_never_waits_in_a_defer_scope_but_its_children_do,
      a_local_that_a_waiting_object_holds_drains_before_it_ends,
      misusing_a_local_is_a_fault_that_names_the_type)
