// arcrt for C++17: counted classes, and references that count by themselves.
//
//     struct Person : arc::object {
//         std::string name;
//         arc::ref<Person> partner;
//     };
//     ARC_CLASS(Person, partner); // optional
//
//     auto ann = arc::make<Person>();
//
// The headers below are the reference. The namespace arc::impl is not for programs to use.
#ifndef ARCRT_HPP
#define ARCRT_HPP

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "arcrt.hpp needs C++17 or later; C programs include arcrt.h"
#endif

#include <arcrt.h>

#include <arcrt/cxx/atomic.hpp>
#include <arcrt/cxx/casts.hpp>
#include <arcrt/cxx/class.hpp>
#include <arcrt/cxx/interop.hpp>
#include <arcrt/cxx/make.hpp>
#include <arcrt/cxx/object.hpp>
#include <arcrt/cxx/ref.hpp>
#include <arcrt/cxx/sharing.hpp>
#include <arcrt/cxx/weak.hpp>

#endif
