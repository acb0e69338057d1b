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

// For the build as C++20, where T(person) would initialize an aggregate's base.
struct Aggregate : arc::object {
    Person member;
};

#if __cplusplus >= 202002L
static_assert(std::three_way_comparable<arc::ref<Person>>);
#endif

int main(int argc, char ** /*argv*/) {
    if (arc::make<Aggregate>(Person("Bob"))->member.name != "Bob")
        return 1;
    auto ann = arc::make<Person>("Ann"); // the site
    if (argc == 1)
        ann->partner = ann;
    else
        ann->children.push_back(ann);
}
