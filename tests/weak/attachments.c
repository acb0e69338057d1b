/* Death notices and weak-keyed maps. */
#include "arc/fixtures.h"

static void note_letter(void *letter) {
    note(*(const char *)letter);
}

static void set_move(arc_weak_map *map, const void *key, void *value) {
    arc_weak_map_set(map, key, value);
    arc_release_tagged(value);
}

static void note_if_expired(void *weak) {
    note(arc_weak_expired(weak) ? 'e' : '!');
}

START_TEST(notices_come_oldest_first_then_values_then_the_finalizer)
{
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    Node *node = branch('f', leaf('c'), NULL);
    set_move(map, node, leaf('v'));
    arc_weak weak = arc_weak_make(node);
    arc_notice first = arc_on_death(node, note_if_expired, &weak);
    arc_notice cancelled = arc_on_death(node, note_letter, "x");
    arc_on_death(node, note_letter, "2");
    ck_assert(arc_notice_cancel(cancelled) && !arc_notice_cancel(cancelled));
    ck_assert(!arc_is_unique(node));
    arc_release(node);
    ck_assert_journal("e2vfc");
    ck_assert(!arc_notice_cancel(first) && !arc_notice_cancel((arc_notice){0}));
    ck_assert_uint_eq(arc_weak_map_count(map), 0);
}
END_TEST

START_TEST(attachments_fire_in_every_kind_of_death)
{
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    for (unsigned closed = 0; closed < 2; closed++) {
        arc_region *region = arc_region_begin(closed);
        Pair *inside = arc_region_new(region, Pair);
        arc_on_death(inside, note_letter, "r");
        set_move(map, inside, branch('v', inside, NULL));
        arc_defer_scope scope = arc_defer_begin();
        arc_region_end(region);
        ck_assert_journal("rv");
        arc_defer_end(scope);
    }
    {
        ARC_LOCAL(Pair, local);
        arc_on_death(local, note_letter, "s");
        set_move(map, local, leaf('v'));
    }
    ck_assert_journal("sv");
    Pair *old = pair(NULL, NULL);
    arc_on_death(old, note_letter, "u");
    set_move(map, old, leaf('v'));
    Pair *again = arc_new_reusing(Pair, arc_release_for_reuse(old));
    ck_assert_journal("uv");
    ck_assert(again == old && !arc_weak_map_get(map, again) && arc_is_unique(again));
    arc_release(again);
    ck_assert_journal("");
}
END_TEST

START_TEST(in_a_drain_each_attachment_is_a_step_and_a_waiting_notice_can_be_cancelled)
{
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    Node *node = leaf('f');
    arc_on_death(node, note_letter, "1");
    arc_notice second = arc_on_death(node, note_letter, "2");
    arc_on_death(node, note_letter, "3");
    set_move(map, node, leaf('v'));
    arc_defer_scope scope = arc_defer_begin();
    arc_release(node);
    ck_assert_uint_eq(arc_weak_map_count(map), 0);
    ck_assert(arc_defer_drain(1));
    ck_assert_journal("1");
    ck_assert(arc_notice_cancel(second));
    arc_defer_end(scope);
    ck_assert_journal("3vf");
}
END_TEST

static void attachment_to_self(Node *self) {
    ck_assert(!arc_notice_cancel(arc_on_death(self, note_letter, "n")));
    arc_weak_map_set(self->context, self, IMMEDIATE(1));
    ck_assert_uint_eq(arc_weak_map_count(self->context), 0);
}

static void notice_with_no_callback(void) {
    arc_on_death(leaf(0), NULL, NULL);
}

static void set_an_immediate_key(void) {
    arc_weak_map_set(arc_weak_map_new(), IMMEDIATE(1), IMMEDIATE(2));
}

START_TEST(dying_static_and_bad_subjects_are_dealt_with)
{
    static const Pair constant = {ARC_STATIC(Pair), NULL, NULL};
    arc_weak_map *map = arc_weak_map_new();
    arc_release(acting('f', attachment_to_self, map));
    ck_assert_journal("fn");
    ck_assert(!arc_on_death(&constant, note_letter, "!").bits);
    set_move(map, &constant, leaf('v'));
    arc_release(map);
    ck_assert_journal("v");
    expect_fault(notice_with_no_callback, ARC_FAULT_BAD_ARGUMENT, "NULL callback");
    expect_fault(set_an_immediate_key, ARC_FAULT_BAD_ARGUMENT, "immediate");
}
END_TEST

