// std::shared_ptr, with the count and the object in one block.
#ifndef BENCH_SHARED_PTR_MODEL_HPP
#define BENCH_SHARED_PTR_MODEL_HPP

#include "workloads.hpp"

#include <memory>
#include <thread>

template <class T>
using Ptr = std::shared_ptr<T>;

// The control block has the count and knows the destructor, so objects need neither.
template <class T>
struct Counted {};
struct CountedBase {};

#define EDGES NO_EDGES

template <class T, class... Arguments>
Ptr<T> make(Arguments &&...arguments) {
    return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

template <class T>
bool is_unique(const Ptr<T> &pointer) {
    return pointer.use_count() == 1;
}

using Blob = std::shared_ptr<uint64_t[]>;

inline Blob make_blob(uint32_t length) {
    return std::make_shared_for_overwrite<uint64_t[]>(length);
}

inline uint64_t *words_of(const Blob &blob) {
    return blob.get();
}

inline void offer_model() {
    // libstdc++ counts without atomics until a process has had a second thread.
    std::thread([] {}).join();
    offer_sharing();
}

#endif
