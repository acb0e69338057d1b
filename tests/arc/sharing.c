/* Counting objects that are known to be shared, and borrowing from an arc_atomic. */
#include "arc/fixtures.h"

static void *count_up_and_down(void *object) {
    for (size_t i = scaled(200000); i > 0; i--)
        arc_release_shared(arc_retain_shared(object));
    arc_release_shared(object);
    return NULL;
}

START_TEST(the_shared_calls_count_exactly_and_the_last_one_ends_the_object)
{
    Node *node = arc_publish(leaf('a'));
    arc_weak observer = arc_weak_make(node);
    for (int i = 0; i < 2; i++)
        arc_retain_shared(node);
    ck_assert_uint_eq(arc_count(node), 3);
    run_threads(3, count_up_and_down, node);
    ck_assert_journal("a");
    ck_assert(arc_weak_expired(&observer) && !arc_retain_shared((Node *)NULL));
    arc_release_shared(NULL);
}
END_TEST

START_TEST(they_leave_an_immortal_as_it_is_and_stick_at_the_limit)
{
    Node *node = arc_make_immortal(leaf('a'));
    uint32_t count = node->arc.count;
    for (int i = 0; i < 5; i++)
        arc_release_shared(node);
    arc_retain_shared(node);
    ck_assert_uint_eq(node->arc.count, count);
    Node *popular = arc_publish(leaf('b'));
    popular->arc.count += ARC_IMPL_LIMIT - 3;
    for (int i = 0; i < 3; i++)
        arc_retain_shared(popular);
    ck_assert_uint_eq(arc_count(popular), SIZE_MAX);
    ck_assert_journal("");
}
END_TEST

static void retain_a_private_object(void) {
    arc_retain_shared(leaf(0));
}

static void release_a_static_object(void) {
    static const Pair constant = {.arc = ARC_STATIC(Pair)};
    arc_release_shared(&constant);
}

START_TEST(debug_checks_what_the_caller_claims)
{
    if (!arc_diag_enabled())
        return;
    expect_fault(retain_a_private_object, ARC_FAULT_BAD_ARGUMENT, "Node that is private");
    expect_fault(release_a_static_object, ARC_FAULT_BAD_ARGUMENT, "static Pair");
}
END_TEST

static arc_atomic current;

static void replace_with(char name) {
    ARC_AUTO Node *next = name ? leaf(name) : NULL;
    arc_atomic_store(&current, next);
}

static void borrow_deeply(char name) {
    replace_with(name);
    ARC_BORROW(Node, node, &current);
    if (name < 'j')
        borrow_deeply((char)(name + 1));
    else
        replace_with(0);
    require(node->name == name);
}

START_TEST(a_borrowed_value_lives_until_its_scope_ends_however_many_are_borrowed)
{
    borrow_deeply('a');
    ck_assert_journal("jihgfedcba");
    ARC_BORROW(Node, nothing, &current);
    arc_atomic_store(&current, IMMEDIATE(1));
    ARC_BORROW(void, immediate, &current);
    ck_assert(!nothing && immediate == IMMEDIATE(1));
}
END_TEST

typedef struct Holder {
    arc_header arc;
    arc_atomic slot;
} Holder;

static ARC_TYPE(Holder, ARC_FIELDS(ARC_ATOMIC(Holder, slot)));

typedef struct Setting {
    arc_atomic slot;
} Setting;

static ARC_LAYOUT(Setting, ARC_ATOMIC(Setting, slot));

START_TEST(it_outlives_the_drop_of_an_embedded_value)
{
    Setting setting = {0};
    Node *value = leaf('v');
    arc_atomic_store(&setting.slot, value);
    arc_release(value);
    {
        ARC_BORROW(Node, borrowed, &setting.slot);
        arc_value_drop(Setting, NULL, &setting);
        ck_assert_journal("");
        ck_assert_int_eq(borrowed->name, 'v');
    }
    ck_assert_journal("v");
}
END_TEST

