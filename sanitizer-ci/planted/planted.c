/* usage: planted SCENARIO
 *
 * Real faults that a tool must find, and correct programs that it must leave alone. The file
 * `expected` says which is which. With no tool watching, each of the memory faults passes quietly.
 */
#include <arcrt.h>

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak peer;
    volatile long left, right;
    volatile char bytes[];
} Node;

static volatile long sink;

static void node_finalize(void *self) {
    if (((Node *)self)->left + ((Node *)self)->right < 0)
        abort();
}

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, peer)),
                .finalize = node_finalize);

typedef Node Plain;
static ARC_TYPE(Plain);

static Node *global;
static arc_weak global_observer;
static arc_atomic global_cell;

/* ---- Memory ---- */

static void use_after_release(void) {
    Node *node = arc_new(Node);
    arc_release(node);
    sink = node->left;
}

static void retain_after_release(void) {
    Node *node = arc_new(Node);
    arc_release(node);
    global = arc_retain(node);
}

/* The byte is within the 16-byte grain that a size class would round up to. */
static void overflow(void) {
    ARC_AUTO Node *node = arc_new_flex(Node, bytes, 5);
    node->bytes[5 + sink] = 1;
}

static void use_after_region(void) {
    arc_region *region = arc_region_begin(0);
    Plain *plain = arc_region_new(region, Plain);
    arc_release(plain);
    arc_region_end(region);
    sink = plain->left;
}

static void leak(void) {
    arc_new(Node)->left = 1;
}

static void leaked_cycle(void) {
    Node *node = arc_new(Node);
    node->next = arc_new(Node);
    node->next->next = node;
}

/* The registry's pointer to it must not count as a reference. */
static void leak_of_an_observed(void) {
    global_observer = arc_weak_make(arc_new(Node));
}

static void signed_overflow(void) {
    sink = LONG_MAX;
    sink = sink + 1;
}

static void forgotten_immortal(void) {
    Node *node = arc_new(Node);
    node->next = arc_new(Node);
    arc_make_immortal(node);
}

static void kept_in_a_global(void) {
    arc_diag_root(&global);
    arc_store_at_move(NULL, &global, arc_new(Node));
}

/* ---- Threads ---- */

static bool first_is_done;

static void *run_first(void *action) {
    (*(void (**)(void))action)();
    __atomic_store_n(&first_is_done, true, __ATOMIC_RELAXED);
    return NULL;
}

/* One after the other in time, on two threads, but with no synchronization between them. */
static void unordered(void (*first)(void), void (*second)(void)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_first, &first) != 0)
        abort();
    while (!__atomic_load_n(&first_is_done, __ATOMIC_RELAXED))
        sched_yield();
    second();
    pthread_join(thread, NULL);
}

static void write_left(void) {
    global->left = 1;
}

static void field_race(void) {
    global = arc_publish(arc_new(Node));
    unordered(write_left, write_left);
    arc_release(global);
}

/* On objects of its own. The runtime's locks must not pass for the program's synchronization. */
static void make_runtime_calls(void) {
    arc_defer_scope scope = arc_defer_begin();
    Node *node = arc_new(Node);
    arc_weak_store(arc_publish(node), peer, node);
    arc_release(arc_weak_load(&node->peer));
    arc_release(node);
    arc_defer_end(scope);
}

static void write_left_amid_runtime_calls(void) {
    make_runtime_calls();
    write_left();
    make_runtime_calls();
}

static void race_amid_runtime_calls(void) {
    global = arc_publish(arc_new(Node));
    unordered(write_left_amid_runtime_calls, write_left_amid_runtime_calls);
    arc_release(global);
}

static void retain_the_global(void) {
    arc_retain(global);
}

static void missing_publish(void) {
    global = arc_new(Node);
    unordered(retain_the_global, retain_the_global);
}

static void retain_its_child(void) {
    arc_retain(global->next);
}

static void plain_store_in_shared(void) {
    global = arc_publish(arc_new(Node));
    global->next = arc_new(Node);
    unordered(retain_its_child, retain_its_child);
}

static void write_left_and_release(void) {
    write_left();
    arc_release(global);
}

static void write_right_and_release(void) {
    global->right = 1;
    arc_release(global);
}

/* The finalizer reads both fields. */
static void release_without_join(void) {
    global = arc_retain(arc_publish(arc_new(Node)));
    unordered(write_left_and_release, write_right_and_release);
}

static void make_and_observe(void) {
    global = arc_new(Node);
    write_left();
    arc_weak_store_at(NULL, &global_observer, global);
}

static void load_and_read(void) {
    ARC_AUTO Node *node = arc_weak_load(&global_observer);
    sink = node->left;
}

static void hand_over_by_weak_slot(void) {
    unordered(make_and_observe, load_and_read);
    arc_release(global);
}

static void make_and_store(void) {
    ARC_AUTO Node *node = arc_new(Node);
    node->left = 1;
    arc_atomic_store(&global_cell, node);
}

static void take_and_read(void) {
    ARC_AUTO Node *node = arc_atomic_exchange(&global_cell, NULL);
    sink = node->left;
}

static void hand_over_by_atomic(void) {
    unordered(make_and_store, take_and_read);
}

static void write_if_unique(void) {
    if (!arc_is_unique(global))
        abort();
    write_left_and_release();
}

static void write_once_unique(void) {
    global = arc_retain(arc_publish(arc_new(Node)));
    unordered(write_left_and_release, write_if_unique);
}

/* So many that their registry entries go back to the common supply, for the next thread to take. */
static void observe_private_objects(void) {
    ARC_AUTO Node *head = NULL;
    for (int i = 0; i < 2000; i++) {
        Node *node = arc_new(Node);
        node->next = head;
        arc_weak_store(node, peer, node);
        arc_release(arc_weak_load(&node->peer));
        head = node;
    }
}

static void unrelated_observers(void) {
    unordered(observe_private_objects, observe_private_objects);
}

#define SCENARIO(name)                                                                             \
    { #name, name }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {SCENARIO(use_after_release),
                 SCENARIO(retain_after_release),
                 SCENARIO(overflow),
                 SCENARIO(use_after_region),
                 SCENARIO(leak),
                 SCENARIO(leaked_cycle),
                 SCENARIO(leak_of_an_observed),
                 SCENARIO(signed_overflow),
                 SCENARIO(forgotten_immortal),
                 SCENARIO(kept_in_a_global),
                 SCENARIO(field_race),
                 SCENARIO(race_amid_runtime_calls),
                 SCENARIO(missing_publish),
                 SCENARIO(plain_store_in_shared),
                 SCENARIO(release_without_join),
                 SCENARIO(hand_over_by_weak_slot),
                 SCENARIO(hand_over_by_atomic),
                 SCENARIO(write_once_unique),
                 SCENARIO(unrelated_observers)};

static void *run_scenario(void *row) {
    scenarios[(size_t)row].run();
    return NULL;
}

/* The scenario has a thread of its own, so that no stale stack word hides a leak. */
int main(int argc, char **argv) {
    for (size_t row = 0; argc == 2 && row < sizeof scenarios / sizeof *scenarios; row++) {
        pthread_t thread;
        if (strcmp(argv[1], scenarios[row].name) == 0)
            return pthread_create(&thread, NULL, run_scenario, (void *)row) ||
                   pthread_join(thread, NULL);
    }
    (void)fprintf(stderr, "usage: planted SCENARIO, one of those in the file `expected`\n");
    return 2;
}
