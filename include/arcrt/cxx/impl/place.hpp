// Not API: where an instance lies, relative to its object's header.
//
// A reference holds the address of the header, as in C. Where arc::object is at the start of a
// class, it is that header. Otherwise the class is *displaced*, as all with a vtable are: the
// header comes first, and the instance after it.
#ifndef ARCRT_CXX_IMPL_PLACE_HPP
#define ARCRT_CXX_IMPL_PLACE_HPP

#include <arcrt/cxx/object.hpp>

#include <cstddef>

namespace arc::impl {

// The descriptor of a C++ class. A displaced class's has this bit set in its address, and no
// other's has, so that the usual case needs no look into it.
inline constexpr uintptr_t displaced_bit = 8;

// The start of an array of `count` offsets: see interfaces.hpp.
struct offset_table {
    const offset_table *older;
    uint32_t count;
};
ARC_IMPL_OWN inline constexpr offset_table no_offsets = {nullptr, 0};

struct class_type : arc_type {
    size_t observer_at = 0;                       // first, for arc_impl_observer_of
    size_t displacement = 0;                      // from the header to the arc::object
    const offset_table *interfaces = &no_offsets; // atomic
};

template <class T>
inline constexpr bool is_counted = std::is_base_of_v<object, T>;

// What is known of a type that may be incomplete. These are overloads, because a variable template
// would keep its first answer.
enum class known_as {
    shared_class,
    local_class,
    interface,
    other, // a C struct
    unknown
};

template <class T, size_t = sizeof(T)>
std::integral_constant<known_as, std::is_base_of_v<local_object, T> ? known_as::local_class
                                 : std::is_base_of_v<object, T>     ? known_as::shared_class
                                 : std::is_polymorphic_v<T>         ? known_as::interface
                                                                    : known_as::other>
classify(T *);
std::integral_constant<known_as, known_as::unknown> classify(const volatile void *);

#define ARC_IMPL_KNOWN_AS(T) decltype(::arc::impl::classify(static_cast<T *>(nullptr)))::value

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
template <class T>
inline constexpr size_t base_offset = offsetof(T, arc_impl_own);
#pragma GCC diagnostic pop

template <class T>
inline constexpr bool is_over_aligned = alignof(T) > ARC_IMPL_GRAIN;

// From the header to an instance whose dynamic type is T.
template <class T>
inline constexpr size_t start_of = base_offset<T> || is_over_aligned<T> ? sizeof(arc_header) : 0;

ARC_IMPL_ALWAYS bool is_class(const void *header) noexcept {
    return arc_impl_header(header)->type->flags & ARC_IMPL_TYPE_CLASS;
}

ARC_IMPL_ALWAYS class_type &class_of(const void *header) noexcept {
    return const_cast<class_type &>(
        static_cast<const class_type &>(*arc_impl_header(header)->type));
}

ARC_IMPL_ALWAYS bool is_displaced(const void *header) noexcept {
    return reinterpret_cast<uintptr_t>(arc_impl_header(header)->type) & displaced_bit;
}

template <class T>
ARC_IMPL_ALWAYS T *counted_part(void *header) noexcept {
    char *bytes = static_cast<char *>(header);
    if constexpr (std::is_final_v<T>) {
        return reinterpret_cast<T *>(bytes + start_of<T>);
    } else {
        if (start_of<T> != 0 || !ARC_IMPL_LIKELY(!is_displaced(header))) {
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
    auto *header = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(own) - displacement);
    // The header outlives the instance. If the compiler knew that it lies inside, it could drop a
    // destructor's last change to the count.
    __asm__("" : "+r"(header));
    return header;
}

} // namespace arc::impl

#endif
