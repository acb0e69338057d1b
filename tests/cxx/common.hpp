// What the C++ suites share.
#ifndef TESTS_CXX_COMMON_HPP
#define TESTS_CXX_COMMON_HPP

#include <arcrt.hpp>
#include <check.h>

extern "C" {
#include "support/support.h"
}

#undef fail // a member of the streams

#include <string>
#include <vector>

// Counts its instances, and fails the test if one is destroyed twice.
struct Tracer {
    static inline long live = 0;
    static inline long made = 0;
    bool alive = true;

    Tracer() noexcept {
        live++;
        made++;
    }
    Tracer(const Tracer & /*other*/) noexcept : Tracer() {}
    Tracer &operator=(const Tracer &) = default;
    ~Tracer() {
        if (!alive)
            ck_abort_msg("destroyed twice");
        *static_cast<volatile bool *>(&alive) = false;
        live--;
    }
};

struct Person : arc::object {
    explicit Person(std::string called) : name(std::move(called)) {}
    std::string name;
    arc::ref<Person> partner;
    arc::weak<Person> parent;
    std::vector<arc::ref<Person>> children;
    Tracer tracer;
};
ARC_CLASS(Person, partner, parent, children);

struct Local : arc::local_object {
    arc::ref<Local> partner;
    arc::weak<Local> parent;
    std::vector<arc::ref<Local>> children;
    arc::ref<Local> unlisted;
};
ARC_CLASS(Local, partner, parent, children);

// A C type.
struct Cell {
    arc_header arc;
    void *content;
};
inline constexpr arc_field cell_fields[] = {ARC_STRONG(Cell, content)};
inline constexpr arc_type Cell_arc_type = [] {
    arc_type type;
    type.name = "Cell";
    type.size = sizeof(Cell);
    type.fields = cell_fields;
    type.field_count = 1;
    return type;
}();

// The names of an object's strong edges, each with a space after it. Valid until the next call.
inline const char *edges_of(const void *handle) {
    static std::string names;
    names.clear();
    arc_each_edge(
        handle,
        [](void *, const char *name, void *all) {
            *static_cast<std::string *>(all) += name + std::string(" ");
        },
        &names);
    return names.c_str();
}

#endif
