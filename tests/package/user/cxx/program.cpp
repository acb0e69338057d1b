// Exits with 0 if the objects of the library and of the program pass for each other's.
#include "shapes.hpp"

int main() {
    arc::ref<Shape> theirs = library_square();
    arc::ref<Square> square = arc::dynamic_pointer_cast<Square>(theirs);
    arc::ref<Square> ours = arc::make<Square>();
    bool right = square && !arc::dynamic_pointer_cast<Circle>(theirs) &&
                 library_area(square) == 9 && library_area(ours) == 9 && ours->self.lock() == ours;
    right = right && arc_is_a(theirs.handle(), arc::family_of<Shape>()) &&
            !arc_is_a(theirs.handle(), arc::family_of<Circle>());
    arc::ref<Scaled<long>> ruler = library_ruler();
    right = right && ruler->scale() == 12 && arc::dynamic_pointer_cast<Ruler<long>>(ruler);
    return right ? 0 : 1;
}
