#include "arc/fixtures.h"

#include <sys/mman.h>

START_TEST(an_object_dies_with_its_last_reference_private_or_shared)
{
    for (int shared = 0; shared < 2; shared++) {
        Node *node = shared ? arc_publish(leaf('a')) : leaf('a');
        ck_assert_ptr_eq(arc_retain(node), node);
        ck_assert_ptr_eq((arc_retain)(node), node);
        ck_assert_uint_eq(arc_count(node), 3);
        arc_release(node);
        (arc_release)(node);
        ck_assert_journal("");
        arc_release(node);
        ck_assert_journal("a");
    }
}
END_TEST

START_TEST(null_is_a_value_for_every_call)
{
    ck_assert_ptr_null(arc_retain(NULL));
    ck_assert_ptr_null((arc_retain)(NULL));
    ck_assert_ptr_null(arc_retain_tagged(NULL));
    ck_assert_ptr_null(arc_publish(NULL));
    ck_assert_ptr_null(arc_make_immortal(NULL));
    arc_release(NULL);
    (arc_release)(NULL);
    arc_release_tagged(NULL);
    arc_teardown(NULL);
    arc_adopt(NULL);
    arc_local_end(NULL);
    ck_assert_uint_eq(arc_count(NULL), 0);
    ck_assert_ptr_null(arc_type_of(NULL));
    ck_assert(!arc_is_a(NULL, &Node_arc_type) && !arc_is_shared(NULL) && !arc_is_unique(NULL));
}
END_TEST

START_TEST(the_tagged_forms_pass_over_each_immediate_and_count_objects)
{
    ARC_AUTO Node *node = leaf('a');
    for (uintptr_t tag = 1; tag < 8; tag++) {
        uintptr_t word = (uintptr_t)node | tag;
        ck_assert_uint_eq(arc_retain_tagged(word), word);
        ck_assert_uint_eq(arc_publish(word), word);
        ck_assert_uint_eq(arc_count(node), 1);
        arc_release_tagged(word);
    }
    ck_assert(!arc_is_shared(node));
    arc_retain_tagged((uintptr_t)node);
    ck_assert_uint_eq(arc_count(node), 2);
    arc_release_tagged((uintptr_t)node);
    ck_assert_uint_eq(arc_count(node), 1);
}
END_TEST

START_TEST(auto_variables_are_released_in_reverse_unless_taken)
{
    Node *kept = NULL;
    {
        ARC_AUTO Node *first = leaf('a');
        ARC_AUTO Node *moved = leaf('b');
        ARC_AUTO Node *last = leaf('c');
        kept = arc_take(&moved);
        ck_assert_ptr_null(moved);
    }
    ck_assert_journal("ca");
    arc_release(kept);
    ck_assert_journal("b");
}
END_TEST

START_TEST(unique_means_one_reference_and_never_observed)
{
    for (int shared = 0; shared < 2; shared++) {
        ARC_AUTO Pair *object = shared ? arc_new(SharedPair) : arc_new(Pair);
        ck_assert(arc_is_unique(object));
        arc_retain(object);
        ck_assert(!arc_is_unique(object));
        arc_release(object);
        ck_assert(arc_is_unique(object));
        (void)arc_weak_make(object);
        ck_assert(!arc_is_unique(object));
    }
}
END_TEST

START_TEST(an_immortal_is_published_ignores_releases_and_keeps_its_observers)
{
    Node *node = branch('a', leaf('b'), NULL);
    arc_weak earlier = arc_weak_make(node);
    ck_assert_ptr_eq(arc_make_immortal(node), node);
    ck_assert_ptr_eq(arc_make_immortal(node), node);
    ck_assert(arc_is_shared(node) && arc_is_shared(node->left) && !arc_is_unique(node));
    for (int i = 0; i < 3; i++)
        arc_release(node);
    arc_release(pair(node, arc_retain(node)));
    ck_assert_uint_eq(arc_count(node), SIZE_MAX);
    ck_assert_uint_eq(arc_count(node->left), 1);
    ck_assert_ptr_eq(arc_weak_load(&earlier), node);
    ck_assert_journal("");
    arc_teardown(node);
    ck_assert_journal("b");
}
END_TEST

