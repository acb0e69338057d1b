// Not API: telling the standard containers apart, by what they offer.
#ifndef ARCRT_CXX_IMPL_KINDS_HPP
#define ARCRT_CXX_IMPL_KINDS_HPP

#include <cstddef>
#include <type_traits>
#include <utility>

namespace arc::impl {

template <class M, template <class> class Nested, class = void>
inline constexpr bool has = false;
template <class M, template <class> class Nested>
inline constexpr bool has<M, Nested, std::void_t<Nested<M>>> = true;

template <class M>
using of_adaptor = typename M::container_type;
template <class M>
using of_container = typename M::allocator_type;
template <class M>
using of_tree = typename M::key_compare;
template <class M>
using of_vector = decltype(std::declval<M &>().capacity());
template <class M>
using of_deque = decltype(std::declval<M &>().shrink_to_fit());
template <class M>
using of_list = decltype(std::declval<M &>().pop_back());
template <class M>
using of_hash_table = typename M::hasher;

// The size of one node of a list, a tree or a hash table, at the least.
template <class M>
inline constexpr size_t node_size = (has<M, of_tree>   ? 4
                                     : has<M, of_list> ? 2
                                                       : 1) *
                                        sizeof(void *) +
                                    sizeof(typename M::value_type);

} // namespace arc::impl

#endif
