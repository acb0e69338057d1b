// Objects that other threads use under locks of their own, and destructors that yield.
#include "common.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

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
    ~Pool() {
        stopping = true;
        if (started)
            join_thread(worker);
    }
};
ARC_CLASS(Pool, jobs);

arc::ref<Pool> new_pool() {
    auto pool = arc::make<Pool>();
    pool->jobs.push_back(arc::make<Person>("Job"));
    return pool;
}

START_TEST(neither_publication_nor_death_walks_a_container_that_a_worker_uses)
{
    auto pool = new_pool();
    pool->start();
    arc::publish(std::move(pool));
    ck_assert_int_eq(Watched::walks, 0);
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

struct Announced : Local {
    Announced() {
        arc::publish(arc::ref(this));
    }
};
ARC_CLASS(Announced);

struct Registered : Person {
    Registered() : Person("Registered") {
        arc::publish(arc::ref(this));
    }
};

START_TEST(only_a_local_objects_constructor_may_not_publish_it)
{
    expect_fault([] { arc::make<Announced>(); }, ARC_FAULT_BAD_ARGUMENT,
                 "the constructor of Announced published its own object");
    ck_assert(arc::make<Registered>().unique());
}
END_TEST

uint64_t word_at_death;

struct Pupil : arc::object {
    arc::ref<Pupil> next;
    long age = 0;
    ~Pupil() {
        word_at_death = *arc_impl_observer_of(this);
    }
};
ARC_CLASS(Pupil, next);

struct Guardian {
    arc_header arc;
    void *pupil;
    long room[3];
};
void do_nothing(void * /*self*/) {}

// Otherwise another thread's weak(this).lock() could succeed while the destructor runs.
START_TEST(a_c_parent_of_the_same_shape_seals_its_childs_observers)
{
    static const arc_field field = ARC_STRONG(Guardian, pupil);
    static arc_type type;
    type.name = "Guardian";
    type.size = sizeof(Guardian);
    type.fields = &field;
    type.field_count = 1;
    type.finalize = do_nothing;
    std::thread([] {}).join();
    arc_impl_expect_unheld_observers();
    auto *guardian = static_cast<Guardian *>(arc_alloc(&type, sizeof(Guardian)));
    guardian->pupil = arc::make<Pupil>().detach();
    arc_release(guardian);
    ck_assert_uint_eq(word_at_death, ARC_IMPL_OBSERVER_SEALED);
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

struct Roster : arc::object {
    std::list<arc::ref<Yielding>> members;
};
ARC_CLASS(Roster, members);

Roster *roster;

void dismiss() {
    roster->members.clear();
    finished = true;
}

START_TEST(a_collection_keeps_out_of_a_container_whose_destructor_has_yielded)
{
    auto collector = arc::adopt<void>(arc_collector_new(0));
    auto *handle = static_cast<arc_collector *>(collector.handle());
    auto kept = arc::make<Roster>();
    arc_collector_add(handle, kept.handle());
    roster = kept.get();
    for (arc_context *context : {arc_context_new(), static_cast<arc_context *>(nullptr)}) {
        for (int i = 0; i < 20; i++)
            roster->members.push_back(arc::make<Yielding>());
        prepare_fiber(dismiss);
        for (finished = false; !finished;) {
            arc_context_switch(context);
            swapcontext(&scheduler, &fiber);
            arc_context_switch(nullptr);
            ck_assert_uint_eq(arc_collect(handle), 0);
        }
        ck_assert_int_eq(Tracer::live, 0);
        arc_context_free(context);
    }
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
    , a_deep_destructor_that_yields_holds_up_no_other_fiber,                                       \
        a_collection_keeps_out_of_a_container_whose_destructor_has_yielded,                        \
        births_on_two_fibers_may_interleave
#else
#define FIBER_TESTS
#endif

} // namespace

SUITE("cxx concurrency", a_c_parent_of_the_same_shape_seals_its_childs_observers,
      neither_publication_nor_death_walks_a_container_that_a_worker_uses,
      only_a_local_objects_constructor_may_not_publish_it FIBER_TESTS)
