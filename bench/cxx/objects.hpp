// The objects and loops that private and shared workloads have in common.
#ifndef BENCH_OBJECTS_HPP
#define BENCH_OBJECTS_HPP

#include "model.hpp"

struct Leaf final : Counted<Leaf> {
    explicit Leaf(uint64_t initial) : value(initial) {}
    uint64_t value;
};
EDGES(Leaf);

struct Node final : Counted<Node> {
    Node() = default;
    Node(Ptr<Node> &&first, Ptr<Node> &&second)
        : left(std::move(first)), right(std::move(second)) {}
    Ptr<Node> left, right;
};
EDGES(Node, left, right);

static inline Ptr<Node> build_tree(unsigned depth) {
    if (depth == 0)
        return make<Node>();
    Ptr<Node> left = build_tree(depth - 1);
    return make<Node>(std::move(left), build_tree(depth - 1));
}

static inline uint64_t count_nodes(const Node &node) {
    return node.left ? 1 + count_nodes(*node.left) + count_nodes(*node.right) : 1;
}

static inline void copy_and_drop(const Ptr<Leaf> &leaf, uint64_t n) {
    for (uint64_t i = 0; i < n; i++)
        bench_escape(Ptr<Leaf>(leaf).get());
}

static inline uint64_t retains(uint64_t n) {
    Ptr<Leaf> leaf = make<Leaf>(n);
    copy_and_drop(leaf, n);
    return leaf->value;
}

#endif
