// Classes that a program and a shared library both use.
#ifndef SHAPES_HPP
#define SHAPES_HPP

#include <arcrt.hpp>

// gcc and clang spell Scaled<long> differently.
template <class Unit>
struct Scaled {
    virtual ~Scaled() = default;
    [[nodiscard]] virtual Unit scale() const = 0;
};

template <class Unit>
struct Ruler : arc::object, Scaled<Unit> {
    [[nodiscard]] Unit scale() const override {
        return 12;
    }
};
template <class Unit>
ARC_CLASS(Ruler<Unit>);

struct Measurable {
    virtual ~Measurable() = default;
    [[nodiscard]] virtual int area() const = 0;
};

struct Shape : arc::object {
    // In the library, where it takes a reference to `this`.
    __attribute__((visibility("default"))) Shape();
    arc::weak<Shape> self;
};
ARC_CLASS(Shape, self);

struct Square : Shape, Measurable {
    int side = 3;
    [[nodiscard]] int area() const override {
        return side * side;
    }
};
ARC_CLASS(Square);

struct Circle : Shape {};
ARC_CLASS(Circle);

__attribute__((visibility("default"))) arc::ref<Shape> library_square();
__attribute__((visibility("default"))) int library_area(const arc::ref<Measurable> &shape);
__attribute__((visibility("default"))) arc::ref<Scaled<long>> library_ruler();

#endif
