#include "shapes.hpp"

Shape::Shape() : self(this) {}

arc::ref<Shape> library_square() {
    return arc::make<Square>();
}

int library_area(const arc::ref<Measurable> &shape) {
    return shape->area();
}

arc::ref<Scaled<long>> library_ruler() {
    return arc::make<Ruler<long>>();
}
