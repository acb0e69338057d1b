/* Debug calls traverse and describe only while they are valid, and still checks them. */
#include "things.h"

typedef struct Record {
    arc_header arc;
    void *items[2];
    size_t length;
    void **spilled; /* one more edge, outside the object */
    int *names;     /* stands for memory that the reading hooks need */
    void (*last_act)(struct Record *self);
    void *invented;
    void *hidden;
} Record;

static void *kept;

static void traverse_record(const void *self, arc_visitor *visitor) {
    const Record *record = self;
    ck_assert_msg(record->names != NULL, "traverse was called too late");
    for (size_t i = 0; i < record->length; i++)
        arc_visit(visitor, record->items[i], "item");
    arc_visit(visitor, *record->spilled, "spilled");
    arc_visit(visitor, record->invented, "invented");
}

static void describe_record(const void *self, char *buffer, size_t size) {
    ck_assert_msg(((const Record *)self)->names != NULL, "describe was called too late");
    (void)snprintf(buffer, size, "record");
}

static void free_names(void *self) {
    free(arc_take(&((Record *)self)->names));
}

static void finalize_record(void *self) {
    Record *record = self;
    if (record->last_act)
        record->last_act(record);
    free_names(self);
}

static void clear_record(void *self) {
    Record *record = self;
    for (size_t i = 0; i < record->length; i++)
        arc_release(arc_take(&record->items[i]));
    arc_release(arc_take(record->spilled));
    arc_release(arc_take(&record->hidden));
}

static ARC_TYPE(Record, .traverse = traverse_record, .finalize = finalize_record,
                .clear = clear_record, .describe = describe_record);

static const arc_type plain = {.name = "Plain",
                               .size = sizeof(Record),
                               .traverse = traverse_record,
                               .clear = clear_record,
                               .describe = describe_record};
static const arc_type finalizing = {
    .name = "Finalizing", .size = sizeof(Record), .base = &plain, .finalize = free_names};
static const arc_type clearing = {
    .name = "Clearing", .size = sizeof(Record), .base = &plain, .clear = free_names};

static Record *fill(Record *record) {
    static void *spill;
    record->names = malloc(sizeof(int));
    record->items[record->length++] = arc_new(Leaf);
    spill = arc_new(Leaf);
    record->spilled = &spill;
    return record;
}

static Record *make(const arc_type *type) {
    return fill(arc_alloc(type, sizeof(Record)));
}

START_TEST(no_hook_reads_after_a_finalizer_or_another_levels_clear)
{
    const arc_type *const types[] = {&Record_arc_type, &finalizing, &clearing};
    for (size_t i = 0; i < 3; i++) {
        arc_release(make(types[i]));
        arc_reuse_discard(arc_release_for_reuse(make(types[i])));
        Record *torn = make(types[i]);
        arc_teardown(torn);
        ck_assert_contains(report(), "1 object");
        arc_teardown(torn);
        arc_release(torn);
    }
    {
        ARC_LOCAL(Record, local);
        fill(local);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the local's finalizer frees it */
    assert_classes(0, .live = 0);
}

START_TEST(a_report_reads_nothing_that_a_paused_drain_has_begun_on)
{
    Node *holder = arc_new(Node);
    holder->left = make(&Record_arc_type);
    __auto_type scope = arc_defer_begin();
    arc_release(holder);
    for (int step = 0; step < 20; step++) {
        arc_defer_drain(1);
        (void)report();
    }
    arc_defer_end(scope);
    assert_classes(0, .live = 0);
}

static void release_one(Record *self) {
    arc_release(arc_take(&self->items[0]));
}

static void move_one_out(Record *self) {
    kept = arc_take(&self->items[0]);
}

static void pop_one(Record *self) {
    kept = self->items[--self->length];
}

static void move_the_spilled_out(Record *self) {
    kept = arc_take(self->spilled);
}

static void move_one_in(Record *self) {
    self->items[self->length++] = arc_take(&kept);
}

static void replace_the_spilled(Record *self) {
    arc_store_at(self, self->spilled, kept);
}

static void tear_down(Record *self) {
    arc_teardown(self);
}

START_TEST(a_finalizer_may_change_the_edges)
{
    void (*const acts[])(Record *) = {
        release_one, move_one_out,        pop_one,  move_the_spilled_out,
        move_one_in, replace_the_spilled, tear_down};
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++) {
        Node *older = kept = arc_new(Node);
        Record *record = make(&Record_arc_type);
        record->last_act = acts[i];
        arc_release(record);
        if (kept && kept != older)
            arc_release(older);
        arc_release(arc_take(&kept));
        assert_classes(0, .live = 0);
    }
}

static void invent(void) {
    Record *record = make(&Record_arc_type);
    record->last_act = release_one;
    record->invented = arc_new(Node);
    arc_release(record);
}

static void omit(void) {
    Record *record = make(&Record_arc_type);
    record->last_act = release_one;
    record->hidden = arc_new(Node);
    arc_release(record);
}

static void omit_in_a_base(void) {
    Record *record = make(&clearing);
    record->hidden = arc_new(Node);
    arc_teardown(record);
}

START_TEST(hooks_that_disagree_are_caught_despite_a_finalizer_or_a_base)
{
    expect_fault(invent, ARC_FAULT_BAD_HOOK, "clear did not release a reported edge to a Node");
    expect_fault(omit, ARC_FAULT_BAD_HOOK, "did not report an edge that clear released, to a Node");
    expect_fault(omit_in_a_base, ARC_FAULT_BAD_HOOK, "hooks of Plain disagree");
}

SUITE("finalized", no_hook_reads_after_a_finalizer_or_another_levels_clear,
      a_report_reads_nothing_that_a_paused_drain_has_begun_on, a_finalizer_may_change_the_edges,
      hooks_that_disagree_are_caught_despite_a_finalizer_or_a_base)
