/* Types that the core's suites share. They are in a header so that the compiler sees each
 * descriptor, and the inline paths are the ones under test. */
#ifndef TESTS_ARC_FIXTURES_H
#define TESTS_ARC_FIXTURES_H

#include "support/support.h"

#include <sched.h>

#define FIXTURE static __attribute__((unused))

/* An assertion for loops and threads. A ck_assert that passes writes to a file under a mutex, which
 * is slow and would order the threads. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("'%s' failed", #condition);                                               \
    } while (0)

#define IMMEDIATE(n) ((void *)((uintptr_t)(n) << 3 | 1))
#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__((array)[0])))

/* Hooks write a letter each to the journal, so that an order of events is a string. */
FIXTURE char journal[1024];
FIXTURE size_t journal_length;

FIXTURE void note(char letter) {
    if (letter == '\0')
        return;
    require(journal_length + 1 < sizeof journal);
    journal[journal_length++] = letter;
}

/* Checks what has happened since the last check. */
#define ck_assert_journal(expected)                                                                \
    do {                                                                                           \
        journal[journal_length] = '\0';                                                            \
        ck_assert_str_eq(journal, expected);                                                       \
        journal_length = 0;                                                                        \
    } while (0)

/* Counters that any thread may touch. Relaxed, so that they order nothing. */
FIXTURE size_t bump(size_t *counter) {
    return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

FIXTURE size_t peek(const size_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

FIXTURE void wait_for(const size_t *counter, size_t least) {
    while (peek(counter) < least)
        sched_yield();
}

/* Its finalizer counts itself, notes the name unless that is zero, and calls `on_finalize`. */
typedef struct Node {
    arc_header arc;
    void *left, *right;
    arc_weak parent;
    void (*on_finalize)(struct Node *self);
    void *context;
    char name;
} Node;

FIXTURE size_t finalized;

FIXTURE void node_finalize(void *self) {
    Node *node = self;
    bump(&finalized);
    note(node->name);
    if (node->on_finalize)
        node->on_finalize(node);
}

static ARC_TYPE(Node,
                ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right), ARC_WEAK(Node, parent)),
                .finalize = node_finalize);

/* The makers consume the children. */
FIXTURE Node *branch(char name, void *left, void *right) {
    Node *node = arc_new(Node);
    node->name = name;
    node->left = left;
    node->right = right;
    return node;
}

FIXTURE Node *leaf(char name) {
    return branch(name, NULL, NULL);
}

FIXTURE Node *acting(char name, void (*on_finalize)(Node *), void *context) {
    Node *node = leaf(name);
    node->on_finalize = on_finalize;
    node->context = context;
    return node;
}

/* For `acting`: the context is a reference that no table or hook reports. */
FIXTURE void release_context(Node *self) {
    arc_release(self->context);
    note('.');
}

/* No hooks, so it takes every fast path. */
typedef struct Pair {
    arc_header arc;
    void *first, *second;
} Pair;

static ARC_TYPE(Pair, ARC_FIELDS(ARC_STRONG(Pair, first), ARC_STRONG(Pair, second)));

FIXTURE Pair *pair(void *first, void *second) {
    Pair *made = arc_new(Pair);
    made->first = first;
    made->second = second;
    return made;
}

typedef Pair SharedPair;

static ARC_TYPE(SharedPair, ARC_FIELDS(ARC_STRONG(Pair, first), ARC_STRONG(Pair, second)),
                .flags = ARC_TYPE_SHARED);

/* All of its edges are known only to its hooks. */
typedef struct Box {
    arc_header arc;
    void *items[2];
    arc_weak watched;
    arc_unowned relied_on;
} Box;

FIXTURE void box_traverse(const void *self, arc_visitor *visitor) {
    const Box *box = self;
    arc_visit(visitor, box->items[0], "item");
    arc_visit(visitor, box->items[1], "item");
    arc_visit_weak(visitor, &box->watched, "watched");
    arc_visit_unowned(visitor, &box->relied_on, "relied_on");
}

