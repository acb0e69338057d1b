// arc::ref to classes that derive from arc::local_object.
#ifndef BENCH_ARCRT_MODEL_HPP
#define BENCH_ARCRT_MODEL_HPP

#include "workloads.hpp"

#include <arcrt.hpp>

template <class T>
using Ptr = arc::ref<T>;

template <class T>
using Counted = arc::local_object;
using CountedBase = arc::local_object;

#define EDGES ARC_CLASS

using arc::make;

template <class T>
bool is_unique(const Ptr<T> &pointer) {
    return pointer.unique();
}

// The words follow the header, in one block. That takes a C type.
struct BlobHeader {
    arc_header arc;
};
static ARC_TYPE(BlobHeader);
template <>
inline constexpr bool arc::is_local_struct<BlobHeader> = true;

using Blob = Ptr<BlobHeader>;

inline Blob make_blob(uint32_t length) {
    size_t size = sizeof(BlobHeader) + length * sizeof(uint64_t);
    return arc::adopt<BlobHeader>(arc_alloc_unzeroed(&BlobHeader_arc_type, size));
}

inline uint64_t *words_of(const Blob &blob) {
    return reinterpret_cast<uint64_t *>(blob.get() + 1);
}

inline void offer_model() {}

#endif
