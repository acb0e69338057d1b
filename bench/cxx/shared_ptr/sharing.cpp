// The workloads that need weak references or threads.
#include "objects.hpp"

#include <array>
#include <atomic>
#include <shared_mutex>

namespace {

struct Child {
    explicit Child(const Ptr<Child> &above) : parent(above) {}
    Ptr<Child> left, right;
    std::weak_ptr<Child> parent;
};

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

template <unsigned depth>
uint64_t families(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Child> root = build_family(depth, nullptr);
        bench_escape(root.get());
        sum += check_parents(*root, nullptr);
    }
    return sum;
}

uint64_t load_and_drop(const std::weak_ptr<Leaf> &weak, uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        if (Ptr<Leaf> leaf = weak.lock()) {
            bench_escape(leaf.get());
            sum += leaf->value;
        }
    }
    return sum;
}

uint64_t loads(Ptr<Leaf> leaf, uint64_t n) {
    std::weak_ptr<Leaf> weak = leaf;
    uint64_t sum = load_and_drop(weak, n);
    leaf.reset();
    return sum + load_and_drop(weak, 1);
}

uint64_t weak_loads(uint64_t n) {
    return loads(make<Leaf>(3), n);
}

template <class Task>
void on_threads(unsigned count, Task task) {
    bench_threads(
        count, [](void *context, unsigned index) { (*static_cast<Task *>(context))(index); },
        &task);
}

uint64_t contended(uint64_t n) {
    Ptr<Leaf> leaf = make<Leaf>(n);
    on_threads(2, [&](unsigned) { copy_and_drop(leaf, n); });
    return leaf->value;
}

uint64_t unrelated(uint64_t n) {
    std::array<uint64_t, 2> sums{};
    on_threads(2, [&](unsigned index) {
        uint64_t sum = 0;
        for (uint64_t i = n; i > 0; i--)
            sum += loads(make<Leaf>(i), BENCH_LOADS_PER_OBJECT);
        sums[index] = sum;
    });
    return (sums[0] + sums[1]) / 2;
}

using Ring = std::array<Ptr<Node>, BENCH_RING_SLOTS>;

void produce(Ring &ring, uint64_t n) {
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Node> root = build_tree(BENCH_HANDOFF_DEPTH);
        ring[bench_ring_reserve()] = std::move(root);
        bench_ring_push();
    }
}

uint64_t consume(Ring &ring, uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Node> root = std::move(ring[bench_ring_peek()]);
        bench_ring_pop();
        sum += count_nodes(*root);
    }
    return sum;
}

uint64_t handoff(uint64_t n) {
    Ring ring;
    uint64_t sum = 0;
    on_threads(2, [&](unsigned index) {
        if (index == 0)
            produce(ring, n);
        else
            sum = consume(ring, n);
    });
    return sum;
}

template <class Read>
uint64_t read_on(unsigned threads, uint64_t n, Read read) {
    std::array<uint64_t, 2> sums{};
    on_threads(threads, [&](unsigned index) {
        uint64_t sum = 0;
        for (uint64_t left = n; left > 0; left--)
            sum += read();
        sums[index] = sum;
    });
    return (sums[0] + sums[1]) / threads;
}

template <unsigned threads>
uint64_t read_counted(uint64_t n) {
    std::atomic<Ptr<Leaf>> slot = make<Leaf>(3);
    return read_on(threads, n, [&] {
        Ptr<Leaf> setting = slot.load(std::memory_order_acquire);
        bench_escape(setting.get());
        return setting->value;
    });
}

template <unsigned threads>
uint64_t read_borrowed(uint64_t n) {
    std::shared_mutex mutex;
    Ptr<Leaf> setting = make<Leaf>(3);
    return read_on(threads, n, [&] {
        std::shared_lock lock(mutex);
        bench_escape(setting.get());
        return setting->value;
    });
}

} // namespace

void offer_sharing() {
    bench_offer("weak_tree10", families<10>);
    bench_offer("weak_tree18", families<18>);
    bench_offer("retain_shared", retains);
    bench_offer("weak_private", weak_loads);
    bench_offer("weak_shared", weak_loads);
    bench_offer("contended", contended);
    bench_offer("unrelated", unrelated);
    bench_offer("handoff", handoff);
    bench_offer("read_counted1", read_counted<1>);
    bench_offer("read_counted2", read_counted<2>);
    bench_offer("read_borrowed1", read_borrowed<1>);
    bench_offer("read_borrowed2", read_borrowed<2>);
}
