/* Hooks that lie or do not return, and honest ones that could be taken for such. */
#include "things.h"

#include <setjmp.h>

/* It owns `item`. Its traverse reports that `times` times, and `invented` too. */
typedef struct Liar {
    arc_header arc;
    void *item;
    void *invented;
    int times;
    void (*let_go)(struct Liar *self);
} Liar;

static void traverse_liar(const void *self, arc_visitor *visitor) {
    const Liar *liar = self;
    for (int i = 0; i < liar->times; i++)
        arc_visit(visitor, liar->item, "item");
    arc_visit(visitor, liar->invented, "invented");
}

static void clear_liar(void *self) {
    ((Liar *)self)->let_go(self);
}

static ARC_TYPE(Liar, .traverse = traverse_liar, .clear = clear_liar);

static void by_release(Liar *self) {
    arc_release(arc_take(&self->item));
}

static void by_store(Liar *self) {
    arc_store(self, item, NULL);
}

static void by_teardown(Liar *self) {
    arc_teardown(self->item);
    by_release(self);
}

static void by_a_temporary(Liar *self) {
    ARC_AUTO Node *temporary = arc_new(Node);
    arc_store(temporary, left, self->item);
    by_release(self);
}

static void without_emptying(Liar *self) {
    arc_release(self->item);
}

static Liar *make_liar(int times, void (*let_go)(Liar *)) {
    Liar *liar = arc_new(Liar);
    Node *child = liar->item = arc_new(Node);
    child->left = arc_new(Leaf);
    liar->times = times;
    liar->let_go = let_go;
    return liar;
}

START_TEST(an_honest_clear_is_not_blamed_for_its_grandchildren)
{
    void (*const ways[])(Liar *) = {by_release, by_store, by_teardown, by_a_temporary};
    for (size_t i = 0; i < 4; i++)
        arc_release(make_liar(1, ways[i]));
    assert_classes(0, .live = 0);
}

static void omit(void) {
    arc_release(make_liar(0, by_release));
}

static void omit_and_store(void) {
    arc_teardown(make_liar(0, by_store));
}

START_TEST(an_omitted_edge_is_named_at_death_or_teardown)
{
    ck_assert_contains(expect_fault(omit, ARC_FAULT_BAD_HOOK, "hooks of Liar disagree"),
                       "traverse did not report an edge that clear released, to a Node");
    expect_fault(omit_and_store, ARC_FAULT_BAD_HOOK, "traverse did not report");
}

static void repeat(void) {
    arc_release(make_liar(2, by_release));
}

static void invent(void) {
    Liar *liar = make_liar(1, by_release);
    liar->invented = arc_new(Leaf);
    arc_release(liar);
}

static void invent_a_wild_pointer(void) {
    Liar *liar = make_liar(1, by_release);
    liar->invented = (void *)(uintptr_t)0x1000;
    arc_release(liar);
}

START_TEST(a_repeated_or_invented_edge_is_named_at_death)
{
    expect_fault(repeat, ARC_FAULT_BAD_HOOK, "clear did not release a reported edge to a Node");
    expect_fault(invent, ARC_FAULT_BAD_HOOK, "clear did not release a reported edge to a Leaf");
    expect_fault(invent_a_wild_pointer, ARC_FAULT_BAD_HOOK,
                 "not a live object as the edge invented");
}

START_TEST(a_report_names_edges_that_exceed_a_count_and_does_not_crash)
{
    ARC_AUTO Liar *liar = make_liar(2, by_release);
    liar->invented = (void *)(uintptr_t)0x1000;
    const char *text = report();
    ck_assert_contains(text, "misuse: Liar.item is one of more edges than there are references");
    ck_assert_contains(text, "misuse: Liar.invented holds something that is not a live object");
    liar->times = 1;
    liar->invented = NULL;
}

static void leave_the_edge(void) {
    arc_release(make_liar(1, without_emptying));
}

static void have_no_clear(void) {
    static const arc_type type = {.name = "Lazy", .size = sizeof(Liar), .traverse = traverse_liar};
    Liar *lazy = arc_alloc(&type, type.size);
    lazy->invented = arc_new(Leaf);
    arc_release(lazy);
}

START_TEST(clear_must_exist_and_empty_what_it_releases)
{
    expect_fault(leave_the_edge, ARC_FAULT_BAD_HOOK, "after clear, traverse still reports");
    expect_fault(have_no_clear, ARC_FAULT_BAD_HOOK, "Lazy disagree: there is no clear");
}

static jmp_buf way_out;

static void jump(void *self) {
    (void)self;
    longjmp(way_out, 1);
}

static void *volatile jumper; /* in reach of leak checkers, since its death never ends */

static __attribute__((noinline)) void jump_from_a_finalizer(void) {
    static const arc_type type = {.name = "Jumper", .size = sizeof(arc_header), .finalize = jump};
    jumper = arc_alloc(&type, type.size);
    if (!setjmp(way_out))
        arc_release(jumper);
}

static void jump_and_go_on(void) {
    jump_from_a_finalizer();
    arc_release(arc_new(Leaf));
}

/* musl does not describe the frames of exit, so what called it is unknown. */
#if defined(__GLIBC__) || defined(__wasi__)
static void jump_and_exit(void) {
    jump_from_a_finalizer();
    exit(0);
}
#endif

START_TEST(a_hook_left_by_longjmp_is_named_at_the_next_call_or_at_exit)
{
    const char *const text = "the finalize hook of Jumper did not return";
    ck_assert_contains(expect_fault(jump_and_go_on, ARC_FAULT_BAD_HOOK, text), "made in jump_from");
#if defined(__GLIBC__) || defined(__wasi__)
    expect_fault(jump_and_exit, ARC_FAULT_BAD_HOOK, text);
#endif
}

SUITE("hooks", an_honest_clear_is_not_blamed_for_its_grandchildren,
      an_omitted_edge_is_named_at_death_or_teardown, a_repeated_or_invented_edge_is_named_at_death,
      a_report_names_edges_that_exceed_a_count_and_does_not_crash,
      clear_must_exist_and_empty_what_it_releases,
      a_hook_left_by_longjmp_is_named_at_the_next_call_or_at_exit)
