// boost::intrusive_ptr with a non-atomic count. It has no weak references.
#ifndef BENCH_INTRUSIVE_PTR_MODEL_HPP
#define BENCH_INTRUSIVE_PTR_MODEL_HPP

#include "workloads.hpp"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <new>
#include <utility>

template <class T>
using Ptr = boost::intrusive_ptr<T>;

template <class T>
using Counted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;

// For a hierarchy that is released through its base.
struct CountedBase : Counted<CountedBase> {
    virtual ~CountedBase() = default;
};

#define EDGES NO_EDGES

template <class T, class... Arguments>
Ptr<T> make(Arguments &&...arguments) {
    return Ptr<T>(new T(std::forward<Arguments>(arguments)...));
}

template <class T>
bool is_unique(const Ptr<T> &pointer) {
    return pointer->use_count() == 1;
}

// The words follow the count, in one block.
struct alignas(uint64_t) BlobHeader : Counted<BlobHeader> {
    static void *operator new(size_t size, uint32_t length) {
        return ::operator new(size + length * sizeof(uint64_t));
    }
    // NOLINTNEXTLINE(cert-dcl54-cpp,misc-new-delete-overloads): it frees what the above makes
    static void operator delete(void *block) {
        ::operator delete(block);
    }
};

using Blob = Ptr<BlobHeader>;

inline Blob make_blob(uint32_t length) {
    return {new (length) BlobHeader};
}

inline uint64_t *words_of(const Blob &blob) {
    return reinterpret_cast<uint64_t *>(blob.get() + 1);
}

inline void offer_model() {}

#endif
