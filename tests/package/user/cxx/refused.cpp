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

#ifdef REFUSED
struct Bare : Fine {};                // refused: the class has no ARC_CLASS
struct alignas(32) Wide : Fine {};    // refused: more than the 16-byte alignment
struct Both : virtual arc::object {}; // refused: once, and not virtually
struct Again : Fine {};               // refused: a member is listed twice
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
ARC_CLASS(Wide);
ARC_CLASS(Again, next);
ARC_CLASS(Opaque, call);
ARC_CLASS(Mixed);

void refused() {
    arc::make<Bare>();
    arc::make<Wide>();
    arc::make<Both>();
    arc::make<Again>();
    arc::make<Opaque>();
    arc::ref<Mixin> mixin = arc::make<Mixed>();
    arc_retain(arc::make<Fine>().get()); // refused: deleted function.*arc_impl_retain
}

// Each type is refused only once, so the macros get one each, and the script looks for their names.
void refused(Cell *cell, Listener *listener, Mixin *mixin, Bare *bare, Wide *wide, Again *again) {
    arc::make<Pimpl>();
    arc::retain<Mixed>(mixin);             // refused: deleted function.*[:']retain
    arc_release(listener);                 // refused: deleted function.*arc_impl_release
    arc_atomic_store(&cell->atomic, bare); // refused: deleted function.*arc_atomic_store
    arc_publish(bare);                     // refused: C takes the handle of a ref
    arc_store(cell, strong, wide);
    arc_weak_store(cell, weak, again);
}
#endif

void accepted(Cell *cell, Fine *context) {
    arc_store(cell, strong, NULL);
    arc_weak_store(cell, weak, arc_publish(arc::make<Fine>().handle()));
    arc_on_death(cell, nullptr, context);
    arc_release(arc_retain(arc::make<Fine>().handle()));
}
