// The programs in this folder are written once, and built on std:: (with ON_STD) and on arc::. This
// file is the renaming. `compare` checks that both builds print the same.
#ifndef TESTS_CXX_RENAMED_NAMES_HPP
#define TESTS_CXX_RENAMED_NAMES_HPP

#include <atomic>
#include <cstdio>
#include <memory>
#include <string>

#ifdef ON_STD

#define ARC_CLASS(...) using LISTED_AT(__LINE__) = void
#define LISTED_AT(line) LISTED_NAMED(line)
#define LISTED_NAMED(line) Listed##line

template <class T>
using Ref = std::shared_ptr<T>;
template <class T>
using Weak = std::weak_ptr<T>;
struct Object {
#ifdef __cpp_impl_three_way_comparison
    auto operator<=>(const Object &) const = default;
#endif
};
template <class T>
using Self = std::enable_shared_from_this<T>;
#define REF_THIS shared_from_this()
#define WEAK_THIS weak_from_this()
#define MAKE std::make_shared
namespace library = std;

#else

#include <arcrt.hpp>

template <class T>
using Ref = arc::ref<T>;
template <class T>
using Weak = arc::weak<T>;
using Object = arc::object;
template <class T>
using Self = arc::object;
#define REF_THIS arc::ref(this)
#define WEAK_THIS arc::weak(this)
#define MAKE arc::make
namespace library = arc;

#endif

inline void show(const char *what, const std::string &value) {
    std::printf("%s: %s\n", what, value.c_str());
}

template <class... Numbers>
void show(const char *what, long first, const Numbers &...rest) {
    std::printf("%s: %ld", what, first);
    (std::printf(" %ld", static_cast<long>(rest)), ...);
    std::puts("");
}

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)

#endif
