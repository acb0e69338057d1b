/* The heap's totals, in bytes, and the limit on what is live. */
#ifndef ARC_HEAP_USAGE_H
#define ARC_HEAP_USAGE_H

#include "arc/base/debug_seam.h"
#include "arc/base/thread.h"

/* Wider than ptrdiff_t where a heap can fill more than half of the address space. */
typedef arc_atomic_i64 arc_sum;

/* All atomic. A change is counted just after it is made, so one may be below zero for a moment. */
typedef struct arc_totals {
    arc_sum resident; /* of the areas */
    arc_sum kept;     /* the part of that in free chunks */
    arc_sum offered;  /* the part of that which the system may take */
    arc_sum sparse;   /* an estimate of the free system pages inside pages that are in use */
    arc_sum outside;  /* resident but in no area: the registry, and objects from malloc */
} arc_totals;

ARC_HIDDEN arc_totals arc_total;

ARC_INLINE size_t arc_total_get(const arc_sum *total) {
    int64_t value = __atomic_load_n(total, __ATOMIC_RELAXED);
    return value > 0 ? (size_t)value : 0;
}

/* Adds to a total, and keeps the peak up to date. */
void arc_total_add(arc_sum *total, ptrdiff_t change);

/* A thread charges `live` a little in advance, so that most charges touch nothing shared. */
enum {
    ARC_CREDIT = 16 << 10
};

bool arc_charge_slow(size_t bytes, bool forced);
void arc_refund_slow(size_t keep);

/* Adds to the live bytes, unless that would pass the limit and the charge is not `forced`. */
ARC_INLINE bool arc_charge(size_t bytes, bool forced) {
    arc_thread_state *thread = arc_this_thread();
    if (ARC_UNLIKELY(bytes > thread->credit))
        return arc_charge_slow(bytes, forced);
    thread->credit -= bytes;
    return true;
}

ARC_INLINE void arc_refund(size_t bytes) {
    arc_thread_state *thread = arc_this_thread();
    thread->credit += bytes;
    if (ARC_UNLIKELY(thread->credit > (thread->keeps_credit ? 2 * ARC_CREDIT : 0)))
        arc_refund_slow(ARC_CREDIT);
}

/* The heap's own charges. Debug charges for each object instead, so that its records and the dead
 * objects that it holds back do not count. */
ARC_INLINE bool arc_heap_charge(size_t bytes, bool forced) {
    return ARC_DEBUG || arc_charge(bytes, forced);
}

ARC_INLINE void arc_heap_refund(size_t bytes) {
    if (!ARC_DEBUG)
        arc_refund(bytes);
}

/* The live bytes, and what the threads have charged in advance or keep in their caches. */
ARC_HIDDEN size_t arc_charged;

ARC_INLINE size_t arc_usage_charged(void) {
    return __atomic_load_n(&arc_charged, __ATOMIC_RELAXED);
}

/* Atomic: how many incremental collectors there are. Memory then goes back a little at a time. */
ARC_HIDDEN unsigned arc_short_pauses_wanted;

/* About where the limit stops those bytes, and how often it has. */
size_t arc_usage_ceiling(void);
ARC_HIDDEN size_t arc_refusals;

ARC_INLINE size_t arc_usage_refusals(void) {
    return __atomic_load_n(&arc_refusals, __ATOMIC_RELAXED);
}

void arc_usage_set_limit(size_t bytes);

/* The figures for arc_heap_stats, given the bytes in the calling thread's cache. */
arc_heap_usage arc_usage_now(size_t cached);

#endif
