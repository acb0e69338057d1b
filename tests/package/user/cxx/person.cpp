// Leaks one cycle.
#include <arcrt.hpp>

#include <string>
#include <vector>

struct Person : arc::object {
    explicit Person(std::string name) : name(std::move(name)) {}
    std::string name;
    arc::ref<Person> partner;
    arc::weak<Person> parent;
    std::vector<arc::ref<Person>> children;
};
ARC_CLASS(Person, partner, parent, children);

int main(int argc, char ** /*argv*/) {
    auto ann = arc::make<Person>("Ann"); // the site
    if (argc == 1)
        ann->partner = ann;
    else
        ann->children.push_back(ann);
}
