#include "arc/object/hazard_pointers.h"

#include "arc/object/count.h"
#include "arc/os/process.h"

enum {
    LINE = 64,
    HAZARDS = 7
};

/* A thread's hazard pointers, on a cache line of their own. Sets are never freed, but pass to later
 * threads. A fiber may still be using one of them, which is harmless. */
typedef struct arc_hazard_set {
    arc_hazard hazards[HAZARDS] __attribute__((aligned(LINE)));
    struct arc_hazard_set *next __attribute__((aligned(LINE)));
    bool taken; /* atomic */
} hazard_set;

static hazard_set *all_sets; /* atomic */

static void give_up_set(void) {
    hazard_set *set = arc_impl_take(&arc_this_thread()->hazards);
    if (set)
        __atomic_store_n(&set->taken, false, __ATOMIC_RELEASE);
}

static ARC_NOINLINE hazard_set *take_set(void) {
    if (arc_shared_mode() != ARC_IMPL_SHARED)
        return NULL;
    arc_at_thread_end(ARC_CLEANUP_HAZARDS, give_up_set);
    if (arc_this_thread()->ended)
        return NULL;
    hazard_set *set = __atomic_load_n(&all_sets, __ATOMIC_SEQ_CST);
    while (set && __atomic_exchange_n(&set->taken, true, __ATOMIC_ACQUIRE))
        set = set->next;
    if (!set && (set = aligned_alloc(LINE, sizeof *set))) {
        *set = (hazard_set){.next = __atomic_load_n(&all_sets, __ATOMIC_RELAXED), .taken = true};
        while (!__atomic_compare_exchange_n(&all_sets, &set->next, set, true, __ATOMIC_SEQ_CST,
                                            __ATOMIC_RELAXED))
            continue;
    }
    return arc_this_thread()->hazards = set;
}

arc_hazard *arc_hazard_find(void) {
    hazard_set *set = arc_near_thread()->hazards;
    set = ARC_LIKELY(set) ? set : take_set();
    for (size_t i = 0; set && i < HAZARDS; i++)
        if (ARC_LIKELY(!__atomic_load_n(&set->hazards[i], __ATOMIC_ACQUIRE)))
            return &set->hazards[i];
    return NULL;
}

/* A failed exchange means that the reader is done. It acquires, as the reader's release would have
 * been acquired before the object's death. */
void arc_hazards_pay(arc_header *object) {
    for (hazard_set *set = __atomic_load_n(&all_sets, __ATOMIC_SEQ_CST); set; set = set->next) {
        for (arc_hazard *hazard = set->hazards; hazard < set->hazards + HAZARDS; hazard++) {
            arc_hazard named = __atomic_load_n(hazard, __ATOMIC_SEQ_CST);
            if (named != (arc_hazard)object)
                continue;
            arc_hold(object, ARC_BY_SLOT);
            if (!__atomic_compare_exchange_n(hazard, &named, named | ARC_HAZARD_PAID, false,
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
                (void)arc_drop(object);
        }
    }
}

bool arc_hazards_name(const arc_header *object) {
    for (hazard_set *set = __atomic_load_n(&all_sets, __ATOMIC_ACQUIRE); set; set = set->next)
        for (size_t i = 0; i < HAZARDS; i++)
            if (__atomic_load_n(&set->hazards[i], __ATOMIC_ACQUIRE) == (arc_hazard)object)
                return true;
    return false;
}
