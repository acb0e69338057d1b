// Objects that other threads use under locks of their own, and destructors that yield.
#include "common.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <sys/mman.h>

#ifdef __GLIBC__
#include <ucontext.h>
#endif

namespace {

// Counts the walks of the runtime, each of which would race with a thread that changes the list.
struct Watched : std::list<arc::ref<Person>> {
    static inline std::atomic<int> walks{0};
    iterator begin() {
        walks++;
        return list::begin();
    }
};

struct Pool : arc::object {
    std::mutex lock;
    Watched jobs;
    std::atomic<bool> stopping{false};
    std::atomic<int> turns{0};
    pthread_t worker{};
    bool started = false;

    // The worker has no count, so the destructor has to stop it.
    void start() {
        started = true;
        worker = start_thread([](void *self) { return static_cast<Pool *>(self)->work(); }, this);
        while (turns < 2)
            sched_yield();
    }
    void *work() {
        for (; !stopping; sched_yield(), turns++) {
            const std::lock_guard<std::mutex> guard(lock);
            jobs.push_back(jobs.front());
            jobs.pop_front();
        }
        return nullptr;
    }
    size_t size() {
        const std::lock_guard<std::mutex> guard(lock);
        return jobs.size();
    }
    ~Pool() {
        stopping = true;
        if (started)
            join_thread(worker);
    }
};
ARC_CLASS(Pool, jobs);

arc::ref<Pool> shared_pool() {
    auto pool = arc::make<Pool>();
    pool->jobs.push_back(arc::make<Person>("Job"));
    arc::publish(pool);
    ck_assert_int_eq(Watched::walks.exchange(0), 1);
    return pool;
}

START_TEST(nothing_walks_a_container_before_the_destructor_has_stopped_its_worker)
{
    shared_pool()->start();
    ck_assert_int_eq(Watched::walks, 0);
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

START_TEST(a_call_through_a_reference_walks_no_container)
{
    auto pool = shared_pool();
    ck_assert_uint_eq(pool->size(), 1);

    // Neither does one after a private object has gone into the heap just beside an element.
    std::list<arc::ref<Person>> neighbours;
    for (int i = 0; i < 100; i++) {
        pool->jobs.push_back(pool->jobs.front());
        neighbours.push_back(arc::make<Person>("Private"));
        pool->size();
    }
    ck_assert_int_eq(Watched::walks, 0);
}
END_TEST

// Stands for a vector that another thread is moving, one pointer at a time.
struct Moving : std::vector<arc::ref<Person>> {
    static inline std::atomic<int> walks{0};
    iterator begin() {
        walks++;
        return vector::begin();
    }
    void set_ends(uintptr_t start, uintptr_t finish) {
        auto *words = reinterpret_cast<volatile std::atomic<uintptr_t> *>(this);
        words[0] = start;
        words[1] = finish;
    }
};

struct Mover : arc::object {
    Moving parts;
    std::atomic<int> calls{0};
};
ARC_CLASS(Mover, parts);

void *finish_the_move(void *self) {
    while (!static_cast<Mover *>(self)->calls)
        sched_yield();
    static_cast<Mover *>(self)->parts.set_ends(0, 0);
    return nullptr;
}

START_TEST(a_vector_that_is_half_moved_is_not_walked)
{
    auto mover = arc::publish(arc::make<Mover>());
    Moving::walks = 0;
    for (uintptr_t start : {0, 8}) {
        std::vector<arc::ref<Person>> mine;
        mover.get()->calls = 0;
        mover.get()->parts.set_ends(start, UINTPTR_MAX);
        pthread_t other = start_thread(finish_the_move, mover.get());
        mine.push_back(arc::make<Person>("Private"));
        mover->calls++;
        join_thread(other);
    }
    ck_assert_int_eq(Moving::walks, 0);
}
END_TEST

START_TEST(a_slot_whose_memory_is_gone_is_not_read)
{
    auto mover = arc::publish(arc::make<Mover>());
    auto person = arc::make<Person>("Private");
    Moving::walks = 0;
    void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::destroy_at(new (page) arc::ref<Person>(person));
    ck_assert_int_eq(mprotect(page, 4096, PROT_NONE), 0);
    mover.get()->parts.set_ends(8, UINTPTR_MAX);
    mover->calls++;
    mover.get()->parts.set_ends(0, 0);
    munmap(page, 4096);
    ck_assert_int_eq(Moving::walks, 0);
}
END_TEST

struct Announced : Person {
    Announced() : Person("Announced") {
        arc::publish(arc::ref(this));
    }
};
ARC_CLASS(Announced);

START_TEST(a_constructor_that_publishes_its_object_is_a_fault)
{
    expect_fault([] { arc::make<Announced>(); }, ARC_FAULT_BAD_ARGUMENT,
                 "the constructor of Announced published its own object");
}
END_TEST

// The sanitizers would have to be told of each switch, and musl has no makecontext.
#if defined(__GLIBC__) && !defined(TEST_INSTRUMENTED)
ucontext_t scheduler, fiber;
bool finished;

void prepare_fiber(void (*work)()) {
    static std::vector<char> stack(1 << 20);
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack.data();
    fiber.uc_stack.ss_size = stack.size();
    fiber.uc_link = &scheduler;
    makecontext(&fiber, work, 0);
}

struct Yielding : arc::object {
    arc::ref<Yielding> next;
    Tracer tracer;
    ~Yielding() {
        swapcontext(&fiber, &scheduler);
    }
};
ARC_CLASS(Yielding, next);

void drop_a_chain() {
    arc::ref<Yielding> head;
    for (int i = 0; i < 100; i++) {
        auto link = arc::make<Yielding>();
        link->next = std::move(head);
        head = std::move(link);
    }
    head.reset();
    finished = true;
}

START_TEST(a_deep_destructor_that_yields_holds_up_no_other_fiber)
{
    prepare_fiber(drop_a_chain);
    while (!finished) {
        swapcontext(&scheduler, &fiber);
        long before = Tracer::live;
        arc::make<Person>("Temporary");
        ck_assert_int_eq(Tracer::live, before);
    }
    ck_assert(Tracer::live == 0 && Tracer::made == 201);
}
END_TEST

int run_fiber() {
    return swapcontext(&scheduler, &fiber);
}

struct Numbered : arc::object {
    explicit Numbered(int /*number*/) {}
};
ARC_CLASS(Numbered);

struct Interrupted : Numbered {
    Interrupted() : Numbered(run_fiber()) {}
    explicit Interrupted(arc::ref<Interrupted> &other) : Numbered(0) {
        other = arc::ref(this);
        run_fiber();
    }
};
ARC_CLASS(Interrupted);

struct Interrupter : arc::object {
    char room[200] = {};
    Interrupter() {
        swapcontext(&fiber, &scheduler);
    }
};
ARC_CLASS(Interrupter);

// The fiber's birth starts inside the first object's, and ends inside that of its block's next.
START_TEST(births_on_two_fibers_may_interleave)
{
    prepare_fiber([] { arc::make<Interrupter>(); });
    arc::make<Numbered>(0);
    arc::make<Interrupted>();
    arc::ref<Interrupted> other;
    auto second = arc::make<Interrupted>(other);
    ck_assert_int_eq(second.use_count(), 2);
    ck_assert_ptr_null(arc_impl_birth_place);
}
END_TEST
#define FIBER_TESTS                                                                                \
    , a_deep_destructor_that_yields_holds_up_no_other_fiber, births_on_two_fibers_may_interleave
#else
#define FIBER_TESTS
#endif

} // namespace

SUITE("cxx concurrency", nothing_walks_a_container_before_the_destructor_has_stopped_its_worker,
      a_call_through_a_reference_walks_no_container, a_vector_that_is_half_moved_is_not_walked,
      a_slot_whose_memory_is_gone_is_not_read,
      a_constructor_that_publishes_its_object_is_a_fault FIBER_TESTS)
