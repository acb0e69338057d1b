// Not API: finding an *interface* of an object, which is a polymorphic base that does not derive
// from arc::object.
//
// C++ cannot list a class's bases, so a class learns each interface's offset when a reference is
// first converted to it. Every interface has a number, the same throughout the process, which
// indexes each class's table of offsets. Names and tables never change once other threads can see
// them, and are never freed.
#ifndef ARCRT_CXX_IMPL_INTERFACES_HPP
#define ARCRT_CXX_IMPL_INTERFACES_HPP

#include <arcrt/cxx/impl/place.hpp>

#include <cstdlib>
#include <string_view>
#include <typeinfo>

namespace arc::impl {

// The same in every file and shared library from one compiler, which an address need not be. Local
// classes and lambdas may share one.
template <class T>
constexpr std::string_view full_name() {
    std::string_view whole = __PRETTY_FUNCTION__;
    size_t start = whole.find("T = ") + 4;
    size_t end = whole.find(';', start);
    return whole.substr(start, (end == std::string_view::npos ? whole.size() - 1 : end) - start);
}

template <class T>
ARC_IMPL_OWN inline constexpr std::string_view name_of = full_name<std::remove_cv_t<T>>();

// Where there is RTTI, this is exact, and the same from gcc and clang. T's own may be out of reach
// in another library.
template <class T>
struct tag {};
template <class T>
ARC_IMPL_OWN inline constexpr const std::type_info *identity_of =
#ifdef __cpp_rtti
    &typeid(tag<std::remove_cv_t<T>>);
#else
    nullptr;
#endif

inline void *allocate_for_good(size_t size) noexcept {
    void *memory = std::calloc(1, size);
    if (!memory)
        arc_impl_raise(ARC_FAULT_OUT_OF_MEMORY, nullptr, "out of memory for a C++ interface", "");
    return memory;
}

// It has its own copy of the names, which may have come from a library that is later unloaded.
struct interface_name {
    const interface_name *older;
    uint32_t number;
    std::string_view printed, mangled; // the second is empty without RTTI
};

inline uint32_t intern(std::string_view printed, const std::type_info *identity) noexcept {
    std::string_view mangled = identity ? identity->name() : "";
    for (;;) {
        const void *head = __atomic_load_n(&arc_impl_interface_names, __ATOMIC_ACQUIRE);
        const auto *newest = static_cast<const interface_name *>(head);
        const interface_name *oldest_match = nullptr;
        for (const interface_name *known = newest; known; known = known->older)
            if (identity && !known->mangled.empty() ? known->mangled == mangled
                                                    : known->printed == printed)
                oldest_match = known;
        if (oldest_match)
            return oldest_match->number;
        auto *name = static_cast<interface_name *>(
            allocate_for_good(sizeof(interface_name) + printed.size() + mangled.size()));
        char *text = reinterpret_cast<char *>(name + 1);
        char *more = text + printed.copy(text, printed.size());
        *name = {newest,
                 newest ? newest->number + 1 : 0,
                 {text, printed.size()},
                 {more, mangled.copy(more, mangled.size())}};
        if (__atomic_compare_exchange_n(&arc_impl_interface_names, &head, name, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return name->number;
        std::free(name);
    }
}

// Until it has been looked up, this is past the end of every table. Atomic.
template <class Interface>
ARC_IMPL_OWN inline uint32_t number_of = UINT32_MAX;

// The offset that was last learnt or looked up, in any class. No offset is 1. Atomic.
template <class Interface>
ARC_IMPL_OWN inline uint32_t likely_offset = 1;

template <class Interface>
ARC_IMPL_OWN uint32_t look_up_number() noexcept {
    uint32_t number = intern(name_of<Interface>, identity_of<Interface>);
    __atomic_store_n(&number_of<Interface>, number, __ATOMIC_RELAXED);
    return number;
}

// The offset from the header, or 0 if it has not been learnt.
ARC_IMPL_ALWAYS uint32_t offset_in(const offset_table *table, uint32_t number) noexcept {
    return ARC_IMPL_LIKELY(number < table->count)
               ? reinterpret_cast<const uint32_t *>(table + 1)[number]
               : 0;
}

ARC_IMPL_ALWAYS const offset_table *offsets_of(const void *header) noexcept {
    return __atomic_load_n(&class_of(header).interfaces, __ATOMIC_ACQUIRE);
}

template <class Interface>
ARC_IMPL_ALWAYS uint32_t known_offset(const void *header) noexcept {
    return offset_in(offsets_of(header), __atomic_load_n(&number_of<Interface>, __ATOMIC_RELAXED));
}

inline void add_offset(const void *header, uint32_t number, uint32_t offset) noexcept {
    for (;;) {
        const offset_table *old = offsets_of(header);
        if (uint32_t known = offset_in(old, number); known == offset)
            return;
        else if (known)
            arc_impl_raise(ARC_FAULT_BAD_TYPE, &class_of(header), "a ",
                           " has one interface twice, and an arc::ref cannot tell the two apart");
        uint32_t count = number < old->count ? old->count : number + 1;
        auto *table = static_cast<offset_table *>(
            allocate_for_good(sizeof(offset_table) + count * sizeof(uint32_t)));
        *table = {old, count};
        for (uint32_t i = 0; i < count; i++)
            reinterpret_cast<uint32_t *>(table + 1)[i] = i == number ? offset : offset_in(old, i);
        if (__atomic_compare_exchange_n(&class_of(header).interfaces, &old, table, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return;
        std::free(table);
    }
}

template <class Interface>
ARC_IMPL_OWN __attribute__((noinline, cold)) void learn_slowly(const void *header,
                                                               uint32_t offset) noexcept {
    add_offset(header, look_up_number<Interface>(), offset);
    __atomic_store_n(&likely_offset<Interface>, offset, __ATOMIC_RELAXED);
}

template <class Interface>
ARC_IMPL_ALWAYS void learn_interface(const void *header, const Interface *part) noexcept {
    auto offset = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(part) -
                                        reinterpret_cast<uintptr_t>(header));
    if (!ARC_IMPL_LIKELY(known_offset<Interface>(header) == offset))
        learn_slowly<Interface>(header, offset);
}

// For a reference that was converted in another shared library.
template <class Interface>
ARC_IMPL_OWN __attribute__((noinline, cold)) uint32_t find_slowly(const void *header) noexcept {
    uint32_t offset = offset_in(offsets_of(header), look_up_number<Interface>());
    if (!offset)
        arc_impl_raise(ARC_FAULT_BAD_TYPE, &class_of(header),
                       "no reference to this interface of a ",
                       " was made from its class, or another compiler made it and one had no RTTI");
    __atomic_store_n(&likely_offset<Interface>, offset, __ATOMIC_RELAXED);
    return offset;
}

// Going on with the likely offset, once a branch has confirmed it, lets the processor start a
// virtual call without waiting for the table. The asm hides from the compiler that they are equal.
template <class Interface>
ARC_IMPL_ALWAYS Interface *interface_part(void *header) noexcept {
    uint32_t likely = __atomic_load_n(&likely_offset<Interface>, __ATOMIC_RELAXED);
    char *part = static_cast<char *>(header) + likely;
    __asm__("" : "+r"(part));
    if (uint32_t offset = known_offset<Interface>(header); !ARC_IMPL_LIKELY(offset == likely))
        part = static_cast<char *>(header) + (offset ? offset : find_slowly<Interface>(header));
    return reinterpret_cast<Interface *>(part);
}

} // namespace arc::impl

#endif
