/* A program in C99, and in C++, that uses every public macro. It prints "ok" if each did its job.
 */
#include <arcrt.h>

#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__))

static void fail(int line) {
    fprintf(stderr, "every_macro.c:%d failed\n", line);
    exit(1);
}

typedef struct Leaf {
    arc_header arc;
    int number;
} Leaf;

typedef struct Twig {
    Leaf leaf;
} Twig;

typedef struct Value {
    int tag;
    Leaf *object;
} Value;

typedef uint64_t Box;

typedef struct Holder {
    arc_header arc;
    void *any;
    Leaf *leaf;
    arc_atomic shared;
    arc_weak weak;
    arc_unowned unowned;
    Box box;
    Value value;
    size_t none;
    Value values[2];
    Value *more_values;
    Leaf **more;
    size_t length;
    Leaf *items[1];
} Holder;

static int leaves;

static void leaf_ends(void *self) {
    leaves -= ((Leaf *)self)->number;
}

ARC_DECLARE(Leaf);
ARC_DECLARE_LAYOUT(Value);
ARC_DECLARE_LAYOUT(Box);
ARC_TYPE(Leaf, .finalize = leaf_ends);
static ARC_SUBTYPE(Twig, Leaf, .flags = ARC_TYPE_SHARED | ARC_TYPE_ALLOW_CYCLE);
ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, object, tag, 1, 2));
ARC_BOXED_LAYOUT(Box, 48, 0xFFFC, 0xFFFF);
static ARC_TYPE(Holder, ARC_FIELDS(ARC_STRONG(Holder, any), ARC_STRONG_OF(Holder, leaf, Leaf),
                                   ARC_ATOMIC(Holder, shared), ARC_WEAK(Holder, weak),
                                   ARC_UNOWNED(Holder, unowned),
                                   ARC_STRONG_BOXED(Holder, box, 48, 0xFFFC, 0xFFFF),
                                   ARC_EMBEDDED(Holder, value, Value),
                                   ARC_EMBEDDED_ARRAY(Holder, values, none, Value),
                                   ARC_EMBEDDED_BUFFER(Holder, more_values, none, Value),
                                   ARC_STRONG_BUFFER(Holder, more, none),
                                   ARC_STRONG_ARRAY(Holder, items, length)));

static const Leaf constant = {ARC_STATIC(Leaf), 7};

/* Counts a new leaf, until it ends. */
static Leaf *counted(void *object) {
    Leaf *leaf = (Leaf *)object;
    leaves += leaf->number = 1;
    return leaf;
}

static void allocation(void) {
    const size_t items = offsetof(Holder, items);
    void *made[] = {
        counted(arc_new(Leaf)),
        counted(arc_try_new(Leaf)),
        counted(arc_alloc(&Leaf_arc_type, sizeof(Leaf))),
        counted(arc_try_alloc(&Leaf_arc_type, sizeof(Leaf))),
        counted(arc_alloc_unzeroed(&Leaf_arc_type, sizeof(Leaf))),
        arc_new_flex(Holder, items, 3),
        arc_try_new_flex(Holder, items, 3),
        arc_new_flex_unzeroed(Holder, items, 3),
        arc_alloc_flex(&Holder_arc_type, items, sizeof(void *), 3),
        arc_try_alloc_flex(&Holder_arc_type, items, sizeof(void *), 3),
        arc_try_new_flex_unzeroed(Holder, items, 3),
        counted(arc_try_alloc_unzeroed(&Leaf_arc_type, sizeof(Leaf))),
        arc_weak_map_new(),
        arc_weak_map_try_new(),
        arc_collector_try_new(0),
        arc_collector_new(ARC_COLLECTOR_INCREMENTAL),
        arc_collector_new(ARC_COLLECTOR_THREADS_STOPPED),
    };
    for (size_t i = 0; i < sizeof made / sizeof made[0]; i++) {
        REQUIRE(arc_is_unique(made[i]));
        arc_release(made[i]);
    }
}

static void own_storage(void) {
    static Leaf place __attribute__((aligned(16)));
    static ARC_TYPE(Leaf, .finalize = leaf_ends, .reclaim = leaf_ends);
    arc_release(arc_init(&place, &Leaf_arc_type));
}

