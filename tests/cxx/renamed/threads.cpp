// Objects that reach other threads in every usual way, none of which publishes them.
#include "names.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr int rounds = 5000;

struct Counted : Object {
    static inline std::atomic<long> live{0};
    explicit Counted(long given = 0) : value(given) {
        live++;
    }
    ~Counted() {
        live--;
    }
    long value;
};

void on_two_threads(const std::function<void()> &step) {
    std::atomic<int> ready{0};
    auto work = [&] {
        for (ready++; ready < 2;)
            std::this_thread::yield();
        for (int i = 0; i < rounds; i++)
            step();
    };
    std::thread other(work);
    work();
    other.join();
}

const Ref<Counted> &constant() {
    static const auto made = MAKE<Counted>();
    return made;
}

// It is made, and counted, before the process has a second thread.
void in_a_static() {
    const std::vector<Ref<Counted>> before(8, constant());
    on_two_threads([] { const std::vector<Ref<Counted>> copies(8, constant()); });
    SHOW(constant().use_count(), Counted::live);
}

void moved_to_a_thread() {
    long result = 0;
    std::thread([job = MAKE<Counted>(42), &result] { result = job->value; }).join();
    SHOW(result, Counted::live);
}

struct Sink : Object {
    virtual ~Sink() = default;
    Ref<Counted> unlisted = MAKE<Counted>();
    std::function<Ref<Counted>()> captured = [held = MAKE<Counted>()] { return held; };
};

struct Flushable {
    virtual ~Flushable() = default;
    long flushes = 7;
};

struct FileSink : Sink, Flushable {
    std::mutex lock;
    Ref<Counted> settings = MAKE<Counted>();
};
ARC_CLASS(FileSink, settings);

void in_members() {
    auto sink = MAKE<FileSink>();
    std::atomic<long> flushes{0};
    on_two_threads([&] {
        const Ref<Counted> copies[] = {sink->unlisted, sink->captured()};
        flushes += Weak<Flushable>(sink).lock()->flushes;
        Ref<Counted> old;
        const std::lock_guard<std::mutex> held(sink->lock);
        old = sink->settings;
        sink->settings = MAKE<Counted>(old->value + 1);
    });
    SHOW(sink->unlisted.use_count(), sink->captured().use_count(), sink->settings->value, flushes,
         Counted::live);
}

struct Monitor : Object {
    std::map<long, Ref<Counted>> recent;
    std::atomic<bool> stopping{false}, busy{false};
    std::thread poller{[this] {
        for (long i = 0; !stopping; i++, busy = true, std::this_thread::yield())
            recent[i % 50] = MAKE<Counted>();
    }};
    Monitor() {
        while (!busy)
            std::this_thread::yield();
    }
    ~Monitor() {
        stopping = true;
        poller.join();
    }
};
ARC_CLASS(Monitor, recent);

void with_a_thread_of_its_own() {
    for (int i = 0; i < 20; i++)
        MAKE<Monitor>();
    SHOW(Counted::live);
}

// Each thread writes its own part, and whichever lets go last reads both.
struct Halves : Object {
    static inline std::atomic<long> sum{0};
    long parts[2] = {};
    ~Halves() {
        sum += parts[0] + parts[1];
    }
};

void dropped_and_locked_at_once() {
    std::vector<Ref<Halves>> owners(rounds);
    std::vector<Weak<Halves>> watchers;
    watchers.reserve(rounds);
    for (auto &owner : owners)
        watchers.emplace_back(owner = MAKE<Halves>());
    std::atomic<long> locked{0};
    std::thread other([&] {
        for (const auto &watcher : watchers)
            if (auto held = watcher.use_count() ? watcher.lock() : nullptr)
                locked += ++held->parts[1];
    });
    for (auto &owner : owners)
        std::exchange(owner, nullptr)->parts[0]++;
    other.join();
    SHOW(Halves::sum - locked);
}

// Its helper holds no reference, and takes the first weak one just as the owner lets go.
struct Raced : Self<Raced> {
    static inline std::atomic<Raced *> next{nullptr};
    static inline std::atomic<long> wrong{0};
    Weak<Raced> taken;
    void help() {
        taken = WEAK_THIS;
        next = nullptr;
    }
    ~Raced() {
        while (next)
            std::this_thread::yield();
        const Weak<Raced> own = WEAK_THIS;
        wrong += !taken.expired() || taken.owner_before(own) || own.owner_before(taken);
    }
};

void observed_as_it_dies() {
    std::atomic<bool> done{false};
    std::thread helper([&] {
        for (unsigned spins = 1; !done; spins++)
            if (Raced *raced = Raced::next)
                raced->help();
            else if (spins % 4096 == 0)
                std::this_thread::yield();
    });
    for (int i = 0; i < rounds; i++) {
        auto raced = MAKE<Raced>();
        Raced::next = raced.get();
        for (int delay = i % 256; delay > 0; delay--)
            (void)done.load();
    }
    done = true;
    helper.join();
    SHOW(Raced::wrong);
}

#ifdef __cpp_lib_atomic_shared_ptr
void in_an_atomic() {
    std::atomic<Ref<Counted>> current{MAKE<Counted>()};
    std::atomic<Weak<Counted>> latest;
    on_two_threads([&] {
        Ref<Counted> seen = current;
        while (!current.compare_exchange_weak(seen, MAKE<Counted>(seen->value + 1))) {
        }
        latest = seen;
        (void)latest.load().lock();
    });
    Ref<Counted> wrong = MAKE<Counted>();
    SHOW(current.compare_exchange_strong(wrong, nullptr));
    SHOW(wrong->value, wrong.use_count(), latest.load().expired());

    std::thread waiter([&] { current.wait(wrong); });
    SHOW(current.exchange(nullptr) == wrong);
    current.notify_one();
    waiter.join();
    SHOW(!current.load(), wrong.use_count());
}
#endif

} // namespace

int main() { // NOLINT(bugprone-exception-escape): that would fail the test
    in_a_static();
    moved_to_a_thread();
    in_members();
    with_a_thread_of_its_own();
    dropped_and_locked_at_once();
    observed_as_it_dies();
#ifdef __cpp_lib_atomic_shared_ptr
    in_an_atomic();
#endif
}
