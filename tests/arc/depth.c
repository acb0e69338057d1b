/* Ten million links of each shape are published, reported on and released on a 128 KiB stack. */
#include "arc/fixtures.h"

static size_t cleared, reclaimed;

static void count_finalize(void *self) {
    (void)self;
    finalized++;
}

static void count_reclaim(void *self) {
    reclaimed++;
    arc_free(self);
}

static void hooked_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Pair *)self)->first, "next");
}

static void hooked_clear(void *self) {
    cleared++;
    arc_release(arc_take(&((Pair *)self)->first));
}

typedef Pair Link, Hooked;
static ARC_SUBTYPE(Link, Pair, .finalize = count_finalize);
static ARC_TYPE(Hooked, .traverse = hooked_traverse, .finalize = count_finalize,
                .clear = hooked_clear, .reclaim = count_reclaim);

static Pair *holding(Pair *link, void *rest) {
    link->first = rest;
    return link;
}

/* Each adds link number `i` in front of the rest. */
static void *list_link(void *rest, size_t i) {
    (void)i;
    return holding(arc_new(Link), rest);
}

/* The spine is the first field, so every tooth is still to come when the walk is at its deepest. */
static void *comb_link(void *rest, size_t i) {
    if (i % 2 == 0)
        return pair(rest, NULL);
    ((Pair *)rest)->second = arc_new(Link);
    return rest;
}

static void *hooked_link(void *rest, size_t i) {
    (void)i;
    return holding(arc_new(Hooked), rest);
}

static void *alternating_link(void *rest, size_t i) {
    if (i % 5 == 0)
        return list_link(rest, i);
    if (i % 5 == 1)
        return hooked_link(rest, i);
    if (i % 5 == 2)
        return append(arc_new(List), rest);
    if (i % 5 == 3)
        return pair(NULL, rest);
    Vector *vector = arc_new_flex(Vector, items, 2);
    vector->length = 2;
    vector->items[1] = rest;
    return vector;
}

typedef struct chain {
    void *(*add_link)(void *rest, size_t i);
    size_t length;
    void *far_end; /* the first object that was made */
} chain;

static void *build(chain *self) {
    void *head = self->far_end = self->add_link(NULL, 0);
    for (size_t i = 1; i < self->length; i++)
        head = self->add_link(head, i);
    return head;
}

static void *publish_report_and_release(void *argument) {
    chain *self = argument;
    void *head = arc_publish(build(self));
    ck_assert(arc_is_shared(self->far_end));
    if (arc_diag_enabled()) {
        arc_diag_counts counts;
        ck_assert_int_eq(arc_diag_check(&(arc_diag_options){.quiescent = true}, &counts),
                         ARC_DIAG_CLEAN);
        ck_assert(counts.live == self->length && counts.outstanding == self->length);
    }
    ck_assert_uint_eq(finalized, 0);
    arc_release(head);
    return NULL;
}

static size_t run_chain(void *(*add_link)(void *, size_t)) {
    size_t length = 10 * scaled(1000000);
    run_on_small_stack(publish_report_and_release, &(chain){add_link, length, NULL});
    return length;
}

START_TEST(a_list_needs_no_stack)
{
    size_t length = run_chain(list_link);
    ck_assert_uint_eq(finalized, length);
}
END_TEST

START_TEST(a_comb_needs_no_stack)
{
    size_t length = run_chain(comb_link);
    ck_assert_uint_eq(finalized, length / 2);
}
END_TEST

START_TEST(a_chain_of_alternating_types_needs_bounded_stack)
{
    size_t each = run_chain(alternating_link) / 5;
    ck_assert(finalized == 2 * each && cleared == each && reclaimed == each);
}
END_TEST

START_TEST(a_chain_of_hook_edges_needs_bounded_stack_and_runs_each_hook_once)
{
    size_t length = run_chain(hooked_link);
    ck_assert(finalized == length && cleared == length && reclaimed == length);
}
END_TEST

static void *drain_in_slices(void *argument) {
    void *head = build(argument);
    arc_defer_scope scope = arc_defer_begin();
    arc_release(head);
    for (size_t before = 0; arc_defer_drain(1000); before = finalized)
        require(finalized - before <= 1000);
    ck_assert_uint_eq(finalized, ((chain *)argument)->length);
    arc_defer_end(scope);
    return NULL;
}

START_TEST(a_drain_stops_and_resumes_anywhere_in_a_deep_graph)
{ run_on_small_stack(drain_in_slices, &(chain){list_link, scaled(10000000), NULL}); }
END_TEST

/* Each object is an instance of the type that the one before it owns. */
static void *release_a_chain_of_owners(void *length) {
    Class *last = class_named(0);
    for (size_t i = 1; i < *(size_t *)length; i++) {
        last->instances = (arc_type){"Meta", sizeof(Class), &Class_arc_type, .owner = last};
        Class *next = arc_alloc(&last->instances, sizeof(Class));
        arc_release(last);
        last = next;
    }
    arc_release(arc_publish(last));
    return NULL;
}

START_TEST(a_chain_of_type_owners_needs_no_stack)
{
    size_t length = scaled(50000);
    run_on_small_stack(release_a_chain_of_owners, &length);
    ck_assert_uint_eq(finalized, length);
}
END_TEST

SUITE("depth", a_list_needs_no_stack, a_comb_needs_no_stack,
      a_chain_of_alternating_types_needs_bounded_stack,
      a_chain_of_hook_edges_needs_bounded_stack_and_runs_each_hook_once,
      a_drain_stops_and_resumes_anywhere_in_a_deep_graph, a_chain_of_type_owners_needs_no_stack)
