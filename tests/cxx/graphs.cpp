// Containers, long chains, cycles and sharing.
#include "common.hpp"

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>

namespace {

struct Hub;
using Link = arc::ref<Hub>;

struct Route {
    int cost;
    Link to;
    std::vector<Route> detours;
};
ARC_STRUCT(Route, to, detours);

struct Hub : arc::local_object {
    std::deque<Link> deque;
    std::list<std::optional<Link>> list;
    Link few[2][2];
    std::array<Link, 20> many;
    std::map<Link, std::vector<Link>> map;
    std::unordered_map<std::string, std::pair<int, Link>> table;
    std::set<Link> set;
    std::tuple<int, std::variant<int, Link>, arc::weak<Hub>> tuple;
    std::unique_ptr<Route> route;
    std::queue<Link> queue;
    std::atomic<Link> atomic;
    Tracer tracer;
};
ARC_CLASS(Hub, deque, list, few, many, map, table, set, tuple, route, queue, atomic);

Link hub_of(const std::function<Link(const Link &)> &target) {
    auto hub = arc::make<Hub>();
    hub->deque.push_back(target(hub));
    hub->list = {std::nullopt, target(hub)};
    hub->few[1][0] = target(hub);
    hub->many[19] = target(hub);
    hub->map[target(hub)].push_back(target(hub));
    hub->table["key"].second = target(hub);
    hub->set.insert(target(hub));
    std::get<1>(hub->tuple) = target(hub);
    hub->route = std::make_unique<Route>(Route{1, target(hub), {{2, target(hub), {}}}});
    hub->queue.push(target(hub));
    return hub;
}

Link knot() {
    return hub_of([](const Link &self) { return self; });
}

size_t collect(const void *candidate, void (*let_go)(void *), void *holder) {
    // TSan has a thread of its own.
    auto collector = arc::adopt<void>(
        arc_collector_new(arc_impl_is_single_threaded() ? 0 : ARC_COLLECTOR_THREADS_STOPPED));
    auto *raw = static_cast<arc_collector *>(collector.handle());
    arc_collector_add(raw, candidate);
    ck_assert_uint_eq(arc_collect(raw), 0);
    let_go(holder);
    return arc_collect(raw);
}

template <class T>
size_t drop_and_collect(arc::ref<T> last) {
    return collect(
        last.handle(), [](void *held) { static_cast<arc::ref<T> *>(held)->reset(); }, &last);
}

START_TEST(every_container_is_seen_and_named)
{
    std::vector<Link> leaves;
    auto hub = hub_of([&](const Link &) { return leaves.emplace_back(arc::make<Hub>()); });
    ck_assert_str_eq(edges_of(hub.handle()),
                     "few deque list many map map table set tuple route route queue ");
    hub->atomic = arc::make<Hub>();
    ck_assert_contains(edges_of(hub.handle()), "queue atomic ");
    std::get<2>(hub->tuple) = leaves.emplace_back(arc::make<Hub>());
    arc::publish(hub);
    for (const Link &leaf : leaves)
        ck_assert(arc::is_shared(leaf));
    leaves.clear();
    hub.reset();
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

START_TEST(teardown_and_the_collector_free_cycles_through_containers)
{
    Link hub = knot();
    arc_teardown(hub.handle());
    ck_assert(hub.unique() && hub->set.empty() && Tracer::live == 1);
    hub->set.insert(arc::make<Hub>());
    hub.reset();
    ck_assert_int_eq(Tracer::live, 0);
    ck_assert_uint_eq(drop_and_collect(knot()), 1);
    ck_assert(Tracer::live == 0 && Tracer::made == 3);
}
END_TEST

struct Shelf : arc::local_object {
    static inline arc_collector *collector;
    static inline size_t freed;
    std::map<int, arc::ref<Shelf>> items;
    Tracer tracer;

    ~Shelf() {
        freed += arc_collect(collector);
    }
};
ARC_CLASS(Shelf, items);

START_TEST(a_destructor_may_collect_while_a_listed_container_changes)
{
    auto collector = arc::adopt<void>(arc_collector_new(0));
    Shelf::collector = static_cast<arc_collector *>(collector.handle());
    auto shelf = arc::make<Shelf>();
    arc_collector_add(Shelf::collector, shelf.handle());
    for (int i = 0; i < 100; i++)
        shelf->items[i] = arc::make<Shelf>();
    shelf->items.clear();
    ck_assert(Tracer::live == 1 && Shelf::freed == 0);
    shelf->items[0] = shelf;
    shelf.reset();
    ck_assert(arc_collect(Shelf::collector) == 1 && Tracer::live == 0);
}
END_TEST

struct Log : arc::object {
    Log() : while_unfinished(extra_size_of(this)) {}
    static size_t extra_size_of(Log *log) {
        const arc::ref<Log> self(log);
        return arc_type_of(self.handle())->extra_size(self.handle());
    }
    size_t while_unfinished;
    std::string title = "short";
    std::optional<std::list<std::pair<int, std::variant<int, std::string>>>> lines;
    std::queue<double> samples;
    std::unique_ptr<Route> route;
    std::string unlisted = std::string(5000, 'x');
};
ARC_CLASS(Log, title, lines, samples, route);

START_TEST(listed_strings_and_containers_count_towards_an_objects_size)
{
    auto log = arc::make<Log>();
    ck_assert(log->while_unfinished == 0 && Log::extra_size_of(log.get()) == 0);
    log->title.reserve(1000);
    log->samples.push(1);
    log->route = std::make_unique<Route>();
    log->route->detours.reserve(10);
    size_t expected = log->title.capacity() + sizeof(double) + 11 * sizeof(Route);
    ck_assert_uint_eq(Log::extra_size_of(log.get()), expected);
    log->lines.emplace().emplace_back(1, std::string(3000, 'x'));
    expected += 2 * sizeof(void *) + sizeof(log->lines->front()) + 3000;
    ck_assert_uint_eq(Log::extra_size_of(log.get()), expected);
}
END_TEST

struct Spouse : Person {
    static inline std::string seen; // NOLINT(cert-err58-cpp)
    using Person::Person;
    ~Spouse() {
        seen += partner ? partner->name.substr(0, 4) : "none";
    }
};
ARC_CLASS(Spouse);

START_TEST(a_destructor_in_a_cycle_never_sees_a_destroyed_member)
{
    auto ann = arc::make<Spouse>(std::string(100, 'x'));
    ann->partner = arc::make<Spouse>(std::string(100, 'x'));
    ann->partner->partner = ann;
    ann->children = {ann->partner, arc::make<Person>("Kid")};
    ck_assert_uint_eq(drop_and_collect(std::move(ann)), 3);
    ck_assert_str_eq(Spouse::seen.c_str(), "xxxxnone");
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

struct Bare final : arc::object {
    arc::ref<void> next;
};
ARC_CLASS(Bare, next);

struct Chain : arc::object {
    virtual ~Chain() = default;
    arc::ref<void> listed, unlisted;
    std::vector<arc::ref<void>> vector;
    std::function<void()> closure;
    Tracer tracer;
};
ARC_CLASS(Chain, listed, vector);

enum Way : size_t {
    bare,
    listed,
    unlisted,
    vector,
    closure,
    mixed
};

arc::ref<void> link(size_t way, arc::ref<void> rest) {
    if (way == bare)
        return arc::make<Bare>(std::move(rest));
    auto chain = arc::make<Chain>();
    if (way == vector)
        chain->vector.push_back(std::move(rest));
    else if (way == closure)
        chain->closure = [rest] {};
    else
        (way == listed ? chain->listed : chain->unlisted) = std::move(rest);
    return chain;
}

arc::ref<void> chain_of(size_t way, size_t length) {
    arc::ref<void> head = arc::make<Chain>();
    uint64_t random = 1;
    for (size_t i = 0; i < length; i++)
        head = link(way == mixed ? next_random(&random) % mixed : way, std::move(head));
    return head;
}

void *drop_chains(void * /*unused*/) {
    size_t length = std::max<size_t>(scaled(arc_diag_enabled() ? 30000 : 1000000), 5000);
    for (size_t way = bare; way <= mixed; way++) {
        chain_of(way, length);
        ck_assert_int_eq(Tracer::live, 0);
    }
    return nullptr;
}

START_TEST(long_chains_die_in_constant_stack)
{ run_on_small_stack(drop_chains, nullptr); }
END_TEST

struct Finalized {
    arc_header arc;
};

void drop_a_short_chain(void * /*self*/) {
    long before = Tracer::live;
    chain_of(vector, 3);
    ck_assert_int_eq(Tracer::live, before);
}

ARC_TYPE(Finalized, .finalize = drop_a_short_chain);

START_TEST(a_c_finalizers_releases_complete_below_deep_destructors)
{
    arc::ref<void> head = arc::adopt<void>(arc_new(Finalized));
    for (int i = 0; i < 40; i++)
        head = link(vector, std::move(head));
    head.reset();
    ck_assert(Tracer::live == 0 && Tracer::made == 44);
}
END_TEST

START_TEST(destructors_wait_in_a_defer_scope)
{
    arc_defer_scope scope = arc_defer_begin();
    chain_of(vector, 99);
    ck_assert_int_eq(Tracer::live, 100);
    ck_assert(arc_defer_drain(10) && Tracer::live < 100 && Tracer::live >= 90);
    arc_defer_end(scope);
    ck_assert_int_eq(Tracer::live, 0);
}
END_TEST

} // namespace

SUITE("cxx graphs", every_container_is_seen_and_named,
      teardown_and_the_collector_free_cycles_through_containers,
      a_destructor_may_collect_while_a_listed_container_changes,
      listed_strings_and_containers_count_towards_an_objects_size,
      a_destructor_in_a_cycle_never_sees_a_destroyed_member, long_chains_die_in_constant_stack,
      a_c_finalizers_releases_complete_below_deep_destructors, destructors_wait_in_a_defer_scope)
