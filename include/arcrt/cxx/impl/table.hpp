// Not API: the field table of a class, and its shape, worked out at compile time.
//
// References and short arrays of them are *direct*, and go in the table. Every other listed member
// that holds references is *indirect*, and is left to the traverse and clear hooks.
#ifndef ARCRT_CXX_IMPL_TABLE_HPP
#define ARCRT_CXX_IMPL_TABLE_HPP

#include <arcrt/cxx/impl/walk.hpp>

namespace arc::impl {

template <class M>
inline constexpr size_t direct_count = 0;
template <class T>
inline constexpr size_t direct_count<ref<T>> = 1;
template <class T>
inline constexpr size_t direct_count<weak<T>> = 1;
template <class Element, size_t size>
inline constexpr size_t direct_count<Element[size]> =
    size <= ARC_IMPL_MASK_WORDS ? size *direct_count<std::remove_cv_t<Element>> : 0;
template <class Element, size_t size>
inline constexpr size_t direct_count<std::array<Element, size>> =
    size <= ARC_IMPL_MASK_WORDS ? size *direct_count<std::remove_cv_t<Element>> : 0;

template <class M>
inline constexpr size_t slots_in = direct_count<std::remove_cv_t<M>>;

template <class M>
inline constexpr bool is_indirect = made_of<M>::any &&slots_in<M> == 0;

// Whether an M may own memory other than objects.
template <class M>
inline constexpr bool may_own = slots_in<M> == 0 && !std::is_trivially_destructible_v<M>;

template <size_t capacity>
struct table {
    arc_field fields[capacity + 1];
    size_t count;

    // Keeps the order of the addresses, which a mask needs.
    template <class M, size_t offset>
    constexpr void add(member<M, offset> which, size_t start) {
        if constexpr (slots_in<M> != 0) {
            for (size_t i = 0; i < slots_in<M>; i++) {
                arc_field field;
                field.name = which.name;
                field.kind = made_of<M>::strong ? ARC_FIELD_STRONG : ARC_FIELD_WEAK;
                field.offset =
                    start + offset + i * (made_of<M>::strong ? sizeof(void *) : sizeof(arc_weak));
                size_t at = count++;
                for (; at > 0 && fields[at - 1].offset > field.offset; at--)
                    fields[at] = fields[at - 1];
                fields[at] = field;
            }
        }
    }

    // As arc_impl_add_field gives it.
    [[nodiscard]] constexpr uint32_t shape() const {
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++) {
            size_t word = (fields[i].offset - sizeof(arc_header)) / sizeof(void *);
            if (fields[i].kind == ARC_FIELD_WEAK)
                bits |= ARC_IMPL_OBSERVES;
            else if (word < ARC_IMPL_MASK_WORDS)
                bits |= 1U << word;
            else
                bits = (bits & ~ARC_IMPL_MASK) | ARC_IMPL_TABLE;
        }
        return bits;
    }
};

template <class... Members>
constexpr auto make_table(const std::tuple<Members...> &members, [[maybe_unused]] size_t start) {
    static_assert(require_valid_list<Members...>());
    table<(slots_in<typename Members::type> + ... + 0)> result{};
    std::apply([&](Members... each) { (result.add(each, start), ...); }, members);
    return result;
}

} // namespace arc::impl

#endif
