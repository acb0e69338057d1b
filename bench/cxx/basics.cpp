// The workloads that need only a count, on one thread.
#include "objects.hpp"

namespace {

uint64_t alloc(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Leaf> leaf = make<Leaf>(i);
        bench_escape(leaf.get());
        sum += leaf->value;
    }
    return sum;
}

template <unsigned depth>
uint64_t trees(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Node> root = build_tree(depth);
        bench_escape(root.get());
        sum += count_nodes(*root);
    }
    return sum;
}

} // namespace

void offer_basics() {
    bench_offer("alloc", alloc);
    bench_offer("tree10", trees<10>);
    bench_offer("tree18", trees<18>);
    bench_offer("retain_private", retains);
}
