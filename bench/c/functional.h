/* The objects of the functional programs. A model defines HEADER, the member that starts a counted
 * object, and then includes this. NULL is the empty tree and the empty list. */
#ifndef BENCH_FUNCTIONAL_H
#define BENCH_FUNCTIONAL_H

typedef struct Tree {
    HEADER;
    bool red;
    uint32_t key;
    uint64_t value;
    struct Tree *left, *right;
} Tree;

typedef struct Cons {
    HEADER;
    int64_t head;
    struct Cons *tail;
} Cons;

/* A list of lists. */
typedef struct Boards {
    HEADER;
    Cons *head;
    struct Boards *tail;
} Boards;

#endif