static void counts_and_stores(void) {
    ARC_AUTO Holder *holder = arc_new(Holder);
    ARC_AUTO Leaf *leaf = counted(arc_new(Leaf));
    arc_store(holder, leaf, leaf);
    arc_store_move(holder, any, arc_retain(leaf));
    arc_store_at(holder, &holder->leaf, leaf);
    arc_store_at_move(holder, &holder->any, arc_retain_tagged(leaf));
    arc_release(arc_try_retain(holder));
    arc_store_private(&holder->any, holder->any);
    arc_store_private_move(&holder->any, arc_take(&holder->any));
    arc_release_tagged(arc_take(&holder->any));
    REQUIRE(arc_count(leaf) == 2 && arc_type_of(leaf) == &Leaf_arc_type);

    arc_weak_store(holder, weak, leaf);
    arc_weak_store_at(holder, &holder->weak, leaf);
    arc_unowned_store(holder, unowned, leaf);
    arc_release(arc_weak_load(&holder->weak));
    arc_release(arc_unowned_load(&holder->unowned));

    arc_atomic_store(&holder->shared, arc_publish(leaf));
    arc_release_shared(arc_retain_shared(leaf));
    ARC_BORROW(Leaf, borrowed, &holder->shared);
    REQUIRE(borrowed == leaf && arc_make_immortal(&constant)->number == 7);
}

static void values(void) {
    ARC_AUTO Holder *holder = arc_new(Holder);
    Value first = {1, counted(arc_new(Twig))};
    Value second;
    arc_value_copy(Value, &second, &first);
    arc_value_store(Value, holder, &holder->value, &first);
    arc_value_store_move(Value, holder, &holder->value, &second);
    REQUIRE(arc_count(first.object) == 2);
    arc_value_drop(Value, NULL, &first);
    REQUIRE(Value_arc_layout.fields->length_size == ARC_TAG_AT(0, sizeof(int)));
    REQUIRE(Value_arc_layout.fields->length_offset == ARC_TAG_RANGE(1, 2));
}

#ifndef __cplusplus
/* clang refuses a compound literal that is not constant if a macro puts it inside a struct. */
static void compound_literals(void) {
    Holder *holder = arc_new(Holder);
    ARC_AUTO Leaf *leaf = counted(arc_new(Twig));
    arc_value_store(Value, holder, &holder->value, &(Value){1, leaf});
    arc_value_store_move(Value, holder, &holder->value, &(Value){1, arc_retain(leaf)});
    arc_store_at(holder, &(Holder *[]){holder}[0]->leaf, leaf);
    holder = arc_resize_move((Holder *[]){holder}[0], items, 9);
    REQUIRE(arc_count(leaf) == 3);
    arc_release(holder);
}
#endif

static void tiers(void) {
    ARC_LOCAL(Leaf, local);
    counted(local);
    arc_region *closed = arc_region_begin(ARC_REGION_CLOSED);
    arc_region_end(closed);
    arc_region *region = arc_region_begin(0);
    arc_release(arc_region_alloc(region, &Holder_arc_type));
    Holder *inside = arc_region_new(region, Holder);
    Holder *copy = arc_region_copy_out(region, inside);
    arc_release(inside);
    arc_region_end(region);
    copy = arc_resize_move(copy, items, 9);
    copy = arc_try_resize_move(copy, items, 12);
    REQUIRE(copy);
    arc_release(copy);

    Leaf *leaf = arc_new_reusing(Leaf, arc_release_for_reuse(counted(arc_new(Leaf))));
    arc_release(arc_alloc_reusing(&Leaf_arc_type, sizeof(Leaf), arc_release_for_reuse(leaf)));
}

static void traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Holder *)self)->any, "any");
}

static void count_edge(void *child, const char *name, void *count) {
    *(int *)count += child == &constant && strcmp(name, "any") == 0;
}

static void clear(void *self) {
    arc_release(arc_take(&((Holder *)self)->any));
}

static void hooks(void) {
    static ARC_TYPE(Holder, .traverse = traverse, .clear = clear);
    ARC_AUTO Holder *holder = arc_new(Holder);
    int edges = 0;
    arc_store(holder, any, (void *)(uintptr_t)&constant);
    arc_each_edge(holder, count_edge, &edges);
    REQUIRE(edges == 1);
}

static void assertions(uint64_t since) {
    Leaf *leaf = arc_new(Leaf);
    arc_weak observer = arc_weak_make(leaf);
    arc_release(leaf);
    ARC_ASSERT_DEAD(observer);
    ARC_ASSERT_NO_LEAKS(since);
}

int main(void) {
    char version[16];
    uint64_t start = arc_diag_checkpoint();
    snprintf(version, sizeof version, "%d.%d.%d", ARC_VERSION_MAJOR, ARC_VERSION_MINOR,
             ARC_VERSION_PATCH);
    REQUIRE(strcmp(version, ARC_VERSION_STRING) == 0 && strcmp(version, arc_version()) == 0);
    REQUIRE(Holder_arc_type.field_count <
            ARC_MAX_FIELDS + ARC_MAX_TYPE_DEPTH + ARC_MAX_LAYOUT_DEPTH);
    allocation();
    own_storage();
    counts_and_stores();
    values();
#ifndef __cplusplus
    compound_literals();
#endif
    tiers();
    hooks();
    REQUIRE(leaves == 0);
    if (arc_diag_enabled())
        assertions(start);
    puts("ok");
}
