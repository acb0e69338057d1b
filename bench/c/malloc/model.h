/* The workloads' objects with hand-written malloc and free. Only the types that a workload shares
 * have a count, and it is a plain integer. */
#ifndef BENCH_MALLOC_MODEL_H
#define BENCH_MALLOC_MODEL_H

#include "workloads.h"

#include <stdlib.h>

typedef struct Leaf {
    uint64_t value;
} Leaf;

typedef struct Node {
    struct Node *left, *right;
} Node;

typedef struct Expr {
    uint32_t references;
    ExprKind kind;
} Expr;

#include "expressions.h"

typedef struct Call {
    Expr expr;
    uint32_t count;
    Expr *arguments[];
} Call;

typedef struct Blob {
    uint32_t references;
    uint64_t words[];
} Blob;

typedef struct Entry {
    uint32_t references;
    uint64_t key;
    Blob *body;
} Entry;

typedef struct Record {
    Blob *own;
    uint64_t stamp;
    Blob *borrowed;
} Record;

static inline void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static inline Leaf *leaf_new(uint64_t value) {
    Leaf *leaf = allocate(sizeof *leaf);
    *leaf = (Leaf){value};
    return leaf;
}

static inline Node *node_new(Node *left, Node *right) {
    Node *node = allocate(sizeof *node);
    *node = (Node){left, right};
    return node;
}

static inline void node_free(Node *node) {
    if (node->left)
        node_free(node->left);
    if (node->right)
        node_free(node->right);
    free(node);
}

static inline Expr *atom_new(ExprKind kind, uint64_t value) {
    Atom *atom = allocate(sizeof *atom);
    *atom = (Atom){{1, kind}, value};
    return &atom->expr;
}

static inline Expr *binary_new(Expr *left, uint64_t op, Expr *right) {
    Binary *binary = allocate(sizeof *binary);
    *binary = (Binary){{1, BINARY}, left, op, right};
    return &binary->expr;
}

static inline Expr *call_new(Expr *const *arguments, uint32_t count) {
    Call *call = allocate(sizeof *call + count * sizeof(Expr *));
    *call = (Call){{1, CALL}, count};
    for (uint32_t i = 0; i < count; i++)
        call->arguments[i] = arguments[i];
    return &call->expr;
}

/* NOLINTBEGIN(clang-analyzer-*): it cannot follow the counts */
static inline void expr_release(Expr *expr) {
    if (--expr->references > 0)
        return;
    if (expr->kind == BINARY) {
        expr_release(((Binary *)expr)->left);
        expr_release(((Binary *)expr)->right);
    } else if (expr->kind == CALL) {
        for (uint32_t i = 0; i < ((Call *)expr)->count; i++)
            expr_release(((Call *)expr)->arguments[i]);
    }
    free(expr);
}
/* NOLINTEND(clang-analyzer-*) */

static inline Blob *blob_new(uint32_t length) {
    Blob *blob = allocate(sizeof *blob + length * sizeof(uint64_t));
    blob->references = 1;
    return blob;
}

#define blob_words(blob) ((blob)->words)

static inline void blob_release(Blob *blob) {
    if (--blob->references == 0)
        free(blob);
}

static inline Entry *entry_new(uint64_t key, Blob *body) {
    Entry *entry = allocate(sizeof *entry);
    *entry = (Entry){1, key, body};
    return entry;
}

static inline void entry_release(Entry *entry) {
    if (--entry->references > 0)
        return;
    finalized_keys += entry->key;
    blob_release(entry->body);
    free(entry);
}

static inline Record *record_new(Blob *own, uint64_t stamp, Blob *borrowed) {
    Record *record = allocate(sizeof *record);
    *record = (Record){own, stamp, borrowed};
    return record;
}

static inline void record_free(Record *record) {
    blob_release(record->own);
    blob_release(record->borrowed);
    free(record);
}

#define HEADER uint32_t references
#include "functional.h"

static inline Tree *tree_new(bool red, Tree *left, uint32_t key, uint64_t value, Tree *right) {
    Tree *tree = allocate(sizeof *tree);
    *tree = (Tree){1, red, key, value, left, right};
    return tree;
}

static inline void tree_release(Tree *tree) {
    while (tree && --tree->references == 0) {
        Tree *right = tree->right;
        tree_release(tree->left);
        free(tree);
        tree = right;
    }
}

static inline Cons *cons_new(int64_t head, Cons *tail) {
    Cons *cons = allocate(sizeof *cons);
    *cons = (Cons){1, head, tail};
    return cons;
}

static inline void cons_release(Cons *cons) {
    while (cons && --cons->references == 0) {
        Cons *tail = cons->tail;
        free(cons);
        cons = tail;
    }
}

static inline Boards *boards_new(Cons *head, Boards *tail) {
    Boards *boards = allocate(sizeof *boards);
    *boards = (Boards){1, head, tail};
    return boards;
}

static inline void boards_release(Boards *boards) {
    while (boards && --boards->references == 0) {
        Boards *tail = boards->tail;
        cons_release(boards->head);
        free(boards);
        boards = tail;
    }
}

typedef struct Text {
    uint32_t references, length, capacity;
    char bytes[];
} Text;

static inline Text *text_new(uint32_t capacity) {
    Text *text = allocate(sizeof *text + capacity);
    *text = (Text){1, 0, capacity};
    return text;
}

static inline Text *text_resize(Text *text, uint32_t capacity) {
    Text *moved = realloc(text, sizeof *text + capacity);
    if (!moved)
        bench_fail("out of memory");
    return moved;
}

static inline void text_release(Text *text) {
    if (--text->references == 0)
        free(text);
}

#define is_unique(p) ((p)->references == 1)
#define constant(p) (p)
#define retain(p)                                                                                  \
    __extension__({                                                                                \
        __auto_type retained = (p);                                                                \
        retained->references++;                                                                    \
        retained;                                                                                  \
    })
#define publish(p) ((void)(p))
/* clang-format off */
#define release(p)                                                                                 \
    _Generic((p), Leaf *: free, Node *: node_free, Expr *: expr_release, Entry *: entry_release,   \
             Record *: record_free, Tree *: tree_release, Cons *: cons_release,                    \
             Boards *: boards_release, Text *: text_release)(p)
/* clang-format on */

#include "text.h"

static inline void offer_model(void) {}

#endif
