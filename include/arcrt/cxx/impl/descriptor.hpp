// Not API: the descriptors of a class.
//
// The runtime calls the hooks of every level, but one destructor serves for all of them, and a
// base's members may lie elsewhere in each derived class. So a class has two descriptors. Its
// instances have the *exact* one, with all of the fields and the hooks. The base of that is the
// class's *family*, which has only a name, and whose base is the family of the nearest base class
// that has an ARC_CLASS.
#ifndef ARCRT_CXX_IMPL_DESCRIPTOR_HPP
#define ARCRT_CXX_IMPL_DESCRIPTOR_HPP

#include <arcrt/cxx/impl/hooks.hpp>

namespace arc::impl {

ARC_IMPL_OWN inline constexpr char this_module = 0;

struct family_type : arc_type {
    arc_impl_family_test *includes; // first, for arc_is_a
    std::string_view full_name;
    const std::type_info *identity;
    const char *home; // the module that has this descriptor; null if no other can have the class
};

// Whether descriptors of two modules are of one class.
inline bool are_twins(const family_type &a, const family_type &b) noexcept {
    if (a.home == b.home || !a.home || !b.home)
        return false;
    return a.identity && b.identity ? *a.identity == *b.identity : a.full_name == b.full_name;
}

inline bool is_in_family(const void *header, const arc_type *family) noexcept {
    if (!is_class(header))
        return false;
    for (const arc_type *level = class_of(header).base; level; level = level->base)
        if (level == family || are_twins(*static_cast<const family_type *>(level),
                                         *static_cast<const family_type *>(family)))
            return true;
    return false;
}

constexpr family_type make_family(const char *name, const arc_type *base, std::string_view full,
                                  const std::type_info *identity = nullptr) {
    bool is_private = full.find("{anonymous}") != std::string_view::npos ||
                      full.find("(anonymous namespace)") != std::string_view::npos;
    family_type family{{}, is_in_family, full, identity, is_private ? nullptr : &this_module};
    family.flags = ARC_IMPL_TYPE_FAMILY;
    family.name = name;
    family.size = sizeof(arc_header);
    family.base = base;
    return family;
}

// The text as a C string, without unnamed namespaces, which gcc and clang spell differently.
template <size_t length>
constexpr std::array<char, length + 1> printable(std::string_view text) {
    std::array<char, length + 1> copy{};
    for (size_t end = 0; !text.empty();) {
        size_t skipped = 0;
        for (std::string_view unnamed : {"{anonymous}::", "(anonymous namespace)::"})
            skipped += text.substr(0, unnamed.size()) == unnamed ? unnamed.size() : 0;
        if (!skipped)
            copy[end++] = text[0];
        text.remove_prefix(skipped ? skipped : 1);
    }
    return copy;
}

template <class T>
ARC_IMPL_OWN inline constexpr auto printed_name = printable<name_of<T>.size()>(name_of<T>);

// For reports: as ARC_CLASS spells it, or else as the compiler does.
template <class T>
constexpr const char *report_name() {
    if constexpr (has_class<T>)
        return class_listing<T>().name;
    else
        return printed_name<T>.data();
}

template <class T>
ARC_IMPL_OWN inline constexpr family_type
    family_of = make_family(report_name<T>(), &family_of<typename listed_base<T>::type>, name_of<T>,
                            identity_of<T>);
template <>
ARC_IMPL_OWN inline constexpr family_type family_of<object> = make_family("arc::object", nullptr,
                                                                          "arc::object");

// The heap aligns to 16 bytes, so an over-aligned object is inside a block from malloc. The word
// before its header points to that block.
inline void free_over_aligned(void *header) noexcept {
    std::free(static_cast<void **>(header)[-1]);
}

template <class T>
inline constexpr bool is_local = std::is_base_of_v<local_object, T>;

template <bool displaced>
struct alignas(2 * displaced_bit) placed_type {
    char padding[displaced ? displaced_bit : 2 * displaced_bit];
    class_type value;
};

template <class Layout, class T = typename Layout::type>
constexpr auto make_exact() {
    placed_type<start_of<T> != 0> placed{};
    class_type &type = placed.value;
    type.name = report_name<T>();
    type.size = Layout::size;
    type.base = &family_of<T>;
    type.fields = Layout::table.fields;
    type.field_count = Layout::table.count;
    type.flags = ARC_IMPL_TYPE_CLASS | (is_local<T> ? 0 : ARC_TYPE_SHARED);
    if constexpr (Layout::finalizes)
        type.finalize = Layout::finalize;
    if constexpr (Layout::indirect) {
        type.traverse = Layout::traverse;
        type.clear = Layout::clear;
    }
    if constexpr (Layout::owns)
        type.extra_size = Layout::extra_size;
    if constexpr (is_over_aligned<T>)
        type.reclaim = free_over_aligned;
    type.displacement = Layout::own_at;
    type.observer_at = Layout::observer_at;
    return placed;
}

// It is writable for the sake of `interfaces`. Going through a constant proves that no code has to
// run to initialize it.
template <class Layout>
ARC_IMPL_OWN inline constexpr auto initial_exact = make_exact<Layout>();
template <class Layout>
ARC_IMPL_OWN inline auto exact_of = initial_exact<Layout>;

template <class T, class = void>
inline constexpr bool derives_once = false;
template <class T>
inline constexpr bool
    derives_once<T, std::void_t<decltype(static_cast<T *>(std::declval<object *>()))>> = true;

template <class U>
std::true_type shares_from_this(const volatile std::enable_shared_from_this<U> *);
std::false_type shares_from_this(const volatile void *);

template <class T>
constexpr bool require_class() {
    static_assert(derives_once<T>,
                  "the class must derive from arc::object: publicly, once, and not virtually");
    static_assert(!is_local<T> || has_class<T>,
                  "an arc::local_object needs an ARC_CLASS, in itself, its namespace or the global "
                  "one; a derived class needs its own, even with no members to list");
    static_assert(!decltype(impl::shares_from_this(std::declval<T *>()))::value,
                  "std::enable_shared_from_this knows nothing of an arc::ref: remove that base, "
                  "and use arc::ref(this) and arc::weak(this)");
    return derives_once<T>;
}

} // namespace arc::impl

#endif
