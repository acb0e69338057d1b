// Ordinary C++ classes with the default rule for threads. It is built on arc::ref, and with
// BENCH_SHARED_PTR on std::shared_ptr.
#include "workloads.hpp"

#include <memory>
#include <string>
#include <thread>
#include <vector>

#ifdef BENCH_SHARED_PTR
template <class T>
using Ptr = std::shared_ptr<T>;
struct Counted {};
#define EDGES NO_EDGES
#define MAKE std::make_shared
#else
#include <arcrt.hpp>
template <class T>
using Ptr = arc::ref<T>;
using Counted = arc::object;
#define EDGES ARC_CLASS
#define MAKE arc::make
#endif

// Not in the unnamed namespace, where the compiler would know every class that implements them.
struct Readable {
    virtual ~Readable() = default;
    [[nodiscard]] virtual uint64_t read() const = 0;
};

struct Sized {
    virtual ~Sized() = default;
    [[nodiscard]] virtual uint64_t size() const = 0;
};

struct Ranked {
    virtual ~Ranked() = default;
    [[nodiscard]] virtual uint64_t rank() const = 0;
};

namespace {

constexpr unsigned depth = 10;

struct Bare : Counted {
    Ptr<Bare> left, right;
    void link(Ptr<Bare> first, Ptr<Bare> second) {
        left = std::move(first);
        right = std::move(second);
    }
};
EDGES(Bare, left, right);

struct Labelled : Counted {
    std::string label = "leaf";
    Ptr<Labelled> left, right;
    void link(Ptr<Labelled> first, Ptr<Labelled> second) {
        left = std::move(first);
        right = std::move(second);
    }
};
EDGES(Labelled, label, left, right);

struct Branching : Counted {
    virtual ~Branching() = default;
    std::vector<Ptr<Branching>> children;
    void link(Ptr<Branching> first, Ptr<Branching> second) {
        children.reserve(2);
        children.push_back(std::move(first));
        children.push_back(std::move(second));
    }
};
EDGES(Branching, children);

template <class Node>
__attribute__((noinline)) Ptr<Node> build(unsigned levels, uint64_t &nodes) {
    Ptr<Node> node = MAKE<Node>();
    nodes++;
    if (levels > 0)
        node->link(build<Node>(levels - 1, nodes), build<Node>(levels - 1, nodes));
    return node;
}

template <class Node>
uint64_t trees(uint64_t n) {
    uint64_t nodes = 0;
    for (uint64_t i = 0; i < n; i++)
        bench_escape(build<Node>(depth, nodes).get());
    return nodes;
}

template <uint64_t scale>
struct Source : Counted, Readable, Sized, Ranked {
    uint64_t value = scale;
    [[nodiscard]] uint64_t read() const override {
        return value;
    }
    [[nodiscard]] uint64_t size() const override {
        return value * scale;
    }
    [[nodiscard]] uint64_t rank() const override {
        return value + scale;
    }
};

uint64_t interface_calls(uint64_t n) {
    std::vector<Ptr<Readable>> readables;
    std::vector<Ptr<Sized>> sized;
    std::vector<Ptr<Ranked>> ranked;
    auto add = [&](const auto &source) {
        readables.push_back(source);
        sized.push_back(source);
        ranked.push_back(source);
    };
    // In runs, so that the processor predicts the calls and what is left is finding the interface.
    for (int i = 0; i < 128; i++)
        add(MAKE<Source<2>>());
    for (int i = 0; i < 128; i++)
        add(MAKE<Source<3>>());
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        for (const Ptr<Readable> &each : readables)
            sum += each->read();
        for (const Ptr<Sized> &each : sized)
            sum += each->size();
        for (const Ptr<Ranked> &each : ranked)
            sum += each->rank();
    }
    return sum;
}

// Both libraries count with plain arithmetic until the process has had a second thread.
template <bench_workload *workload>
uint64_t after_a_thread(uint64_t n) {
    std::thread([] {}).join();
    bench_start();
    return workload(n);
}

} // namespace

int main(int argc, char **argv) {
    bench_offer("refs", trees<Bare>);
    bench_offer("string", trees<Labelled>);
    bench_offer("vector", trees<Branching>);
    bench_offer("interfaces", interface_calls);
    bench_offer("refs_threaded", after_a_thread<trees<Bare>>);
    bench_offer("string_threaded", after_a_thread<trees<Labelled>>);
    bench_offer("vector_threaded", after_a_thread<trees<Branching>>);
    return bench_main(argc, argv);
}