static const Node constant = {ARC_STATIC(Node), .name = 'c'};

START_TEST(nothing_writes_to_a_static_object_in_read_only_memory)
{
    Node *node =
        mmap(NULL, sizeof *node, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(node, MAP_FAILED);
    *node = constant;
    ck_assert_int_eq(mprotect(node, sizeof *node, PROT_READ), 0);
    const Node *both[] = {&constant, node};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const Node *object = both[i];
        arc_release(arc_retain(arc_make_immortal(arc_publish(object))));
        arc_release(object);
        arc_adopt(object);
        ck_assert_ptr_null(arc_release_for_reuse(object).storage);
        Node *holder = leaf('h');
        arc_store(holder, left, (void *)object);
        arc_weak_store(holder, parent, object);
        arc_publish(holder);
        arc_unowned unowned = arc_unowned_make(object);
        ck_assert_ptr_eq(arc_weak_load(&holder->parent), object);
        ck_assert_ptr_eq(arc_unowned_load(&unowned), object);
        ck_assert(!arc_weak_expired(&holder->parent));
        arc_release(holder);
        ck_assert_journal("h");
        ck_assert_uint_eq(arc_count(object), SIZE_MAX);
        ck_assert(arc_is_shared(object) && !arc_is_unique(object));
    }
    munmap(node, sizeof *node);
}
END_TEST

START_TEST(a_store_into_a_writable_static_object_publishes)
{
    static Pair table = {.arc = ARC_STATIC(Pair)};
    arc_store_move(&table, first, leaf('a'));
    ck_assert(arc_is_shared(table.first));
    arc_store(&table, first, NULL);
    ck_assert_journal("a");
}
END_TEST

enum {
    LIMIT = 1 << 29,
    NUMBER_BITS = (1 << 30) - 1
};

/* Stands for the half a billion retains that would get there. */
static void set_count(Node *node, uint32_t number) {
    node->arc.count = (node->arc.count & ~(uint32_t)NUMBER_BITS) | number;
}

static void by_retain(Node *node) {
    arc_retain(node);
}

static void by_store(Node *node) {
    Pair *holder = arc_new(SharedPair);
    if (!arc_is_shared(node)) {
        arc_release(holder);
        holder = arc_new(Pair);
    }
    arc_store(holder, first, node);
    holder->first = NULL;
    arc_release(holder);
}

static void by_weak_load(Node *node) {
    arc_weak weak = arc_weak_make(node);
    ck_assert_ptr_eq(arc_weak_load(&weak), node);
}

static void by_unowned_load(Node *node) {
    arc_unowned unowned = arc_unowned_make(node);
    ck_assert_ptr_eq(arc_unowned_load(&unowned), node);
}

static void push_over_the_limit(void (*add_one)(Node *), bool shared) {
    Node *node = shared ? arc_publish(leaf('a')) : leaf('a');
    void *owners[] = {pair(node, NULL), box(arc_retain(node), NULL),
                      append(arc_new(List), arc_retain(node))};
    set_count(node, LIMIT - 2);
    add_one(node);
    add_one(node);
    ck_assert_uint_eq(arc_count(node), LIMIT);
    for (int i = 0; i < 3; i++) {
        add_one(node);
        ck_assert_uint_eq(arc_count(node), SIZE_MAX);
    }
    uint32_t stuck = node->arc.count;
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        arc_release(owners[i]);
    arc_release(node);
    ck_assert_uint_eq(node->arc.count, stuck);
    ck_assert(arc_is_shared(node) == shared);
    ck_assert_uint_eq(arc_count(arc_publish(node)), SIZE_MAX);
    ck_assert_journal("");
}

