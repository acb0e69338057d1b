// The workloads that need weak references or a shared object.
#include "objects.hpp"

namespace {

struct Child final : arc::object {
    explicit Child(const Ptr<Child> &above) : parent(above) {}
    Ptr<Child> left, right;
    arc::weak<Child> parent;
};
ARC_CLASS(Child, left, right, parent);

Ptr<Child> build_family(unsigned depth, const Ptr<Child> &parent) {
    Ptr<Child> node = make<Child>(parent);
    if (depth > 0) {
        node->left = build_family(depth - 1, node);
        node->right = build_family(depth - 1, node);
    }
    return node;
}

uint64_t check_parents(const Child &node, const Child *expected) {
    uint64_t sum = node.parent.lock().get() == expected;
    if (node.left)
        sum += check_parents(*node.left, &node) + check_parents(*node.right, &node);
    return sum;
}

uint64_t families(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Child> root = build_family(10, nullptr);
        bench_escape(root.get());
        sum += check_parents(*root, nullptr);
    }
    return sum;
}

uint64_t shared_retains(uint64_t n) {
    Ptr<Leaf> leaf = arc::publish(make<Leaf>(n));
    copy_and_drop(leaf, n);
    return leaf->value;
}

} // namespace

void offer_sharing() {
    bench_offer("weak_tree10", families);
    bench_offer("retain_ordinary", shared_retains);
}
