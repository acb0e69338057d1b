// Which destructors run, when, in what order, and what they see.
#include "names.hpp"

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

namespace {

std::string events; // NOLINT(cert-err58-cpp)

struct Noisy : Object {
    explicit Noisy(char given) : letter(given) {}
    ~Noisy() {
        events += letter;
    }
    char letter;
};

// All of its members are listed, and it has no destructor of its own.
struct Listed : Object {
    Ref<Noisy> first = MAKE<Noisy>('a'), second = MAKE<Noisy>('b');
    Ref<Noisy> array[2] = {MAKE<Noisy>('c'), MAKE<Noisy>('d')};
};
ARC_CLASS(Listed, array, first, second);

struct Mixed : Listed {
    Ref<Noisy> unlisted = MAKE<Noisy>('e');
    std::vector<Ref<Noisy>> listed{MAKE<Noisy>('f')};
    std::function<void()> closure = [held = MAKE<Noisy>('g')] {};
    ~Mixed() {
        events += {'<', first->letter, listed[0]->letter, '>'};
    }
};
ARC_CLASS(Mixed, listed);

struct Failing : Listed {
    Failing() {
        throw 1; // NOLINT(hicpp-exception-baseclass)
    }
};

void members_die_last_to_first() {
    MAKE<Listed>();
    events += ' ';
    Ref<Listed>{MAKE<Mixed>()}.reset();
    events += ' ';
    try {
        MAKE<Failing>();
    } catch (int) {
        events += '!';
    }
    show("order", events);
}

// Whether the destructor does anything depends on the instance's address.
template <uint64_t sample>
struct Sampled : Object {
    static inline long open = 0, opened = 0;
    [[nodiscard]] bool is_chosen() const {
        return reinterpret_cast<uintptr_t>(this) * UINT64_C(0x9E3779B97F4A7C15) >> 62 == sample;
    }
    Sampled() {
        if (is_chosen())
            open++, opened++;
    }
    ~Sampled() {
        if (is_chosen())
            open--;
    }
};
template <uint64_t sample>
ARC_CLASS(Sampled<sample>);

template <uint64_t sample>
void every_destructor_runs() {
    std::vector<Ref<Sampled<sample>>> all(500);
    for (auto &each : all)
        each = MAKE<Sampled<sample>>();
    all.clear();
    SHOW(Sampled<sample>::opened > 0, Sampled<sample>::open);
}

struct Page : Object {
    static inline long late = 0, orphans = 0;
    Ref<Page> next;
    const Page *owner = nullptr;
    int number = 0;
    ~Page() {
        events.clear();
        auto scratch = MAKE<Noisy>('s');
        scratch.reset();
        late += events.empty();
        orphans += owner && owner->number != number + 1;
        next.reset();
        *static_cast<volatile int *>(&number) = -1;
    }
};
ARC_CLASS(Page, next);

// The list fits in the 128 KiB that nested destructors get under TSan.
void the_last_reset_destroys_at_once() {
    Ref<Page> head;
    for (int i = 0; i < 80; i++) {
        auto page = MAKE<Page>();
        page->number = i;
        if (head)
            head->owner = page.get();
        page->next = std::move(head);
        head = std::move(page);
    }
    head.reset();
    SHOW(Page::late, Page::orphans);
}

struct Nothing {};
struct Virtual {
    virtual ~Virtual() = default;
};

template <class First>
struct Observer : First, Self<Observer<First>> {
    static inline std::set<Weak<Observer>, library::owner_less<>> all;
    static inline long erased = 0, locked = 0, refused = 0;
#ifdef ON_STD
    using Self<Observer>::shared_from_this;
    using Self<Observer>::weak_from_this;
#endif
    bool counted = false;
    void subscribe() {
        all.insert(WEAK_THIS);
    }
    ~Observer() {
        erased += all.erase(WEAK_THIS);
        locked += WEAK_THIS.lock() || !WEAK_THIS.expired() || WEAK_THIS.use_count();
        try {
            if (counted)
                (void)REF_THIS;
        } catch (const std::bad_weak_ptr &) {
            refused++;
        }
    }
};

template <class T>
void a_destructor_finds_its_own_weak_reference() {
    T::all.emplace(); // which no destructor may take for its own
    for (int i = 0; i < 300; i++) {
        auto made = MAKE<T>();
        made->counted = true;
        if (i % 3 == 0)
            made->subscribe();
        if (i % 3 == 1)
            T::all.insert(made);
    }
    SHOW(T::erased, T::locked, T::refused, T::all.size());
    T().subscribe();
    SHOW(T::erased, T::all.size());
}

struct Replaced : Object {
    static inline Ref<Replaced> current;
    ~Replaced() {
        events += !current ? "null " : current.get() == this ? "old " : "new ";
    }
};

void a_destructor_sees_the_assignment_that_caused_it() {
    events.clear();
    Replaced::current = MAKE<Replaced>();
    Replaced::current = MAKE<Replaced>();
    Replaced::current.reset();
    show("assignment", events);
}

struct Farewell : Object {
    ~Farewell() {
        std::puts("a static reference was dropped at exit");
    }
};

} // namespace

int main() { // NOLINT(bugprone-exception-escape): that would fail the test
    members_die_last_to_first();
    every_destructor_runs<1>();
    every_destructor_runs<2>();
    the_last_reset_destroys_at_once();
    a_destructor_finds_its_own_weak_reference<Observer<Nothing>>();
    a_destructor_finds_its_own_weak_reference<Observer<Virtual>>();
    a_destructor_sees_the_assignment_that_caused_it();
    static const auto last = MAKE<Farewell>();
}