START_TEST(a_map_replaces_removes_grows_and_shrinks)
{
    arc_weak_map *map = arc_weak_map_new();
    static Pair *keys[3000];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        arc_weak_map_set(map, keys[i] = pair(NULL, NULL), IMMEDIATE(i));
    for (size_t i = 2; i < COUNT_OF(keys); i++) {
        require(arc_weak_map_get(map, keys[i]) == IMMEDIATE(i));
        require(i % 2 || (arc_weak_map_remove(map, keys[i]) && !arc_weak_map_remove(map, keys[i])));
        arc_release(keys[i]);
        require(arc_weak_map_count(map) == COUNT_OF(keys) + 1 - i);
    }
    set_move(map, keys[0], leaf('a'));
    set_move(map, keys[0], leaf('b'));
    set_move(map, keys[1], leaf('c'));
    Node *held = arc_weak_map_get(map, keys[1]);
    arc_weak_map_set(map, keys[1], NULL);
    arc_release(map);
    ck_assert_journal("ab");
    arc_release(pair(pair(keys[0], keys[1]), held));
    ck_assert_journal("c");
}
END_TEST

START_TEST(publication_goes_from_a_map_or_a_key_to_the_value)
{
    for (int through_key = 0; through_key < 2; through_key++) {
        ARC_AUTO arc_weak_map *map = arc_weak_map_new();
        Node *key = leaf(0);
        Node *value = leaf('v');
        set_move(map, key, value);
        arc_publish(through_key ? (void *)key : map);
        ck_assert(arc_is_shared(key) && arc_is_shared(value) && arc_is_shared(map) != through_key);
        run_threads(1, release_on_thread, key);
        ck_assert_journal("v");
    }
}
END_TEST

static void release_next(void *next) {
    arc_release(next);
}

/* The links are notices, map values and plain fields in turn. */
static void *release_chains(void *unused) {
    ARC_AUTO arc_weak_map *map = arc_weak_map_new();
    for (size_t mode = 0; mode < 4; mode++) {
        void *head = leaf('z');
        for (size_t i = 0; i < scaled(60000); i++) {
            Pair *link = pair(NULL, NULL);
            size_t kind = mode < 2 ? mode : i % 3;
            if (kind == 0)
                arc_on_death(link, release_next, head);
            else if (kind == 1)
                set_move(map, link, head);
            else
                link->first = head;
            head = link;
        }
        arc_defer_scope scope = mode == 3 ? arc_defer_begin() : (arc_defer_scope){0};
        arc_release(head);
        if (mode == 3)
            arc_defer_end(scope);
        ck_assert_journal("z");
    }
    return unused;
}

START_TEST(chains_of_attachments_die_in_constant_stack)
{ run_on_small_stack(release_chains, NULL); }
END_TEST

START_TEST(a_maps_memory_goes_with_its_keys)
{
    for (int shared = 0; shared < 3; shared++) {
        ARC_AUTO arc_weak_map *map = arc_weak_map_new();
        if (shared == 2)
            arc_publish(map);
        Pair *keys = NULL;
        for (int i = 0; i < 20000; i++) {
            keys = pair(keys, NULL);
            arc_weak_map_set(map, shared ? arc_publish(keys) : keys, IMMEDIATE(i));
        }
        Pair *oldest = keys;
        while (oldest->first)
            oldest = oldest->first;
        ARC_AUTO Pair *survivor = arc_retain(oldest);
        size_t (*size_of)(const void *) = arc_type_of(map)->extra_size;
        ck_assert_uint_gt(size_of(map), 500000);
        arc_release(keys);
        ck_assert_uint_lt(size_of(map), 1000);
        ck_assert_ptr_eq(arc_weak_map_get(map, survivor), IMMEDIATE(0));
    }
}
END_TEST

SUITE("attachments", a_maps_memory_goes_with_its_keys,
      notices_come_oldest_first_then_values_then_the_finalizer,
      attachments_fire_in_every_kind_of_death,
      in_a_drain_each_attachment_is_a_step_and_a_waiting_notice_can_be_cancelled,
      dying_static_and_bad_subjects_are_dealt_with, a_map_replaces_removes_grows_and_shrinks,
      publication_goes_from_a_map_or_a_key_to_the_value,
      chains_of_attachments_die_in_constant_stack)
