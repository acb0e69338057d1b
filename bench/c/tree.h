/* Building and walking a full binary tree. */
#ifndef BENCH_TREE_H
#define BENCH_TREE_H

#include "model.h"

static inline uint64_t count_nodes(const Node *node) {
    return node->left ? 1 + count_nodes(node->left) + count_nodes(node->right) : 1;
}

static inline Node *build_tree(unsigned depth) {
    if (depth == 0)
        return node_new(NULL, NULL);
    Node *left = build_tree(depth - 1);
    return node_new(left, build_tree(depth - 1));
}

#endif
