// Telling the runtime which members of a class hold references.
#ifndef ARCRT_CXX_CLASS_HPP
#define ARCRT_CXX_CLASS_HPP

#include <arcrt/cxx/impl/listing.hpp>

// ARC_CLASS(T, members...) gives reports the names of a class's members, and lets the collector and
// publication follow them. An arc::local_object needs one, and an arc::object may have one. A class
// lists only its own members: its bases' lists are found. It goes with the class, in the same
// header, and in one of these forms:
//
//     ARC_CLASS(Person, partner);                         in its namespace, or in the global one
//     friend ARC_CLASS(Person, partner);                  inside it, where members may be private
//     template <class T> ARC_CLASS(List<T>, head, tail);  for a template, as is the form above
//
// A member is a ref, a weak, a struct that has an ARC_STRUCT, or any nesting of those in arrays,
// the standard containers and their adaptors, optional, pair, tuple, variant, unique_ptr and
// atomic. Plain data, strings and containers of those are accepted too, and reports count the
// memory that any listed member owns. Any other member does not compile. There may be 32.
#define ARC_CLASS(...) ARC_IMPL_CLASS(__VA_ARGS__, ARC_IMPL_PADDING)

// The same for a struct that is held by value and does not derive from arc::object. It lists its
// inherited members too.
#define ARC_STRUCT(...) ARC_IMPL_STRUCT(__VA_ARGS__, ARC_IMPL_PADDING)

#endif
