/* The types and helpers that the Debug layer's suites share. */
#ifndef TESTS_DIAG_THINGS_H
#define TESTS_DIAG_THINGS_H

#include "support/support.h"

/* Its label, if it has one, is what describe says. */
typedef struct Node {
    arc_header arc;
    void *left;
    void *right;
    arc_weak peer;
    const char *label;
} Node;
ARC_DECLARE(Node);

typedef struct Leaf {
    arc_header arc;
} Leaf;
ARC_DECLARE(Leaf);

/* Holds `item` through hooks, as the edge "item". */
typedef struct Box {
    arc_header arc;
    void *item;
} Box;
ARC_DECLARE(Box);

typedef struct List {
    arc_header arc;
    void **items;
    size_t length;
} List;
ARC_DECLARE(List);

typedef struct Tuple {
    arc_header arc;
    size_t length;
    void *items[];
} Tuple;
ARC_DECLARE(Tuple);

void list_add_move(List *list, void *item);

/* Releases an object that a cycle keeps alive, and returns it. The cycle is torn down when the
 * test's process exits, before any leak checker looks. */
void *abandon(void *object);

/* An owned reference to the oldest of `length` nodes that form a ring through `left`. */
Node *make_ring(size_t length);

/* Texts stay valid until the next call of either. */
const char *report_since(uint64_t since, arc_diag_format format);
const char *captured_stderr(void);
void capture_stderr(void);

#define report() report_since(0, ARC_FORMAT_TEXT)

size_t occurrences(const char *text, const char *part);

#define ck_assert_lacks(text, part)                                                                \
    ck_assert_msg(strstr(text, part) == NULL, "\"%s\" in:\n%.3000s", part, text)

/* Holds a check's counts and result against the designated initializers; the others must be 0. */
#define assert_classes(since, ...) assert_counts(since, (arc_diag_counts){__VA_ARGS__}, __LINE__)
void assert_counts(uint64_t since, arc_diag_counts wanted, int line);

#endif