START_TEST(it_outlives_an_exchange_or_a_teardown_and_may_be_kept)
{
    ARC_AUTO Holder *holder = arc_new(Holder);
    for (int way = 0; way < 2; way++) {
        Node *node = leaf('a');
        arc_atomic_store(&holder->slot, node);
        arc_release(node);
        arc_borrow borrow = arc_atomic_borrow(&holder->slot);
        if (way) {
            arc_teardown(holder);
        } else {
            ARC_AUTO Node *old = arc_atomic_exchange(&holder->slot, NULL);
            ck_assert(!arc_is_unique(old));
        }
        Node *kept = arc_retain((Node *)borrow.value);
        arc_borrow_end(&borrow);
        ck_assert_uint_eq(arc_count(kept), 1);
        arc_release(kept);
        ck_assert_journal("a");
    }
}
END_TEST

static size_t stopping;

static void spoil(Node *self) {
    self->context = NULL;
}

static void *read_until_told(void *unused) {
    while (!peek(&stopping)) {
        ARC_BORROW(Node, node, &current);
        for (int i = 0; node && i < 20; i++)
            require(*(void *volatile *)&node->context == node);
    }
    return unused;
}

START_TEST(readers_never_see_a_dead_value_and_each_value_dies_once)
{
    pthread_t readers[] = {start_thread(read_until_told, NULL),
                           start_thread(read_until_told, NULL)};
    size_t count = scaled(arc_diag_enabled() ? 20000 : 400000);
    for (size_t i = 0; i < count; i++) {
        ARC_AUTO Node *next = acting(0, spoil, NULL);
        next->context = next;
        arc_atomic_store(&current, next);
        if (i % 1024 == 0)
            sched_yield();
    }
    bump(&stopping);
    join_thread(readers[0]);
    join_thread(readers[1]);
    replace_with(0);
    ck_assert_uint_eq(finalized, count);
}
END_TEST

typedef struct Atomics {
    arc_header arc;
    arc_atomic slots[2];
    size_t length;
} Atomics;

typedef struct Slot {
    arc_atomic held;
} Slot;

static ARC_LAYOUT(Slot, ARC_ATOMIC(Slot, held));

static const arc_field member_slot[] = {ARC_ATOMIC(Atomics, slots[0])};
static const arc_field embedded_slots[] = {{"slots", ARC_FIELD_EMBEDDED_ARRAY, sizeof(size_t),
                                            offsetof(Atomics, slots), offsetof(Atomics, length),
                                            &Slot_arc_layout}};

static void end_owner(Atomics *owner, int way) {
    arc_defer_scope scope = way == 1 ? arc_defer_begin() : (arc_defer_scope){1};
    void *top = owner;
    for (int i = 0; way == 2 && i < 1000; i++)
        top = pair(top, NULL);
    if (way == 3)
        arc_reuse_discard(arc_release_for_reuse(top));
    else
        arc_release(top);
    if (scope.depth == 0)
        arc_defer_end(scope);
}

/* As when a reader walks a list hand over hand. */
START_TEST(a_borrowed_value_outlives_the_object_whose_slot_it_was_in)
{
    for (int way = 0; way < 16; way++) {
        arc_type type = {"Atomics", sizeof(Atomics),
                         .fields = way & 4 ? embedded_slots : member_slot, .field_count = 1,
                         .flags = way & 8 ? ARC_TYPE_SHARED : 0};
        Atomics *owner = arc_alloc(&type, sizeof *owner);
        owner->length = 2;
        Node *value = leaf('v');
        arc_atomic_store(&owner->slots[0], value);
        arc_release(value);
        arc_borrow borrow = arc_atomic_borrow(&owner->slots[0]);
        end_owner(owner, way % 4);
        ck_assert_journal("");
        arc_borrow_end(&borrow);
        ck_assert_journal("v");
    }
}
END_TEST

SUITE("sharing", a_borrowed_value_outlives_the_object_whose_slot_it_was_in,
      the_shared_calls_count_exactly_and_the_last_one_ends_the_object,
      they_leave_an_immortal_as_it_is_and_stick_at_the_limit, debug_checks_what_the_caller_claims,
      a_borrowed_value_lives_until_its_scope_ends_however_many_are_borrowed,
      it_outlives_the_drop_of_an_embedded_value,
      it_outlives_an_exchange_or_a_teardown_and_may_be_kept,
      readers_never_see_a_dead_value_and_each_value_dies_once)
