/* Puts objects and observers in each state, and stops twice for the debugger. */
#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    arc_weak parent;
} Node;

typedef struct Mortal {
    arc_header arc;
} Mortal;

typedef struct Value {
    int8_t tag;
    const void *object;
} Value;

typedef struct Slot {
    const void *key;
    Value value;
} Slot;

typedef struct Map {
    arc_header arc;
    Slot *slots;
    size_t capacity;
    uint8_t length;
    uint64_t words[2];
} Map;

typedef uint64_t Word;

static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, object, tag, -1, 1));
static ARC_LAYOUT(Slot, ARC_STRONG(Slot, key), ARC_EMBEDDED(Slot, value, Value));
static ARC_BOXED_LAYOUT(Word, 48, 0xFFFC, 0xFFFC);
static ARC_TYPE(Map, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Map, slots, capacity, Slot),
                                ARC_EMBEDDED_ARRAY(Map, words, length, Word)));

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

    Slot slots[] = {{immortal, {2, immortal}}, {NULL, {-1, immortal}}};
    const Map map = {ARC_STATIC(Map),
                     slots,
                     2,
                     2,
                     {(uintptr_t)immortal, (Word)0xFFFC << 48 | (uintptr_t)immortal}};

    stop((const void *[]){&observers, &garbage, immortal, &map});
    arc_release(arc_new(Mortal));
    arc_release(regional);
    arc_region_end(region);
}
