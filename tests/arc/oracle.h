/* What the model test holds the runtime against: plain recursive reference counting on integers,
 * and a mark from the roots that knows nothing of counts. Object 0 stands for none. */
#ifndef TESTS_ARC_ORACLE_H
#define TESTS_ARC_ORACLE_H

#include <arcrt.h>

enum {
    MAX_OBJECTS = 400,
    EDGES = 3,
    HANDLES = 10,
    ROOTED_HANDLES = 2 /* the first ones are given to arc_diag_root */
};

typedef struct model_object {
    size_t count; /* zero once dead */
    int edges[EDGES];
    int observed;
    bool shared;
    bool candidate;
    bool finalizes;
    bool has_clear; /* a hook, not the table, releases its edges */
    int dies_with;  /* the dying object that held its last reference */
    uint64_t view;  /* its edges and those of all that it dies with, as its finalizer reads them */
} model_object;

typedef struct model {
    model_object objects[MAX_OBJECTS];
    int made;
    int dying; /* the innermost */
    int handles[HANDLES];
    int order[MAX_OBJECTS]; /* of finalization */
    size_t order_length;

    /* In a defer scope, the releases that one hook or teardown makes all lower their counts before
     * any of those objects goes on to die. */
    bool deferring;

    /* On a short stack, that holds for those of a hook alone. */
    bool short_stack;
} model;

/* Adds the next edge to a view. */
uint64_t model_view_with(uint64_t view, int edge);

void model_release(model *self, int id);
void model_teardown(model *self, int id);
void model_publish(model *self, int id);

/* Marks what handles `first` to `end` - 1 reach by strong edges. */
void model_mark_handles(const model *self, size_t first, size_t end, bool *marks);

/* The classes that a leak report must find. */
arc_diag_counts model_classify(const model *self);

#endif
