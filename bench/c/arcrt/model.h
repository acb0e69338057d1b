/* The workloads' objects in arcrt, through the public API alone. */
#ifndef BENCH_ARCRT_MODEL_H
#define BENCH_ARCRT_MODEL_H

#include "descriptors.h"
#include "workloads.h"

#define retain(p) arc_retain(p)
#define release(p) arc_release(p)
#define publish(p) ((void)arc_publish(p))
#define is_unique(p) arc_is_unique(p)
#define constant(p) arc_make_immortal(p)
#define retain_known_shared(p) arc_retain_shared(p)
#define release_known_shared(p) arc_release_shared(p)

typedef arc_atomic Slot;
#define slot_load(slot) arc_atomic_load(slot)
#define slot_store(slot, leaf) arc_atomic_store(slot, leaf)
#define SLOT_BORROW(name, slot) ARC_BORROW(Leaf, name, slot)

typedef arc_weak Weak;
#define weak_init(weak, target) (*(weak) = arc_weak_make(target))
#define weak_load(weak) arc_weak_load(weak)
#define weak_clear(weak) ((void)(weak))

typedef struct Leaf {
    arc_header arc;
    uint64_t value;
} Leaf;
TYPE(Leaf);

static inline Leaf *leaf_new(uint64_t value) {
    Leaf *leaf = NEW(Leaf);
    leaf->value = value;
    return leaf;
}

typedef struct Node {
    arc_header arc;
    struct Node *left, *right;
} Node;
TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right)));

static inline Node *node_new(Node *left, Node *right) {
    Node *node = NEW(Node);
    node->left = left;
    node->right = right;
    return node;
}

typedef struct Child {
    arc_header arc;
    struct Child *left, *right;
    arc_weak parent;
} Child;
TYPE(Child, ARC_FIELDS(ARC_STRONG(Child, left), ARC_STRONG(Child, right), ARC_WEAK(Child, parent)));

static inline Child *child_new(Child *parent) {
    Child *child = NEW(Child);
    arc_weak_store(child, parent, parent);
    return child;
}

typedef struct Expr {
    arc_header arc;
    ExprKind kind;
} Expr;
TYPE(Expr);

#include "expressions.h"

SUBTYPE(Atom, Expr);

static inline Expr *atom_new(ExprKind kind, uint64_t value) {
    Atom *atom = NEW(Atom);
    atom->expr.kind = kind;
    atom->value = value;
    return &atom->expr;
}

SUBTYPE(Binary, Expr, ARC_FIELDS(ARC_STRONG(Binary, left), ARC_STRONG(Binary, right)));

static inline Expr *binary_new(Expr *left, uint64_t op, Expr *right) {
    Binary *binary = NEW(Binary);
    binary->expr.kind = BINARY;
    binary->left = left;
    binary->op = op;
    binary->right = right;
    return &binary->expr;
}

typedef struct Call {
    Expr expr;
    uint32_t count;
    Expr *arguments[];
} Call;
SUBTYPE(Call, Expr, ARC_FIELDS(ARC_STRONG_ARRAY(Call, arguments, count)));

static inline Expr *call_new(Expr *const *arguments, uint32_t count) {
    Call *call = NEW_FLEX(Call, arguments, count);
    call->expr.kind = CALL;
    for (; call->count < count; call->count++)
        call->arguments[call->count] = arguments[call->count];
    return &call->expr;
}

typedef struct Blob {
    arc_header arc;
    uint64_t words[];
} Blob;
TYPE(Blob);

#define blob_new(length) NEW_UNZEROED(Blob, words, length)
#define blob_words(blob) ((blob)->words)

typedef struct Entry {
    arc_header arc;
    uint64_t key;
    Blob *body;
} Entry;

static inline void entry_finalize(void *self) {
    finalized_keys += ((Entry *)self)->key;
}

TYPE(Entry, ARC_FIELDS(ARC_STRONG(Entry, body)), .finalize = entry_finalize);

static inline Entry *entry_new(uint64_t key, Blob *body) {
    Entry *entry = NEW(Entry);
    entry->key = key;
    entry->body = body;
    return entry;
}

typedef struct Record {
    arc_header arc;
    Blob *own;
    uint64_t stamp;
    Blob *borrowed;
} Record;
TYPE(Record, ARC_FIELDS(ARC_STRONG(Record, own), ARC_STRONG(Record, borrowed)));

static inline Record *record_new(Blob *own, uint64_t stamp, Blob *borrowed) {
    Record *record = NEW(Record);
    record->own = own;
    record->stamp = stamp;
    record->borrowed = borrowed;
    return record;
}

#define HEADER arc_header arc
#include "functional.h"

TYPE(Tree, ARC_FIELDS(ARC_STRONG(Tree, left), ARC_STRONG(Tree, right)));

static inline Tree *tree_new(bool red, Tree *left, uint32_t key, uint64_t value, Tree *right) {
    Tree *tree = NEW(Tree);
    tree->red = red;
    tree->key = key;
    tree->value = value;
    tree->left = left;
    tree->right = right;
    return tree;
}

TYPE(Cons, ARC_FIELDS(ARC_STRONG(Cons, tail)));

static inline Cons *cons_new(int64_t head, Cons *tail) {
    Cons *cons = NEW(Cons);
    cons->head = head;
    cons->tail = tail;
    return cons;
}

TYPE(Boards, ARC_FIELDS(ARC_STRONG(Boards, head), ARC_STRONG(Boards, tail)));

static inline Boards *boards_new(Cons *head, Boards *tail) {
    Boards *boards = NEW(Boards);
    boards->head = head;
    boards->tail = tail;
    return boards;
}

typedef struct Text {
    arc_header arc;
    uint32_t length, capacity;
    char bytes[];
} Text;
TYPE(Text);

static inline Text *text_new(uint32_t capacity) {
    Text *text = NEW_UNZEROED(Text, bytes, capacity);
    text->capacity = capacity;
    return text;
}

#define text_resize(text, capacity) arc_resize_move(text, bytes, capacity)
#include "text.h"

static inline void offer_model(void) {
    offer_counting();
    offer_readers();
    offer_variants();
#ifndef BENCH_AT_RUN_TIME
    offer_idioms();
    offer_tiers();
    offer_memory();
    offer_analysis();
    offer_service();
#endif
}

#endif
