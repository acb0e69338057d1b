/* The workloads' objects in arcrt, through the public API alone. */
#ifndef BENCH_ARCRT_MODEL_H
#define BENCH_ARCRT_MODEL_H

#include "workloads.h"

#include <arcrt.h>

#define retain(p) arc_retain(p)
#define release(p) arc_release(p)
#define publish(p) ((void)arc_publish(p))

typedef arc_weak Weak;
#define weak_init(weak, target) (*(weak) = arc_weak_make(target))
#define weak_load(weak) arc_weak_load(weak)
#define weak_clear(weak) ((void)(weak))

typedef struct Leaf {
    arc_header arc;
    uint64_t value;
} Leaf;
static ARC_TYPE(Leaf);

static inline Leaf *leaf_new(uint64_t value) {
    Leaf *leaf = arc_new(Leaf);
    leaf->value = value;
    return leaf;
}

typedef struct Node {
    arc_header arc;
    struct Node *left, *right;
} Node;
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right)));

static inline Node *node_new(Node *left, Node *right) {
    Node *node = arc_new(Node);
    node->left = left;
    node->right = right;
    return node;
}

typedef struct Child {
    arc_header arc;
    struct Child *left, *right;
    arc_weak parent;
} Child;
static ARC_TYPE(Child, ARC_FIELDS(ARC_STRONG(Child, left), ARC_STRONG(Child, right),
                                  ARC_WEAK(Child, parent)));

static inline Child *child_new(Child *parent) {
    Child *child = arc_new(Child);
    arc_weak_store(child, parent, parent);
    return child;
}

typedef struct Expr {
    arc_header arc;
    ExprKind kind;
} Expr;
static ARC_TYPE(Expr);

#include "expressions.h"

static ARC_SUBTYPE(Atom, Expr);

static inline Expr *atom_new(ExprKind kind, uint64_t value) {
    Atom *atom = arc_new(Atom);
    atom->expr.kind = kind;
    atom->value = value;
    return &atom->expr;
}

static ARC_SUBTYPE(Binary, Expr, ARC_FIELDS(ARC_STRONG(Binary, left), ARC_STRONG(Binary, right)));

static inline Expr *binary_new(Expr *left, uint64_t op, Expr *right) {
    Binary *binary = arc_new(Binary);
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
static ARC_SUBTYPE(Call, Expr, ARC_FIELDS(ARC_STRONG_ARRAY(Call, arguments, count)));

static inline Expr *call_new(Expr *const *arguments, uint32_t count) {
    Call *call = arc_new_flex(Call, arguments, count);
    call->expr.kind = CALL;
    for (; call->count < count; call->count++)
        call->arguments[call->count] = arguments[call->count];
    return &call->expr;
}

typedef struct Blob {
    arc_header arc;
    uint64_t words[];
} Blob;
static ARC_TYPE(Blob);

#define blob_new(length) arc_new_flex(Blob, words, length)
#define blob_words(blob) ((blob)->words)

typedef struct Entry {
    arc_header arc;
    uint64_t key;
    Blob *body;
} Entry;

static inline void entry_finalize(void *self) {
    finalized_keys += ((Entry *)self)->key;
}

static ARC_TYPE(Entry, ARC_FIELDS(ARC_STRONG(Entry, body)), .finalize = entry_finalize);

static inline Entry *entry_new(uint64_t key, Blob *body) {
    Entry *entry = arc_new(Entry);
    entry->key = key;
    entry->body = body;
    return entry;
}

/* `borrowed` is owned through hooks, as a member of a union would be. */
typedef struct Record {
    arc_header arc;
    Blob *own;
    uint64_t stamp;
    Blob *borrowed;
} Record;

static inline void record_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Record *)self)->borrowed, "borrowed");
}

static inline void record_clear(void *self) {
    arc_release(arc_take(&((Record *)self)->borrowed));
}

static ARC_TYPE(Record, ARC_FIELDS(ARC_STRONG(Record, own)), .traverse = record_traverse,
                .clear = record_clear);

static inline Record *record_new(Blob *own, uint64_t stamp, Blob *borrowed) {
    Record *record = arc_new(Record);
    record->own = own;
    record->stamp = stamp;
    record->borrowed = borrowed;
    return record;
}

static inline void offer_model(void) {
    offer_counting();
    offer_tiers();
    offer_memory();
    offer_analysis();
    offer_service();
}

#endif
