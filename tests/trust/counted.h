/* A node type whose live instances are counted, for the suites in this folder. */
#ifndef TESTS_COUNTED_H
#define TESTS_COUNTED_H

#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak peer;
} Node;

static long nodes_alive;

static inline long live_nodes(void) {
    return __atomic_load_n(&nodes_alive, __ATOMIC_RELAXED);
}

static void node_finalize(void *self) {
    (void)self;
    __atomic_fetch_sub(&nodes_alive, 1, __ATOMIC_RELAXED);
}

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, peer)),
                .finalize = node_finalize);

/* Counts a new node, or passes NULL on. */
static inline Node *counted(void *node) {
    __atomic_fetch_add(&nodes_alive, node != NULL, __ATOMIC_RELAXED);
    return node;
}

/* With `observed`, each node but the head has a weak link to the one before it. */
static inline Node *new_list(size_t length, bool observed) {
    Node *head = NULL;
    for (; length > 0; length--) {
        Node *node = counted(arc_new(Node));
        node->next = head;
        if (head && observed)
            arc_weak_store(head, peer, node);
        head = node;
    }
    return head;
}

#endif
