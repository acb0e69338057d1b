// The members of shared_ptr and weak_ptr that arcrt has, under the names of the standard's clauses.
#include "names.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <sstream>
#include <unordered_set>
#include <vector>

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): those states are specified
namespace {

struct Plain : Object {
    explicit Plain(int given = 0) : number(given) {}
    int number;
    Ref<Plain> next;
};
ARC_CLASS(Plain, next);

template <int id>
struct Interface {
    virtual ~Interface() = default;
    long own = id;
};

struct Base : Object {
    virtual ~Base() = default;
    long port = 8080;
};

struct Derived : Interface<1>, Base, Interface<2>, virtual Interface<3> {};
struct Other : Interface<3>, Interface<1>, Base {};

// Its base has no vtable, and is not at its start.
struct Moved : Plain {
    virtual ~Moved() = default;
};

template <class Action>
bool throws_bad_weak_ptr(Action action) {
    try {
        action();
    } catch (const std::bad_weak_ptr &) {
        return true;
    }
    return false;
}

void shared_const_and_assign() {
    Ref<Plain> empty, null = nullptr, first = MAKE<Plain>(1);
    SHOW(!empty, !null.get(), empty.use_count(), first.use_count());
    Ref<const Plain> copy = first;
    Ref<Plain> moved = std::move(first);
    SHOW(!first, moved.use_count(), copy->number);
    Ref<Plain> &same = moved;
    moved = same;
    moved = std::move(same);
    SHOW(moved.use_count(), (*moved).number);
    copy = {};
    moved->next = MAKE<Plain>(2);
    moved->next->next = MAKE<Plain>(3);
    moved = moved->next;
    moved = std::move(moved->next);
    SHOW(moved->number, moved.use_count());
    swap(moved, empty);
    null.swap(empty);
    SHOW(!moved, !empty, null->number);

    const Weak<Plain> watcher = null;
    SHOW(Ref<const Plain>(watcher).use_count(), throws_bad_weak_ptr([&] { Ref<Plain>{watcher}; }));
    null.reset();
    SHOW(throws_bad_weak_ptr([&] { Ref<Plain>{watcher}; }));
    SHOW(throws_bad_weak_ptr([] { Ref<Plain>{Weak<Plain>()}; }));
    SHOW(std::is_convertible_v<Weak<Plain>, Ref<Plain>>, std::is_convertible_v<Plain *, Ref<Plain>>,
         std::is_convertible_v<Ref<Plain>, bool>, std::is_convertible_v<Ref<Base>, Ref<Derived>>,
         std::is_nothrow_copy_assignable_v<Ref<Plain>>);
}

void shared_obs() {
#if __cplusplus < 202002L
    auto entry = MAKE<Plain>();
    SHOW(entry.unique(), Ref<Plain>().unique(), Ref<Plain>(entry).unique());
    const Weak<Plain> watcher = entry;
    SHOW(entry.unique(), watcher.use_count());
#endif
    auto derived = MAKE<Derived>();
    const Ref<Base> base = derived;
    const Ref<Interface<2>> second = derived;
    const Ref<const Interface<3>> third = derived;
    SHOW(base.get() == derived.get(), second.get() == derived.get(), third.get() == derived.get());
    const Ref<Interface<3>> others[] = {MAKE<Other>(), derived};
    SHOW(base->port, second->own, others[0]->own, others[1]->own, derived.use_count());
}

template <class T>
bool acts_as_its_pointer(const Ref<T> &value) {
    std::ostringstream printed, expected;
    printed << value;
    expected << value.get();
    return std::hash<Ref<T>>()(value) == std::hash<T *>()(value.get()) &&
           printed.str() == expected.str();
}

void shared_cmp_hash_and_io() {
    auto derived = MAKE<Derived>();
    SHOW(acts_as_its_pointer(derived), acts_as_its_pointer<const Base>(derived),
         acts_as_its_pointer<Interface<2>>(derived), acts_as_its_pointer(MAKE<Plain>()),
         acts_as_its_pointer<Plain>(MAKE<Moved>()), acts_as_its_pointer(Ref<Base>()));

    const Ref<Base> all[] = {nullptr, derived, MAKE<Other>(), MAKE<Base>(), MAKE<Derived>()};
    long agreements = 0;
    for (const auto &a : all)
        for (const auto &b : all) {
            bool less = std::less<>()(a.get(), b.get()), equal = a.get() == b.get();
            agreements += (a < b) == less && (a >= b) != less && (b > a) == less &&
                          (b <= a) != less && (a == b) == equal && (a != b) != equal;
        }
    SHOW(agreements, all[1] == derived, all[0] == nullptr, nullptr != derived, nullptr < derived);
#if defined(__cpp_impl_three_way_comparison) && !defined(_LIBCPP_VERSION)
    SHOW((all[1] <=> Ref<Base>(derived)) == 0, (derived <=> nullptr) > 0,
         (nullptr <=> all[0]) == 0);
#endif
}

struct Early : Base {
    explicit Early(long &seen);
};
struct Late : Early {
    using Early::Early;
};
Early::Early(long &seen) {
    seen = dynamic_cast<Late *>(this) != nullptr;
}

void shared_cast() {
    Ref<Base> base = MAKE<Derived>();
    SHOW(library::static_pointer_cast<Derived>(base).get() == base.get(),
         library::dynamic_pointer_cast<Derived>(base).get() == base.get(),
         library::dynamic_pointer_cast<Interface<3>>(base)->own,
         !library::dynamic_pointer_cast<Interface<4>>(base),
         !library::dynamic_pointer_cast<Derived>(Ref<Base>()));
    SHOW(!library::dynamic_pointer_cast<Other>(std::move(base)), base.use_count());
    const Ref<const Base> reader = base;
    SHOW(library::const_pointer_cast<Base>(reader) == base);
    const Ref<void> erased = base;
    SHOW(library::static_pointer_cast<Base>(erased)->port, erased.use_count());
    long seen = -1;
    const Ref<Base> late = MAKE<Late>(seen);
    SHOW(seen, !library::dynamic_pointer_cast<Early>(late));
}

void weak_all() {
    auto derived = MAKE<Derived>();
    Weak<Derived> watcher = derived, empty;
    Weak<Interface<3>> converted = watcher;
    SHOW(watcher.use_count(), watcher.expired(), empty.use_count(), empty.expired(), !empty.lock());
    SHOW(converted.lock()->own);
    Weak<Base> moved = std::move(watcher);
    SHOW(watcher.expired(), moved.expired());
    watcher = derived;
    swap(watcher, empty);
    SHOW(watcher.expired(), empty.lock() == derived);
    moved.reset();
    derived.reset();
    converted = empty;
    SHOW(moved.expired(), empty.expired(), converted.use_count(), !converted.lock());
}

void owner_less() {
    auto a = MAKE<Derived>(), b = MAKE<Derived>();
    const Weak<Interface<2>> weak_a = a;
    const Ref<Base> base_a = a;
    SHOW(a.owner_before(b) != b.owner_before(a), a.owner_before(base_a), base_a.owner_before(a),
         a.owner_before(weak_a), weak_a.owner_before(a),
         weak_a.owner_before(b) == a.owner_before(b));
    std::map<Weak<Derived>, int, library::owner_less<>> numbers = {{a, 1}, {b, 2}};
    const std::set<Ref<Derived>, library::owner_less<Ref<Derived>>> both = {a, b, a};
    SHOW(numbers.find(base_a)->second, numbers.count(MAKE<Derived>()), both.size());
    auto brief = MAKE<Derived>();
    const Weak<Derived> expired = brief;
    numbers[brief] = 3;
    brief = nullptr;
    SHOW(numbers.at(expired), numbers.count(MAKE<Derived>()), numbers.count(Weak<Derived>()));
}

template <size_t alignment>
struct alignas(alignment) Aligned : Plain {
    static inline long destroyed = 0;
    explicit Aligned(bool fail = false) {
        if (fail)
            throw 1; // NOLINT(hicpp-exception-baseclass)
    }
    ~Aligned() {
        destroyed++;
    }
};

template <size_t alignment>
void make_aligned() {
    std::vector<Ref<Plain>> all;
    long aligned = 0;
    for (int i = 0; i < 20; i++) {
        auto made = MAKE<Aligned<alignment>>();
        all.push_back(made);
        aligned += reinterpret_cast<uintptr_t>(made.get()) % alignment == 0 &&
                   all.back().get() == made.get() && Weak<Plain>(made).lock() == made;
    }
    try {
        MAKE<Aligned<alignment>>(true);
    } catch (int) {
        all.clear();
    }
    SHOW(alignment, aligned, Aligned<alignment>::destroyed);
}

template <size_t alignment>
struct alignas(alignment) Huge : Object {
    Huge() {} // NOLINT(modernize-use-equals-default): that would zero it
    char bytes[size_t{1} << 48];
};

template <class T>
void make_too_much() {
    static long handled = 0;
    std::set_new_handler([] {
        if (++handled == 3)
            std::set_new_handler(nullptr);
    });
    try {
        std::printf("%p\n", static_cast<void *>(MAKE<T>().get()));
    } catch (const std::bad_alloc &) {
        SHOW(handled);
    }
}

void shared_create() {
    struct Local : Object {
        int zeroed;
        Ref<Local> next;
    };
    auto local = MAKE<Local>();
    local->next = MAKE<Local>(*local);
    SHOW(local->zeroed, local->next.use_count(), MAKE<const Plain>(4)->number);
    make_aligned<32>();
    make_aligned<64>();
    make_aligned<4096>();
}

// The program's own functions, which match less well than arcrt's of the same names would.
long publish(const Ref<Base> &event) {
    return event->port;
}
long store(const Ref<Base> &, long, const Ref<Base> &event) {
    return event->port;
}
long retain(const Base *event) {
    return event->port;
}

// A member named T is no trouble to arcrt's templates.
struct Typed : Object {
    using T = int;
    std::string text;
};

void names_keep_their_meaning() {
    auto event = MAKE<Derived>();
    long number = 0;
    SHOW(publish(event), store(event, number, event), retain(event.get()));
    SHOW(MAKE<Typed>()->text.empty());
}

#ifdef __cpp_impl_three_way_comparison
struct Point : Object {
    explicit Point(int given) : x(given) {}
    int x;
    Ref<Plain> tag;
    bool operator==(const Point &) const = default;
};

struct Version : Object {
    explicit Version(int given) : number(given) {}
    int number;
    auto operator<=>(const Version &) const = default;
};

void defaulted_comparisons() {
    SHOW(*MAKE<Point>(1) == Point(1), *MAKE<Point>(1) == *MAKE<Point>(2));
    SHOW(*MAKE<Version>(1) < Version(2), Version(2) == *MAKE<Version>(2));
}
#endif

} // namespace
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

int main() { // NOLINT(bugprone-exception-escape): that would fail the test
    shared_const_and_assign();
    shared_obs();
    shared_cmp_hash_and_io();
    shared_cast();
    shared_create();
    names_keep_their_meaning();
    weak_all();
    owner_less();
    make_too_much<Huge<8>>();
    make_too_much<Huge<64>>();
#ifdef __cpp_impl_three_way_comparison
    defaulted_comparisons();
#endif
}
