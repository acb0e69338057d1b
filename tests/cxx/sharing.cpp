// Which objects are shared and when: classes, local objects and C objects.
#include "common.hpp"

#include <functional>
#include <memory>

struct Buffer {
    arc_header arc;
};
static ARC_TYPE(Buffer);
template <>
inline constexpr bool arc::is_local_struct<Buffer> = true;

namespace {

struct Owner : arc::object {
    Owner() = default;
    explicit Owner(arc::ref<Local> (*source)()) : local(source()) {}
    arc::ref<Local> local;
    arc::ref<Cell> cell, from_birth = arc::adopt(arc_new(Cell));
    arc::ref<void> erased;
    arc::weak<Cell> watched;
    std::vector<arc::ref<Cell>> cells;
    std::function<void *()> closure;
};

arc::ref<Cell> new_cell() {
    return arc::adopt(arc_new(Cell));
}

START_TEST(an_object_is_born_shared_and_publishes_the_c_objects_that_it_takes)
{
    auto owner = arc::make<Owner>();
    ck_assert(arc::is_shared(owner) && arc::is_shared(owner->from_birth));

    auto cell = new_cell(), watched = new_cell();
    arc_store_move(cell.get(), content, arc_new(Cell));
    owner->cell = cell;
    ck_assert(arc::is_shared(cell) && arc_is_shared(cell->content));
    owner->erased = new_cell();
    owner->watched = watched;
    owner->cells.push_back(new_cell());
    owner->closure = [held = new_cell()] { return held.handle(); };
    ck_assert(arc::is_shared(owner->erased) && arc::is_shared(watched));
    ck_assert(arc::is_shared(owner->cells[0]) && arc_is_shared(owner->closure()));
}
END_TEST

START_TEST(a_c_object_stays_private_in_a_local_variable_or_if_its_type_says_so)
{
    auto cell = new_cell();
    const arc::ref<void> copy = cell;
    const arc::weak<Cell> watcher = cell;
    ck_assert(!arc::is_shared(copy) && watcher.use_count() == 2);

    const std::vector<arc::ref<Buffer>> buffers = {arc::adopt(arc_new(Buffer))};
    const std::vector<arc::ref<void>> erased = {arc::make<Local>()};
    ck_assert(!arc::is_shared(buffers[0]) && !arc::is_shared(erased[0]));
}
END_TEST

START_TEST(the_collector_frees_shared_cycles_until_a_thread_has_started)
{
    auto collector = std::make_unique<arc::ref<void>>(arc::adopt<void>(arc_collector_new(0)));
    auto *raw = static_cast<arc_collector *>(collector->handle());
    auto add_a_cycle = [&] {
        auto ann = arc::make<Person>("Ann");
        ann->children.push_back(ann);
        arc_collector_add(raw, ann.handle());
        return arc::weak(ann);
    };
    const arc::weak<Person> first = add_a_cycle();
    if (arc_impl_is_single_threaded()) {
        ck_assert(arc_collect(raw) == 1 && first.expired());
    } else { // TSan has a thread of its own, and only glibc says
        ck_assert_uint_eq(arc_collect(raw), 0);
        first.lock()->children.clear();
    }
    join_thread(start_thread([](void *) -> void * { return nullptr; }, nullptr));
    const arc::weak<Person> second = add_a_cycle();
    ck_assert_uint_eq(arc_collect(raw), 0);

    auto stopped = arc::adopt<void>(arc_collector_new(ARC_COLLECTOR_THREADS_STOPPED));
    raw = static_cast<arc_collector *>(stopped.handle());
    arc_collector_add(raw, second.lock().handle());
    ck_assert(arc_collect(raw) == 1 && Tracer::live == 0);
}
END_TEST

arc::ref<Local> fresh() {
    return arc::make<Local>();
}

arc::ref<Local> shared() {
    return arc::publish(fresh());
}

void expect_private_edge(void (*action)(), const char *where) {
    const char *message = expect_fault(action, ARC_FAULT_PRIVATE_EDGE, "a private Local");
    ck_assert_contains(message, where);
    ck_assert_contains(message, "made in ");
}

START_TEST(debug_faults_on_a_private_object_behind_a_shared_one)
{
    if (!arc_diag_enabled())
        return; // Release does not check
    expect_private_edge([] { shared()->partner = fresh(); }, "Local.partner");
    expect_private_edge(
        [] {
            const auto owner = shared(), value = fresh();
            arc::ref<Local> &member = owner->partner;
            member = value;
        },
        "Local.partner");
    expect_private_edge([] { fresh().swap(shared()->partner); }, "Local.partner");
    expect_private_edge([] { shared()->parent = fresh(); }, "Local.parent");
    expect_private_edge([] { shared()->unlisted = fresh(); }, "a member of Local");
    expect_private_edge([] { arc::make<Owner>()->local = fresh(); }, "Owner of a shared");
    expect_private_edge([] { arc::make<Owner>()->erased = fresh(); }, "Owner of a shared");
    expect_private_edge([] { arc::make<Owner>(fresh); }, "Owner of a shared");
    if (arc_impl_is_single_threaded()) // not under TSan, or without glibc
        expect_private_edge([] { shared()->children.push_back(fresh()); }, "Local.children");
}
END_TEST

struct Unlisted : arc::local_object {
    arc::ref<Local> missed = fresh();
};
struct Derived : Unlisted {
    Local *borrowed = nullptr;
};
ARC_CLASS(Derived);

START_TEST(debug_faults_when_publication_misses_an_unlisted_member)
{
    auto derived = arc::make<Derived>(), other = arc::make<Derived>();
    derived->borrowed = other->missed.get();
    arc::publish(derived->missed);
    ck_assert(arc::is_shared(arc::publish(derived)) && !arc::is_shared(other->missed));
    if (!arc_diag_enabled())
        return; // Release does not check
    expect_private_edge([] { arc::publish(arc::make<Derived>()); }, "a member of Derived");
    expect_private_edge(
        [] {
            auto owner = fresh();
            owner->children.push_back(fresh());
            owner->children[0]->unlisted = fresh();
            arc::publish(owner);
        },
        "list it in ARC_CLASS");
}
END_TEST

void *count_children(void *handle) {
    auto owner = arc::retain<Local>(handle);
    for (int i = 0; i < 1000; i++) {
        std::vector<arc::ref<Local>> copy = owner->children;
        copy.push_back(owner->partner);
        copy.push_back(owner->parent.lock());
    }
    return nullptr;
}

START_TEST(a_safe_store_publishes_only_for_a_shared_owner)
{
    auto owner = fresh(), parent = fresh();
    arc::store(owner, owner->partner, fresh());
    ck_assert(!arc::is_shared(owner) && !arc::is_shared(owner->partner));

    owner->children.push_back(fresh());
    arc::publish(owner);
    ck_assert(arc::is_shared(owner->children[0]));
    arc::store(owner, owner->partner, fresh());
    arc::store(owner.get(), owner->parent, parent);
    owner->children.push_back(arc::publish_for(owner, fresh()));
    ck_assert(arc::is_shared(owner->partner) && arc::is_shared(parent));
    pthread_t other = start_thread(count_children, owner.handle());
    count_children(owner.handle());
    join_thread(other);
    ck_assert_int_eq(owner->children[1].use_count(), 1);
}
END_TEST

START_TEST(an_atomic_publishes_what_it_is_given)
{
    std::atomic<arc::ref<Local>> strong{fresh()};
    ck_assert(arc::is_shared(strong.exchange(fresh())));
    arc::ref<Local> expected = strong;
    ck_assert(strong.compare_exchange_strong(expected, fresh()));
    ck_assert(arc::is_shared(expected) && arc::is_shared(strong.load()));
    auto target = fresh();
    const std::atomic<arc::weak<Local>> observer{target};
    ck_assert(arc::is_shared(target) && observer.load().lock() == target);
}
END_TEST

} // namespace

SUITE("cxx sharing", an_object_is_born_shared_and_publishes_the_c_objects_that_it_takes,
      a_c_object_stays_private_in_a_local_variable_or_if_its_type_says_so,
      the_collector_frees_shared_cycles_until_a_thread_has_started,
      debug_faults_on_a_private_object_behind_a_shared_one,
      debug_faults_when_publication_misses_an_unlisted_member,
      a_safe_store_publishes_only_for_a_shared_owner, an_atomic_publishes_what_it_is_given)
