// With REFUSED, each class or call below must fail to compile, for the reason in its comment.
#include <arcrt.hpp>

#include <functional>
#include <memory>

struct Fine : arc::object {
    arc::ref<Fine> next;
};
ARC_CLASS(Fine, next);

struct Cell {
    arc_header arc;
    void *strong;
    arc_weak weak;
    arc_atomic atomic;
};

#ifdef INCOMPLETE
struct Hidden;
Hidden *incomplete(const arc::ref<Hidden> &hidden) {
    return hidden.get();
}
#endif

#ifdef AGGREGATE
struct Numbered : arc::object {
    Numbered(int given = 0) : number(given) {}
    int number;
};
struct Aggregate : Numbered {
    int member;
};
auto ambiguous = arc::make<Aggregate>(5);
#endif

#ifdef REFUSED
struct Bare : arc::local_object {}; // refused: an arc::local_object needs an ARC_CLASS
struct Self : Fine, std::enable_shared_from_this<Self> {}; // refused: remove that base
struct Both : virtual arc::object {};                      // refused: once, and not virtually
struct Again : Fine {};                                    // refused: a member is listed twice
struct Opaque : Fine {
    std::function<void()> call; // refused: finds no arc::ref or arc::weak in this listed member
};
struct Mixin {
    int number;
};
struct Mixed : Fine, Mixin {}; // refused: needs that base to derive from arc::object
struct Listener {
    virtual void hear();
};
struct Pimpl : Fine {
    struct Hidden;
    ~Pimpl();
    std::unique_ptr<Hidden> hidden;
};
ARC_CLASS(Pimpl, hidden);
ARC_CLASS(Again, next);
ARC_CLASS(Opaque, call);
ARC_CLASS(Mixed);

void refused() {
    arc::make<Bare>();
    arc::make<Self>();
    arc::make<Both>();
    (void)arc::ref<void>().get(); // refused: does not know the address that it was made from
    arc::make<Again>();
    arc::make<Opaque>();
    arc::ref<Mixin> mixin = arc::make<Mixed>();
    arc_retain(arc::make<Fine>().get()); // refused: deleted function.*arc_impl_retain
}

// Each type is refused only once, so the macros get one each, and the script looks for their names.
void refused(Cell *cell, Listener *listener, Mixin *mixin, Bare *bare, Self *self, Again *again) {
    arc::make<Pimpl>();
    arc::retain<Mixed>(mixin);             // refused: deleted function.*[:']retain
    arc_release(listener);                 // refused: deleted function.*arc_impl_release
    arc_atomic_store(&cell->atomic, bare); // refused: deleted function.*arc_atomic_store
    arc_publish(bare);                     // refused: C takes the handle of a ref
    arc_store(cell, strong, self);
    arc_weak_store(cell, weak, again);
}
#endif

// What shared_ptr and its helpers can do, and a ref cannot, does not compile.
using Ref = arc::ref<Fine>;
static_assert(!std::is_constructible_v<Ref, std::unique_ptr<Fine>>);
static_assert(!std::is_constructible_v<Ref, Fine *, void (*)(Fine *)>);
static_assert(!std::is_constructible_v<Ref, std::nullptr_t, void (*)(Fine *)>);
static_assert(!std::is_constructible_v<Ref, Ref, Fine *>);
static_assert(!std::is_constructible_v<arc::ref<int>, int *>);
static_assert(!std::is_constructible_v<std::shared_ptr<Fine>, Ref>);
static_assert(!std::is_invocable_v<decltype(&Ref::reset), Ref, Fine *>);
static_assert(!std::is_invocable_v<std::equal_to<>, Fine, Fine>);

void accepted(Cell *cell, Fine *context) {
    arc_store(cell, strong, NULL);
    arc_weak_store(cell, weak, arc_publish(arc::make<Fine>().handle()));
    arc_on_death(cell, nullptr, context);
    arc_release(arc_retain(arc::make<Fine>().handle()));
}