START_TEST(a_count_pushed_over_the_limit_sticks_on_every_path)
{
    void (*const paths[])(Node *) = {by_retain, by_store, by_weak_load, by_unowned_load};
    for (size_t i = 0; i < 2 * COUNT_OF(paths); i++)
        push_over_the_limit(paths[i / 2], i % 2);
}
END_TEST

START_TEST(a_count_that_only_reaches_the_limit_comes_down_again)
{
    for (int shared = 0; shared < 2; shared++) {
        Node *node = shared ? arc_publish(leaf('a')) : leaf('a');
        set_count(node, LIMIT - 1);
        arc_release(pair(arc_retain(node), NULL));
        arc_release(arc_retain(node));
        ck_assert_uint_eq(arc_count(node), LIMIT - 1);
        set_count(node, 1);
        arc_release(node);
        ck_assert_journal("a");
    }
}
END_TEST

static size_t counters_started;

static void *count_up_and_down(void *object) {
    bump(&counters_started);
    for (size_t i = scaled(200000); i > 0; i--) {
        arc_retain(object);
        arc_release(arc_retain(object));
        arc_release(object);
    }
    return NULL;
}

START_TEST(threads_lose_no_update_of_a_shared_count)
{
    Node *node = arc_publish(leaf('a'));
    run_threads(3, count_up_and_down, node);
    ck_assert_uint_eq(arc_count(node), 1);
    arc_release(node);
    ck_assert_journal("a");
}
END_TEST

START_TEST(an_object_made_immortal_while_others_count_is_never_finalized)
{
    Node *node = arc_publish(leaf('a'));
    pthread_t threads[] = {start_thread(count_up_and_down, node),
                           start_thread(count_up_and_down, node)};
    wait_for(&counters_started, 2);
    arc_release(arc_make_immortal(node));
    join_thread(threads[0]);
    join_thread(threads[1]);
    ck_assert_uint_eq(arc_count(node), SIZE_MAX);
    ck_assert_journal("");
}
END_TEST

static size_t halves_seen;
static size_t writers;
static size_t arrivals;

static void read_both_halves(Node *self) {
    if (self->left == IMMEDIATE(1) && self->right == IMMEDIATE(1))
        bump(&halves_seen);
}

static void *write_a_half_and_release(void *nodes) {
    bool left = bump(&writers) == 1;
    for (size_t i = 0; ((Node **)nodes)[i]; i++) {
        Node *node = ((Node **)nodes)[i];
        if (i % 256 == 0) {
            bump(&arrivals);
            wait_for(&arrivals, 2 * (i / 256 + 1));
        }
        *(left ? &node->left : &node->right) = IMMEDIATE(1);
        arc_release(i % 2 ? (void *)node : pair(node, NULL));
    }
    return NULL;
}

START_TEST(a_finalizer_sees_what_both_releasing_threads_wrote)
{
    size_t count = scaled(20000);
    Node **nodes = calloc(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        nodes[i] = arc_retain(arc_publish(acting(0, read_both_halves, NULL)));
    run_threads(2, write_a_half_and_release, nodes);
    ck_assert_uint_eq(halves_seen, count);
    ck_assert_uint_eq(finalized, count);
    free(nodes);
}
END_TEST

SUITE("count", an_object_dies_with_its_last_reference_private_or_shared,
      null_is_a_value_for_every_call, the_tagged_forms_pass_over_each_immediate_and_count_objects,
      auto_variables_are_released_in_reverse_unless_taken,
      unique_means_one_reference_and_never_observed,
      an_immortal_is_published_ignores_releases_and_keeps_its_observers,
      nothing_writes_to_a_static_object_in_read_only_memory,
      a_store_into_a_writable_static_object_publishes,
      a_count_pushed_over_the_limit_sticks_on_every_path,
      a_count_that_only_reaches_the_limit_comes_down_again,
      threads_lose_no_update_of_a_shared_count,
      an_object_made_immortal_while_others_count_is_never_finalized,
      a_finalizer_sees_what_both_releasing_threads_wrote)
