/* Puts objects and observers in each state, and stops twice for the debugger. */
#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    arc_weak parent;
} Node;

typedef struct Mortal {
    arc_header arc;
} Mortal;

static __attribute__((noinline)) void stop(const void *self) {
    __asm__ __volatile__("" : : "r"(self) : "memory");
}

static void mortal_finalize(void *self) {
    stop(self);
}

static ARC_TYPE(Node, ARC_FIELDS(ARC_WEAK(Node, parent)));
static ARC_TYPE(Mortal, .finalize = mortal_finalize);

static const Node constant = {ARC_STATIC(Node), {0}};

int main(void) {
    ARC_AUTO Node *parent = arc_new(Node);
    ARC_AUTO Node *again = arc_retain(parent);
    ARC_AUTO Node *child = arc_new(Node);
    arc_weak_store(child, parent, parent);
    ARC_AUTO Node *shared = arc_publish(arc_new(Node));
    Node *immortal = arc_make_immortal(arc_new(Node));
    ARC_LOCAL(Node, local);
    arc_region *region = arc_region_begin(0);
    Node *regional = arc_region_new(region, Node);

    Node *gone = arc_new(Node);
    arc_weak dead = arc_weak_make(gone);
    arc_release(gone);
    ARC_AUTO Node *successor = arc_new(Node); /* takes over the dead one's registry entry */
    const struct {
        arc_weak dead, empty, to_shared, to_constant, to_successor, wild;
        arc_unowned unowned;
    } observers = {dead,
                   {0},
                   arc_weak_make(shared),
                   arc_weak_make(&constant),
                   arc_weak_make(successor),
                   {UINT64_MAX},
                   arc_unowned_make(parent)};
    const arc_header garbage = {(const arc_type *)8, 1, 0};

    stop((const void *[]){&observers, &garbage, immortal});
    arc_release(arc_new(Mortal));
    arc_release(regional);
    arc_region_end(region);
}
