// Not API: from an object's header to a C++ pointer, and back.
//
// A reference holds the address of the header, as in C. Where arc::object is at the start of a
// class, it is that header. Otherwise the class is *displaced*, as all with a vtable are: the
// header comes first, and the instance after it. An *interface* is a polymorphic class that does
// not derive from arc::object; each class learns its interfaces' offsets as references convert.
#ifndef ARCRT_CXX_IMPL_PLACE_HPP
#define ARCRT_CXX_IMPL_PLACE_HPP

#include <arcrt/cxx/object.hpp>

#include <string_view>
#include <type_traits>
#include <typeinfo>

namespace arc::impl {

struct interface_entry {
    const interface_entry *next;
    std::string_view name, mangled_name;
    size_t offset; // from the header
};

// The descriptor of a C++ class. A displaced class's has this bit set in its address, and no
// other's has, so that the usual case needs no look into it.
inline constexpr uintptr_t displaced_bit = 8;

struct class_type : arc_type {
    size_t displacement;                // from the header to the arc::object
    const interface_entry **interfaces; // atomic
};

template <class T>
inline constexpr bool is_counted = std::is_base_of_v<object, T>;

// The same in every file and shared library from one compiler, which a descriptor's address need
// not be. Local classes and lambdas may share one.
template <class T>
constexpr std::string_view full_name() {
    std::string_view whole = __PRETTY_FUNCTION__;
    size_t start = whole.find("T = ") + 4;
    size_t end = whole.find(';', start);
    return whole.substr(start, (end == std::string_view::npos ? whole.size() - 1 : end) - start);
}

template <class T>
inline constexpr std::string_view name_of = full_name<std::remove_cv_t<T>>();

// Where there is RTTI, this is exact, and the same from gcc and clang. T's own may be out of reach
// in another library.
template <class T>
struct tag {};
template <class T>
inline constexpr const std::type_info *identity_of =
#ifdef __cpp_rtti
    &typeid(tag<std::remove_cv_t<T>>);
#else
    nullptr;
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
template <class T>
inline constexpr size_t base_offset = offsetof(T, arc_impl_own);
#pragma GCC diagnostic pop

// From the header to an instance whose dynamic type is T.
template <class T>
inline constexpr size_t start_of = base_offset<T> ? sizeof(arc_header) : 0;

ARC_IMPL_ALWAYS const class_type &class_of(const void *header) noexcept {
    return *static_cast<const class_type *>(static_cast<const arc_header *>(header)->type);
}

ARC_IMPL_ALWAYS bool is_displaced(const void *header) noexcept {
    return reinterpret_cast<uintptr_t>(&class_of(header)) & displaced_bit;
}

inline const interface_entry *find_interface(const void *header, std::string_view name) noexcept {
    const interface_entry *entry = __atomic_load_n(class_of(header).interfaces, __ATOMIC_ACQUIRE);
    while (entry && entry->name.data() != name.data() && entry->name != name)
        entry = entry->next;
    return entry;
}

// For an interface that code from another compiler has learnt, under another spelling.
__attribute__((noinline, cold)) inline const interface_entry *
find_foreign_interface(const void *header, const std::type_info *identity) noexcept {
    const interface_entry *entry = __atomic_load_n(class_of(header).interfaces, __ATOMIC_ACQUIRE);
    for (; entry && identity; entry = entry->next)
        if (entry->mangled_name == identity->name())
            return entry;
    arc_impl_raise(ARC_FAULT_BAD_TYPE, &class_of(header), "no reference to this interface of a ",
                   " was made from its class, or another compiler made it and one had no RTTI");
}

// The entries last as long as the process. Each has its own copy of the names, which may have come
// from a library that is later unloaded.
inline void learn_interface(const void *header, std::string_view name,
                            const std::type_info *identity, const void *part) noexcept {
    auto offset =
        static_cast<size_t>(static_cast<const char *>(part) - static_cast<const char *>(header));
    const class_type &type = class_of(header);
    if (const interface_entry *known = find_interface(header, name)) {
        if (known->offset != offset)
            arc_impl_raise(ARC_FAULT_BAD_TYPE, &type, "a ",
                           " has one interface twice, and an arc::ref cannot tell the two apart");
        return;
    }
    std::string_view mangled = identity ? identity->name() : "";
    auto *entry = static_cast<interface_entry *>(
        malloc(sizeof(interface_entry) + name.size() + mangled.size()));
    if (!entry)
        arc_impl_raise(ARC_FAULT_OUT_OF_MEMORY, &type, "out of memory for an interface of ", "");
    char *text = reinterpret_cast<char *>(entry + 1);
    char *more = text + name.copy(text, name.size());
    *entry = {nullptr, {text, name.size()}, {more, mangled.copy(more, mangled.size())}, offset};
    while (!__atomic_compare_exchange_n(type.interfaces, &entry->next, entry, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
}

// The T of the object with this header, which is not null.
template <class T>
ARC_IMPL_ALWAYS T *locate(void *header) noexcept {
    char *bytes = static_cast<char *>(header);
    if constexpr (std::is_void_v<T>) {
        return header;
    } else if constexpr (!is_counted<T>) {
        if constexpr (std::is_polymorphic_v<T>) {
            const interface_entry *entry = find_interface(header, name_of<T>);
            bytes += (entry ? entry : find_foreign_interface(header, identity_of<T>))->offset;
        }
        return reinterpret_cast<T *>(bytes);
    } else if constexpr (std::is_final_v<T>) {
        return reinterpret_cast<T *>(bytes + start_of<T>);
    } else {
        if (base_offset<T> != 0 || !ARC_IMPL_LIKELY(!is_displaced(header))) {
            bytes += class_of(header).displacement;
            __asm__("" : "+r"(bytes)); // keeps this a branch, so that nothing waits for the test
        }
        return reinterpret_cast<T *>(bytes - base_offset<T>);
    }
}

inline void *header_of(const object *instance) noexcept {
    if (!instance)
        return nullptr;
    const arc_header *own = &instance->arc_impl_own;
    if (!own->type)
        arc_impl_raise(ARC_FAULT_BAD_ARGUMENT, nullptr,
                       "a reference to an arc::object that arc::make did not make: ",
                       "it is a local, a member, an element, or came from new");
    size_t displacement = is_displaced(own) ? class_of(own).displacement : 0;
    return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(own) - displacement);
}

// For a handle from C, which says nothing of where an interface is. T may be incomplete.
template <class T, std::enable_if_t<sizeof(T) != 0, int> = 0>
constexpr void refuse_interface(int /*preferred*/) {
    static_assert(is_counted<T> || !std::is_polymorphic_v<T>,
                  "make a reference to the class first, and convert that to the interface");
}
template <class T>
constexpr void refuse_interface(long /*otherwise*/) {}

// A reference to a From becomes one to a To. With one type, neither need be complete.
template <class To, class From>
ARC_IMPL_ALWAYS void *convert(void *header) noexcept {
    if constexpr (std::is_void_v<From>) {
        refuse_interface<std::conditional_t<std::is_void_v<To>, char, To>>(0);
    } else if constexpr (!std::is_void_v<To> &&
                         !std::is_same_v<std::remove_cv_t<To>, std::remove_cv_t<From>>) {
        if constexpr (std::is_polymorphic_v<To> && !is_counted<To>) {
            if (header)
                learn_interface(header, name_of<To>, identity_of<To>,
                                static_cast<To *>(locate<From>(header)));
        } else {
            static_assert(is_counted<To> || !(is_counted<From> || std::is_polymorphic_v<From>),
                          "an arc::ref to a base needs that base to derive from arc::object, or "
                          "to have a virtual function");
        }
    }
    return header;
}

} // namespace arc::impl

#endif
