#include "things.h"

#include <sys/mman.h>
#include <unistd.h>

START_TEST(a_program_with_no_objects_is_clean_and_prints_nothing)
{
    arc_release(arc_new(Node));
    assert_classes(0, .live = 0);
    ck_assert_str_eq(report(), "");
    ck_assert_int_eq(arc_diag_check(NULL, NULL), ARC_DIAG_CLEAN);
}

START_TEST(a_cycle_its_tail_an_extra_retain_and_a_root_each_have_their_class)
{
    static Node *global;
    arc_diag_root(&global);
    global = arc_new(Node);
    Node *ring = abandon(make_ring(3));
    ring->right = arc_new(Leaf);
    ARC_AUTO Node *extra = arc_new(Node);
    extra->left = arc_new(Leaf);
    assert_classes(0, .rooted = 1, .outstanding = 2, .cycle = 3, .held_by_cycle = 1);
}

START_TEST(an_object_is_in_the_first_class_that_fits)
{
    ARC_LOCAL(Node, root);
    ARC_AUTO Node *outside = arc_new(Node);
    Node *ring = abandon(make_ring(1));
    root->left = arc_new(Leaf);
    outside->left = arc_retain(root->left);
    outside->right = arc_new(Leaf);
    ring->right = arc_retain(outside->right);
    assert_classes(0, .rooted = 2, .outstanding = 2, .cycle = 1);
}

START_TEST(a_cycle_that_is_held_from_outside_is_outstanding)
{
    Node *ring = make_ring(2);
    assert_classes(0, .outstanding = 2);
    abandon(ring);
    assert_classes(0, .cycle = 2);
}

START_TEST(a_link_between_two_cycles_is_only_held)
{
    Node *link = arc_new(Node);
    link->left = make_ring(2);
    ((Node *)abandon(make_ring(2)))->right = link;
    abandon(arc_retain(link->left));
    assert_classes(0, .cycle = 4, .held_by_cycle = 1);
}

START_TEST(weak_edges_and_immediates_hold_nothing)
{
    ARC_AUTO Node *outside = arc_new(Node);
    arc_weak_store(outside, peer, abandon(make_ring(2)));
    outside->left = (void *)(uintptr_t)0x1235;
    assert_classes(0, .outstanding = 1, .cycle = 2);
}

START_TEST(hooks_and_buffers_are_edges)
{
    Box *box = arc_new(Box);
    List *list = box->item = arc_new(List);
    list_add_move(list, arc_new(Leaf));
    list_add_move(list, arc_retain(box));
    abandon(box);
    assert_classes(0, .cycle = 2, .held_by_cycle = 1);
    ck_assert_contains(report(), "signature: Box.item,List.items\n");
}

START_TEST(immortal_static_and_region_objects_root_what_they_hold)
{
    static Node fixed = {.arc = ARC_STATIC(Node)};
    arc_store_move(&fixed, left, make_ring(2));
    Node *immortal = arc_make_immortal(arc_new(Node));
    arc_store_move(immortal, left, arc_new(Leaf));
    arc_region *region = arc_region_begin(0);
    Node *member = arc_region_new(region, Node);
    member->left = arc_new(Leaf);
    assert_classes(0, .rooted = 6);
    arc_release(member);
    arc_region_end(region);
}

START_TEST(a_dying_object_and_what_it_holds_are_unexamined_and_mentioned)
{
    Node *node = arc_new(Node);
    node->left = arc_new(Leaf);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(node);
    assert_classes(0, .unexamined = 2);
    ck_assert_contains(report(), "2 objects unexamined");
    arc_defer_end(scope);
    assert_classes(0, .live = 0);
}

START_TEST(a_check_changes_no_count_and_no_observer)
{
    Node *ring = abandon(make_ring(2));
    arc_weak observer = arc_weak_make(ring);
    for (int i = 0; i < 2; i++)
        assert_classes(0, .cycle = 2);
    ck_assert_uint_eq(arc_count(ring), 1);
    ck_assert(!arc_weak_expired(&observer) && !arc_is_shared(ring));
}

START_TEST(a_flexible_array_in_the_programs_storage_has_edges)
{
    static _Alignas(16) void *storage[2][1000];
    Tuple *tuple = arc_init(storage[0], &Tuple_arc_type);
    tuple->length = 900;
    tuple->items[0] = arc_new(Leaf);
    tuple->items[899] = arc_retain(tuple);
    abandon(tuple);
    assert_classes(0, .cycle = 1, .held_by_cycle = 1);

    Tuple *fixed = memcpy(storage[1], &(Tuple){ARC_STATIC(Tuple), 2}, offsetof(Tuple, items));
    arc_store_move(fixed, items[1], arc_new(Leaf));
    assert_classes(0, .rooted = 1, .cycle = 1, .held_by_cycle = 1);
}

START_TEST(a_length_that_runs_past_the_programs_storage_is_not_followed_there)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
    ARC_AUTO Tuple *tuple = arc_init(pages + page - 64, &Tuple_arc_type);
    tuple->length = SIZE_MAX / 2;
    assert_classes(0, .outstanding = 1);
    tuple->length = 0;
}

SUITE("classes", a_program_with_no_objects_is_clean_and_prints_nothing,
      a_cycle_its_tail_an_extra_retain_and_a_root_each_have_their_class,
      an_object_is_in_the_first_class_that_fits, a_cycle_that_is_held_from_outside_is_outstanding,
      a_link_between_two_cycles_is_only_held, weak_edges_and_immediates_hold_nothing,
      hooks_and_buffers_are_edges, immortal_static_and_region_objects_root_what_they_hold,
      a_dying_object_and_what_it_holds_are_unexamined_and_mentioned,
      a_check_changes_no_count_and_no_observer, a_flexible_array_in_the_programs_storage_has_edges,
      a_length_that_runs_past_the_programs_storage_is_not_followed_there)
