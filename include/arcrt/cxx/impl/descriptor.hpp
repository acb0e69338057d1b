// Not API: the descriptors of a class.
//
// The runtime calls the hooks of every level, but one destructor serves for all of them, and a
// base's members may lie elsewhere in each derived class. So a class has two descriptors. Its
// instances have the *exact* one, with all of the fields and the hooks. The base of that is the
// class's *family*, which has only a name, and whose base is the family of the class's base.
#ifndef ARCRT_CXX_IMPL_DESCRIPTOR_HPP
#define ARCRT_CXX_IMPL_DESCRIPTOR_HPP

#include <arcrt/cxx/impl/hooks.hpp>

namespace arc::impl {

// Each executable and shared library has its own.
__attribute__((visibility("hidden"))) inline constexpr char this_module = 0;

struct family_type : arc_type {
    std::string_view full_name;
    const std::type_info *identity;
    const char *home; // the module that has this descriptor
};

constexpr family_type make_family(const char *name, const arc_type *base, std::string_view full,
                                  const std::type_info *identity = nullptr) {
    family_type family{{}, full, identity, &this_module};
    family.name = name;
    family.size = sizeof(arc_header);
    family.base = base;
    return family;
}

template <class T>
inline constexpr family_type family_of = make_family(class_listing<T>.name,
                                                     &family_of<typename listed_base<T>::type>,
                                                     name_of<T>, identity_of<T>);
template <>
inline constexpr family_type family_of<object> = make_family("arc::object", nullptr, "arc::object");

// Whether two descriptors are of one class. They can be only in different modules, one of which
// hides its symbols.
inline bool are_twins(const family_type &a, const family_type &b) noexcept {
    if (a.home == b.home)
        return false;
    for (const char *unnamed : {"{anonymous}", "(anonymous namespace)"})
        if (a.full_name.find(unnamed) != std::string_view::npos)
            return false;
    return a.identity && b.identity ? *a.identity == *b.identity : a.full_name == b.full_name;
}

inline bool is_in_family(const void *header, const family_type &family) noexcept {
    const arc_type *exact = static_cast<const arc_header *>(header)->type;
    const arc_type *root = exact;
    for (; root != &family; root = root->base)
        if (!root->base)
            break;
    if (root == &family)
        return true;
    if (!root->name || root->name != family_of<object>.full_name)
        return false;
    for (const arc_type *level = exact->base; level; level = level->base)
        if (are_twins(*static_cast<const family_type *>(level), family))
            return true;
    return false;
}

template <class T>
inline const interface_entry *interfaces_of = nullptr;

template <bool displaced>
struct alignas(2 * displaced_bit) placed_type {
    char padding[displaced ? displaced_bit : 2 * displaced_bit];
    class_type value;
};

template <class T>
constexpr auto make_exact() {
    placed_type<start_of<T> != 0> placed{};
    arc_type &type = placed.value;
    type.name = class_listing<T>.name;
    type.size = size_of<T>;
    type.base = &family_of<T>;
    type.fields = table_of<T>.fields;
    type.field_count = table_of<T>.count;
    type.finalize = finalize<T>;
    if constexpr (tally_of<T>::indirect) {
        type.traverse = traverse<T>;
        type.clear = clear<T>;
    }
    if constexpr (tally_of<T>::owns)
        type.extra_size = extra_size<T>;
    placed.value.displacement = start_of<T> + base_offset<T>;
    placed.value.interfaces = &interfaces_of<T>;
    return placed;
}

template <class T>
inline constexpr auto exact_of = make_exact<T>();

template <class T, class = void>
inline constexpr bool derives_once = false;
template <class T>
inline constexpr bool
    derives_once<T, std::void_t<decltype(static_cast<T *>(std::declval<object *>()))>> = true;

template <class T>
constexpr bool require_class() {
    static_assert(derives_once<T>,
                  "the class must derive from arc::object: publicly, once, and not virtually");
    static_assert(!derives_once<T> || has_class<T>,
                  "the class has no ARC_CLASS, in itself, its namespace or the global one; a "
                  "derived class needs its own, even with no members to list");
    static_assert(alignof(T) <= ARC_IMPL_GRAIN,
                  "the class needs more than the 16-byte alignment of objects");
    return derives_once<T> && has_class<T>;
}

} // namespace arc::impl

#endif
