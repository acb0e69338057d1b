/* The workloads' objects as GObjects. An instance has a fixed size, so a call's arguments are a
 * second block, and a blob is one of GLib's counted boxes. */
#ifndef BENCH_GOBJECT_MODEL_H
#define BENCH_GOBJECT_MODEL_H

#include "workloads.h"

#include <glib-object.h>

typedef GWeakRef Weak;
#define weak_init(weak, target) g_weak_ref_init(weak, target)
#define weak_load(weak) g_weak_ref_get(weak)
#define weak_clear(weak) g_weak_ref_clear(weak)

typedef struct Blob Blob;
#define blob_new(length) ((Blob *)g_rc_box_alloc((length) * sizeof(uint64_t)))
#define blob_words(blob) ((uint64_t *)(blob))

/* clang-format off */
#define retain(p) _Generic((p), Blob *: g_rc_box_acquire, default: g_object_ref)(p)
/* clang-format on */
#define release(p) g_object_unref(p)
#define publish(p) ((void)(p))
#define is_unique(p) (g_atomic_int_get(&(p)->object.ref_count) == 1)
#define constant(p) (p)
#define retain_known_shared(p) retain(p)
#define release_known_shared(p) release(p)

typedef struct Leaf {
    GObject object;
    uint64_t value;
} Leaf;

typedef struct Node {
    GObject object;
    struct Node *left, *right;
} Node;

typedef struct Child {
    GObject object;
    struct Child *left, *right;
    GWeakRef parent;
} Child;

typedef struct Expr {
    GObject object;
    ExprKind kind;
} Expr;

#include "expressions.h"

typedef struct Call {
    Expr expr;
    uint32_t count;
    Expr **arguments;
} Call;

typedef struct Entry {
    GObject object;
    uint64_t key;
    Blob *body;
} Entry;

typedef struct Record {
    GObject object;
    Blob *own;
    uint64_t stamp;
    Blob *borrowed;
} Record;

#define HEADER GObject object
#include "functional.h"

typedef struct Text {
    GObject object;
    GString *string;
} Text;
#define text_length(text) ((text)->string->len)
#define text_bytes(text) ((text)->string->str)

/* A borrower holds the read lock. */
typedef struct Slot {
    GRWLock lock;
    Leaf *leaf;
} Slot;
#define SLOT_BORROW(name, slot)                                                                    \
    G_GNUC_UNUSED g_autoptr(GRWLockReaderLocker) locker =                                          \
        g_rw_lock_reader_locker_new(&(slot)->lock);                                                \
    Leaf *name = (slot)->leaf

Leaf *slot_load(Slot *slot);
void slot_store(Slot *slot, Leaf *leaf);

Leaf *leaf_new(uint64_t value);
Node *node_new(Node *left, Node *right);
Child *child_new(Child *parent);
Expr *atom_new(ExprKind kind, uint64_t value);
Expr *binary_new(Expr *left, uint64_t op, Expr *right);
Expr *call_new(Expr *const *arguments, uint32_t count);
Entry *entry_new(uint64_t key, Blob *body);
Record *record_new(Blob *own, uint64_t stamp, Blob *borrowed);
Tree *tree_new(bool red, Tree *left, uint32_t key, uint64_t value, Tree *right);
Cons *cons_new(int64_t head, Cons *tail);
Boards *boards_new(Cons *head, Boards *tail);
Text *text_new(uint32_t capacity);
Text *text_append(Text *text, const char *bytes, uint32_t count);

/* Also registers the classes. */
void offer_model(void);

#endif
