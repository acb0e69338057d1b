/* Commits the misuse that its argument names, and prints the fault. With no argument it lists those
 * that its profile notices. */
#include "plant.h"

#include <arcrt.h>

typedef struct Leaf {
    arc_header arc;
} Leaf;

typedef struct Node {
    arc_header arc;
    void *next;
    Leaf *leaf;
    arc_unowned boss;
} Node;

typedef struct Text {
    arc_header arc;
    uint64_t words[];
} Text;

static void *kept;

static void resurrect(void *self) {
    kept = arc_retain(self);
}

static void release_self(void *self) {
    arc_release(self);
}

static void traverse_next(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Node *)self)->next, "next");
}

static void clear_nothing(void *self) {
    (void)self;
}

typedef Leaf Phoenix, Spendthrift;
typedef Node Forgetful;
static ARC_TYPE(Leaf);
static ARC_TYPE(Text);
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_STRONG_OF(Node, leaf, Leaf),
                                 ARC_UNOWNED(Node, boss)));
static ARC_TYPE(Phoenix, .finalize = resurrect);
static ARC_TYPE(Spendthrift, .finalize = release_self);
static ARC_TYPE(Forgetful, .traverse = traverse_next, .clear = clear_nothing);

static void pass_the_limit(void) {
    arc_heap_set_limit(100000);
    kept = arc_alloc(&Leaf_arc_type, 200000);
}

static void overflow_a_size(void) {
    kept = arc_new_flex(Text, words, SIZE_MAX / 4);
}

static void read_a_dead_unowned(void) {
    Node *node = arc_new(Node);
    Leaf *boss = arc_new(Leaf);
    arc_unowned_store(node, boss, boss);
    arc_release(boss);
    kept = arc_unowned_load(&node->boss);
}

static void resurrect_in_a_finalizer(void) {
    arc_release(is_planted("fault") ? arc_new(Spendthrift) : arc_new(Phoenix));
}

static void release_in_a_finalizer(void) {
    arc_release(arc_new(Spendthrift));
}

/* Not ARC_LOCAL, since on WebAssembly the end of a scope has no site. */
static void outlive_a_local(void) {
    Leaf storage;
    kept = arc_retain(arc_local_begin(&storage, &Leaf_arc_type));
    arc_local_end(kept);
    kept = NULL;
}

static void outlive_a_region(void) {
    arc_region *region = arc_region_begin(0);
    kept = arc_region_new(region, Leaf);
    arc_region_end(region);
}

static void publish_a_local(void) {
    ARC_LOCAL(Leaf, local);
    arc_store_at(NULL, &kept, local);
}

static void allocate_too_little(void) {
    kept = arc_alloc(&Text_arc_type, 8);
}

static void allocate_with_no_type(void) {
    kept = arc_alloc(NULL, 32);
}

static void misalign_storage(void) {
    static uint64_t storage[4];
    kept = arc_init((char *)storage + 1, &Leaf_arc_type);
}

static void resize_what_is_not_unique(void) {
    Text *text = arc_new_flex(Text, words, 1);
    kept = arc_resize_move(arc_retain(text), words, 2);
}

static void free_a_live_object(void) {
    arc_free(arc_new(Leaf));
}

static void give_unknown_flags(void) {
    kept = arc_region_begin(0xABC0);
}

static void release_twice(void) {
    Leaf *leaf = arc_new(Leaf);
    arc_release(leaf);
    arc_release(leaf);
}

static void store_the_dead(void) {
    Node *node = arc_new(Node);
    Node *other = arc_new(Node);
    Leaf *leaf = arc_new(Leaf);
    arc_store_move(other, leaf, leaf);
    arc_release(other);
    arc_store(node, leaf, leaf);
}

static void store_no_object(void) {
    static uint64_t stranger[4];
    Node *node = arc_new(Node);
    arc_store(node, next, stranger);
}

static void store_the_wrong_type(void) {
    Node *node = arc_new(Node);
    arc_store(node, leaf, (Leaf *)arc_new(Node));
}

static void forget_in_clear(void) {
    Node *node = arc_new(Forgetful);
    node->next = arc_new(Leaf);
    arc_release(node);
}

static void leave_a_closed_region(void) {
    arc_region *region = arc_region_begin(ARC_REGION_CLOSED);
    Node *node = arc_region_new(region, Node);
    node->next = arc_new(Leaf);
    arc_release(node);
    arc_region_end(region);
}

#define ANY(name)                                                                                  \
    { #name, name, false }
#define DEBUG_ONLY(name)                                                                           \
    { #name, name, true }

static const struct {
    const char *name;
    void (*commit)(void);
    bool debug_only;
} misuses[] = {ANY(pass_the_limit),         ANY(overflow_a_size),
               ANY(read_a_dead_unowned),    ANY(resurrect_in_a_finalizer),
               ANY(release_in_a_finalizer), ANY(outlive_a_local),
               ANY(outlive_a_region),       ANY(publish_a_local),
               ANY(allocate_too_little),    ANY(allocate_with_no_type),
               ANY(misalign_storage),       ANY(resize_what_is_not_unique),
               ANY(free_a_live_object),     ANY(give_unknown_flags),
               DEBUG_ONLY(release_twice),   DEBUG_ONLY(store_the_dead),
               DEBUG_ONLY(store_no_object), DEBUG_ONLY(store_the_wrong_type),
               DEBUG_ONLY(forget_in_clear), DEBUG_ONLY(leave_a_closed_region)};

/* It returns, so that the runtime prints the message and aborts. */
static void print_kind(const arc_fault *fault) {
    printf("fault %d, of type %s\n", (int)fault->kind, fault->type ? fault->type->name : "none");
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    arc_set_fault_handler(print_kind);
    for (size_t i = 0; i < sizeof misuses / sizeof *misuses; i++) {
        if (argc == 1 && (arc_diag_enabled() || !misuses[i].debug_only))
            puts(misuses[i].name);
        else if (argc > 1 && strcmp(argv[1], misuses[i].name) == 0)
            misuses[i].commit();
    }
}