FIXTURE void box_clear(void *self) {
    Box *box = self;
    void *first = arc_take(&box->items[0]);
    void *second = arc_take(&box->items[1]);
    arc_release_tagged(first);
    arc_release_tagged(second);
}

static ARC_TYPE(Box, .traverse = box_traverse, .clear = box_clear);

FIXTURE Box *box(void *first, void *second) {
    Box *made = arc_new(Box);
    made->items[0] = first;
    made->items[1] = second;
    return made;
}

typedef struct Vector {
    arc_header arc;
    size_t length;
    void *items[];
} Vector;

static ARC_TYPE(Vector, ARC_FIELDS(ARC_STRONG_ARRAY(Vector, items, length)));

/* One leaf for each letter. */
FIXTURE Vector *vector_of(const char *names) {
    Vector *vector = arc_new_flex(Vector, items, strlen(names));
    for (; *names; names++)
        vector->items[vector->length++] = leaf(*names);
    return vector;
}

typedef struct List {
    arc_header arc;
    void **items;
    uint32_t length;
} List;

static ARC_TYPE(List, ARC_FIELDS(ARC_STRONG_BUFFER(List, items, length)));

FIXTURE List *append(List *list, void *item) {
    void **items = reallocarray(list->items, list->length + 1, sizeof(void *));
    require(items);
    list->items = items;
    items[list->length++] = NULL;
    arc_store_at_move(list, &items[list->length - 1], item);
    return list;
}

typedef struct Bytes {
    arc_header arc;
    unsigned char data[];
} Bytes;

static ARC_TYPE(Bytes);

FIXTURE bool all_bytes_are(const void *memory, size_t size, unsigned char value) {
    const unsigned char *bytes = memory;
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* A descriptor made at run time, inside the Node that owns it. Its instances are Pairs. */
typedef struct Class {
    Node node;
    arc_type instances;
} Class;

static ARC_SUBTYPE(Class, Node);

FIXTURE Class *class_named(char name) {
    Class *made = arc_new(Class);
    made->node.name = name;
    made->instances = Pair_arc_type;
    made->instances.name = "Instance";
    made->instances.owner = made;
    return made;
}

FIXTURE Pair *instance_of(const Class *owner) {
    return arc_alloc(&owner->instances, sizeof(Pair));
}

/* Switches to a new context whose bounds put the caller in the last quarter of its stack, and
 * returns the context before. */
#define enter_short_stack() enter_short_stack_below(__builtin_alloca(room_to_skip()))

/* The bounds reach far above the caller, and a 32-bit stack may start at the very last addresses.
 */
static __attribute__((noinline, unused)) size_t room_to_skip(void) {
    return UINTPTR_MAX - (uintptr_t)__builtin_frame_address(0) < 2 << 20 ? 2 << 20 : 16;
}

static __attribute__((noinline, unused)) arc_context *
enter_short_stack_below(volatile char *skipped) {
    skipped[0] = 0;
    arc_context *context = arc_context_new();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t below = here < (1 << 20) ? here - 16 : 1 << 19;
    uintptr_t room = UINTPTR_MAX - (here - below);
    arc_context_set_stack(context, (void *)(here - below), room < 8 << 20 ? room : 8 << 20);
    return arc_context_switch(context);
}

/* Runs `body` on that many threads at once, and waits for them. */
FIXTURE void run_threads(size_t count, void *(*body)(void *), void *argument) {
    pthread_t threads[8];
    require(count <= COUNT_OF(threads));
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(body, argument);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
}

FIXTURE void *release_on_thread(void *object) {
    arc_release(object);
    return NULL;
}

FIXTURE void *do_nothing(void *unused) {
    return unused;
}

/* From then on, a collector leaves shared objects alone. WebAssembly's always does. */
FIXTURE void start_a_thread_once(void) {
    if (arc_impl_is_single_threaded())
        join_thread(start_thread(do_nothing, NULL));
}

#endif
