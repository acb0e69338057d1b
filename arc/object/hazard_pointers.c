#include "arc/object/hazard_pointers.h"

#include "arc/object/count.h"
#include "arc/os/process.h"

enum {
    LINE = 64,
    MARKS = 7
};

/* A thread's marks, on a cache line of their own. Sets are never freed, but pass to later threads.
 * A fiber may still be using a mark in one, which is harmless. */
typedef struct arc_mark_set {
    arc_mark marks[MARKS] __attribute__((aligned(LINE)));
    struct arc_mark_set *next __attribute__((aligned(LINE)));
    bool taken; /* atomic */
} mark_set;

static mark_set *all_sets; /* atomic */

static void give_up_set(void) {
    mark_set *set = arc_impl_take(&arc_this_thread()->marks);
    if (set)
        __atomic_store_n(&set->taken, false, __ATOMIC_RELEASE);
}

static ARC_NOINLINE mark_set *take_set(void) {
    if (arc_shared_mode() != ARC_IMPL_SHARED)
        return NULL;
    arc_at_thread_end(ARC_CLEANUP_MARKS, give_up_set);
    if (arc_this_thread()->ended)
        return NULL;
    mark_set *set = __atomic_load_n(&all_sets, __ATOMIC_SEQ_CST);
    while (set && __atomic_exchange_n(&set->taken, true, __ATOMIC_ACQUIRE))
        set = set->next;
    if (!set && (set = aligned_alloc(LINE, sizeof *set))) {
        *set = (mark_set){.next = __atomic_load_n(&all_sets, __ATOMIC_RELAXED), .taken = true};
        while (!__atomic_compare_exchange_n(&all_sets, &set->next, set, true, __ATOMIC_SEQ_CST,
                                            __ATOMIC_RELAXED))
            continue;
    }
    return arc_this_thread()->marks = set;
}

arc_mark *arc_mark_find(void) {
    mark_set *set = arc_near_thread()->marks;
    set = ARC_LIKELY(set) ? set : take_set();
    for (size_t i = 0; set && i < MARKS; i++)
        if (ARC_LIKELY(!__atomic_load_n(&set->marks[i], __ATOMIC_ACQUIRE)))
            return &set->marks[i];
    return NULL;
}

/* A failed exchange means that the reader is done. It acquires, as the reader's release would have
 * been acquired before the object's death. */
void arc_marks_pay(arc_header *object) {
    for (mark_set *set = __atomic_load_n(&all_sets, __ATOMIC_SEQ_CST); set; set = set->next) {
        for (arc_mark *mark = set->marks; mark < set->marks + MARKS; mark++) {
            arc_mark named = __atomic_load_n(mark, __ATOMIC_SEQ_CST);
            if (named != (arc_mark)object)
                continue;
            arc_hold(object, ARC_BY_SLOT);
            if (!__atomic_compare_exchange_n(mark, &named, named | ARC_MARK_PAID, false,
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
                (void)arc_drop(object);
        }
    }
}
