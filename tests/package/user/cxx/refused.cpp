// With REFUSED, each class or call below must fail to compile, for the reason in its comment.
#include <arcrt.hpp>

#include <functional>

struct Fine : arc::object {
    arc::ref<Fine> next;
};
ARC_CLASS(Fine, next);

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
#endif

void accepted() {
    arc_release(arc_retain(arc::make<Fine>().handle()));
}
