/* The calls of <arcrt/collector.h>. */
#include "weak/collector/collector.h"

#include "arc/base/fault.h"
#include "arc/death/release.h"
#include "arc/heap/heap.h"
#include "arc/heap/usage.h"
#include "arc/object/publish.h"
#include "weak/collector/garbage.h"

enum {
    LEAST_SIFT = 32 << 10,
    LONGEST_STRIDE = 97, /* a prime, so that samples do not fall in step with the program */
    SLICE_WORK = 4096,
    WORK_PER_CALL = 128 /* that a pass is paid, beyond its share of the heap's growth */
};

/* ---- The object ---- */

/* The seats are observed edges, so that publication and adoption take their objects along. */
static void traverse_collector(const void *self, arc_visitor *visitor) {
    if (!visitor->strong || !visitor->observer)
        return;
    const arc_seat_block *block = ((const arc_collector *)self)->seats.newest;
    for (; block; block = block->older) {
        for (uint32_t i = 0; i < block->count; i++) {
            uint64_t seat = block->seats[i];
            arc_weak weak = {seat & ARC_SEAT_OBSERVER ? arc_seat_bits(seat)
                                                      : seat & ARC_SEAT_ADDRESS};
            arc_visit_weak(visitor, &weak, "candidate");
        }
    }
}

static bool is_shared_candidate(uint64_t seat) {
    return !(seat & ARC_SEAT_FOUND) && arc_seat_is_taken(seat) && !arc_seat_object(seat, false);
}

/* So that the report at exit can still say why their cycles were kept. */
static void note_shared_candidates(const arc_collector *collector) {
    for (const arc_seat_block *block = collector->seats.newest; block; block = block->older)
        for (uint32_t i = 0; i < block->count; i++)
            if (is_shared_candidate(block->seats[i]))
                ARC_DEBUG_CALL(candidate_left(block->seats[i]));
}

static void finalize_collector(void *self) {
    arc_collector *collector = self;
    __atomic_fetch_sub(&arc_short_pauses_wanted, collector->incremental, __ATOMIC_RELAXED);
    arc_pass_abandon(collector);
    if (ARC_DEBUG)
        note_shared_candidates(collector);
    arc_seats_free(&collector->seats);
    collector->nursery = (arc_seat_list){0};
}

static size_t collector_extra_size(const void *self) {
    return ((const arc_collector *)self)->seats.blocks * sizeof(arc_seat_block);
}

static const arc_type collector_type = {.name = "arc_collector",
                                        .size = sizeof(arc_collector),
                                        .traverse = traverse_collector,
                                        .finalize = finalize_collector,
                                        .extra_size = collector_extra_size};

arc_collector *(arc_collector_try_new)(unsigned flags) {
    ARC_ENTRY();
    unsigned unknown = flags & ~(ARC_COLLECTOR_THREADS_STOPPED | ARC_COLLECTOR_INCREMENTAL);
    if (unknown)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_collector_new with the unknown flags %#x",
                  unknown);
    arc_collector *collector = arc_try_alloc(&collector_type, sizeof *collector);
    if (!collector)
        return NULL;
    collector->threads_stopped = flags & ARC_COLLECTOR_THREADS_STOPPED;
    collector->incremental = flags & ARC_COLLECTOR_INCREMENTAL;
    __atomic_fetch_add(&arc_short_pauses_wanted, collector->incremental, __ATOMIC_RELAXED);
    arc_schedule_init(&collector->schedule, collector->incremental);
    return collector;
}

arc_collector *(arc_collector_new)(unsigned flags) {
    ARC_ENTRY();
    arc_collector *collector = arc_collector_try_new(flags);
    if (!collector)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, &collector_type, "out of memory for a collector");
    return collector;
}

/* False for a collector that is dying, and so does nothing more. */
ARC_INLINE bool collector_is_usable(const arc_collector *collector, const char *call) {
    if (ARC_UNLIKELY(!collector))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "%s with a NULL collector", call);
    ARC_DEBUG_CALL(touch_as(&collector->arc, &collector_type, call));
    return !arc_info_is_dying(arc_info(&collector->arc));
}

/* If a fork has split a change, the child gives up the nursery's list, which may be broken. */
void arc_collector_lock(arc_collector *collector) {
    if (!arc_shared(&collector->arc))
        return;
    if (arc_lock_in_sight(&collector->lock))
        collector->nursery = (arc_seat_list){0};
    collector->seats.locked = true;
}

void arc_collector_unlock(arc_collector *collector) {
    if (!arc_shared(&collector->arc))
        return;
    collector->seats.locked = false;
    arc_unlock_in_sight(&collector->lock);
}

/* ---- Adding ---- */

static bool add_under_lock(arc_collector *collector, arc_header *object) {
    uint32_t seat =
        arc_seat_of(&collector->seats, __atomic_load_n(&object->info, __ATOMIC_ACQUIRE));
    if (seat != ARC_NO_SEAT) {
        *arc_seat_at(seat) &= ~ARC_SEAT_FOUND;
        return true;
    }
    arc_seat_list *nursery = &collector->nursery;
    if (arc_list_length(nursery) >= collector->sift_at + LEAST_SIFT) {
        arc_seats_sift(nursery, nursery);
        collector->sift_at = 2 * arc_list_length(nursery);
    }
    if (arc_seats_add(&collector->seats, nursery, object, 0) == ARC_NO_SEAT)
        return false;
    __atomic_store_n(&collector->countdown, collector->countdown - 1, __ATOMIC_RELAXED);
    return true;
}

/* Memory for a shared collector is asked for with its lock let go. */
static ARC_NOINLINE bool add_any_candidate(arc_collector *collector, arc_header *object) {
    if (!collector_is_usable(collector, "arc_collector_add") || !arc_impl_is_object(object))
        return true;
    ARC_DEBUG_CALL(touch(object, "arc_collector_add"));
    uint32_t info = arc_info(object);
    if (arc_info_is_dying(info) || arc_info_storage(info) >= ARC_IMPL_STACK)
        return true;
    bool shared = arc_shared(&collector->arc);
    if (shared && !(arc_try_publish(object) && arc_registry_can_enrol(object)))
        return false;
    for (arc_seat_block *spare = NULL;;) {
        arc_collector_lock(collector);
        if (spare)
            arc_seats_add_spare(&collector->seats, spare);
        bool added = add_under_lock(collector, object);
        arc_collector_unlock(collector);
        if (added || !shared || !arc_registry_can_enrol(object) || !(spare = arc_seat_block_new()))
            return added;
    }
}

/* The tests of arc_can_be_seated, merged with those for an immediate and a shared collector. */
ARC_INLINE bool add_small_candidate(arc_collector *collector, arc_header *object) {
    if (ARC_DEBUG ||
        ARC_UNLIKELY(!collector || !object || (uint64_t)(uintptr_t)object & ~ARC_SEAT_ADDRESS))
        return false;
    if (ARC_UNLIKELY((arc_impl_count(collector) | arc_impl_count(object)) >= ARC_IMPL_CHECKED) ||
        ARC_UNLIKELY(object->info >= ARC_IMPL_DYING || !arc_list_has_room(&collector->nursery)))
        return false;
    arc_seat_in(collector->nursery.last, object, object->info, 0);
    collector->countdown--;
    return true;
}

bool(arc_collector_try_add)(arc_collector *collector, const void *object) {
    ARC_ENTRY();
    return add_small_candidate(collector, arc_impl_header(object)) ||
           add_any_candidate(collector, arc_impl_header(object));
}

static ARC_NOINLINE void add_or_fault(arc_collector *collector, arc_header *object) {
    if (!add_any_candidate(collector, object))
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory, or past the limit of %u candidates, while adding a %s to a "
                  "collector",
                  ARC_SEAT_LIMIT, arc_name_of(object));
}

void(arc_collector_add)(arc_collector *collector, const void *object) {
    ARC_ENTRY();
    if (!add_small_candidate(collector, arc_impl_header(object)))
        add_or_fault(collector, arc_impl_header(object));
}

/* ---- Collecting ---- */

typedef struct arc_runner {
    struct arc_runner *next;
    const arc_context *context;
} arc_runner;

/* Without the caller's word, all of a shared collector's candidates are held from outside. */
static bool collector_can_run(const arc_collector *collector, const char *call) {
    if (!collector_is_usable(collector, call) ||
        (arc_shared(&collector->arc) && !arc_may_collect_shared(collector->threads_stopped)))
        return false;
    const arc_runner *runner = collector->runners;
    while (runner && runner->context != arc_here())
        runner = runner->next;
    return !runner;
}

/* The runner is not on the stack, which a fiber that has yielded may have moved away. */
static size_t run_collection(arc_collector *collector, size_t (*collect)(arc_collector *)) {
    arc_runner *runner = arc_record_new(sizeof *runner);
    if (!runner)
        return 0;
    *runner = (arc_runner){collector->runners, arc_here()};
    collector->runners = runner;
    arc_hold(&collector->arc, ARC_BY_SLOT);
    size_t freed = collect(collector);
    collector->due_bytes = 0;
    arc_runner **link = &collector->runners;
    while (*link != runner)
        link = &(*link)->next;
    *link = runner->next;
    arc_record_free(runner, sizeof *runner);
    arc_release_held(collector);
    return freed;
}

size_t(arc_collect)(arc_collector *collector) {
    ARC_ENTRY();
    return collector_can_run(collector, "arc_collect")
               ? run_collection(collector, arc_collect_fully)
               : 0;
}

/* Estimates the outside bytes of the last `added` candidates from the oldest of them, and returns
 * after how many more to look again. */
static size_t sample_nursery(arc_collector *collector, size_t added) {
    const arc_seat_block *block = collector->nursery.last;
    arc_header *sample = NULL;
    if (block && block->count)
        sample = arc_seat_object(block->seats[arc_excess(block->count, added)],
                                 arc_may_collect_shared(collector->threads_stopped));
    size_t bytes = sample ? arc_weigh(sample, SIZE_MAX) : 0;
    collector->schedule.young_outside += bytes * arc_min(added, LONGEST_STRIDE);
    return bytes >= ARC_MUCH_OUTSIDE ? 1 : arc_min(2 * added + 1, LONGEST_STRIDE);
}

/* Most candidates die by counting, and only the living make a collection due. While few live, the
 * nursery is let fill further before the next look. */
static bool nursery_is_due(arc_collector *collector, size_t live) {
    arc_schedule *schedule = &collector->schedule;
    bool by_bytes = arc_young_bytes_are_due(schedule, live);
    if (!by_bytes && arc_list_length(&collector->nursery) < schedule->young_candidates)
        return false;
    arc_seats_sift(&collector->nursery, &collector->nursery);
    size_t length = arc_list_length(&collector->nursery);
    if (by_bytes || 2 * length >= schedule->young_candidates)
        return true;
    if (schedule->young_candidates < schedule->nursery)
        schedule->young_candidates = arc_min(2 * schedule->young_candidates, schedule->nursery);
    return false;
}

static size_t collect_young_and_more(arc_collector *collector) {
    size_t freed = arc_collect_young(collector);
    /* A hook may have started a thread, or published the collector. */
    if (arc_shared(&collector->arc) && !arc_may_collect_shared(collector->threads_stopped))
        return freed;
    size_t live = arc_usage_charged();
    arc_schedule_update(&collector->schedule, live);
    if (collector->pass.graph || !arc_full_is_due(&collector->schedule, live))
        return freed;
    if (!collector->incremental)
        return freed + arc_collect_fully(collector);
    arc_pass_begin(collector);
    return freed;
}

static size_t collect_slice(arc_collector *collector) {
    size_t budget = collector->pass.debt;
    collector->pass.debt = 0;
    return arc_pass_slice(collector, budget);
}

static ARC_NOINLINE size_t collect_what_is_due(arc_collector *collector) {
    if (!collector_can_run(collector, "arc_collect_if_due"))
        return 0;
    arc_schedule *schedule = &collector->schedule;
    arc_pass *pass = &collector->pass;
    size_t live = arc_usage_charged();
    size_t due_bytes = arc_schedule_update(schedule, live);
    collector->due_bytes = pass->graph ? 0 : due_bytes;
    if (collector->countdown <= 0) {
        size_t added = collector->stride + (size_t)-collector->countdown;
        schedule->added += added;
        collector->stride = arc_min(sample_nursery(collector, added), schedule->young_candidates);
        collector->countdown = (ptrdiff_t)collector->stride;
    }
    if (arc_full_is_urgent(schedule, live))
        return run_collection(collector, arc_collect_fully);
    if (pass->graph) {
        pass->debt += WORK_PER_CALL + arc_pass_work_for(schedule, arc_excess(live, pass->paid),
                                                        pass->findings.candidates);
        pass->paid = live;
    }
    if (nursery_is_due(collector, live) ||
        (!pass->graph && arc_full_is_due(schedule, schedule->young_floor)))
        return run_collection(collector, collect_young_and_more);
    return pass->graph && pass->debt >= SLICE_WORK ? run_collection(collector, collect_slice) : 0;
}

size_t(arc_collect_if_due)(arc_collector *collector) {
    ARC_ENTRY();
    if (!ARC_DEBUG && ARC_LIKELY(collector) &&
        ARC_LIKELY(__atomic_load_n(&collector->countdown, __ATOMIC_RELAXED) > 0) &&
        ARC_LIKELY(arc_usage_charged() < collector->due_bytes) &&
        ARC_LIKELY(arc_usage_refusals() == collector->schedule.refusals))
        return 0;
    return collect_what_is_due(collector);
}

/* ---- Asking ---- */

arc_collector_usage arc_collector_stats(const arc_collector *constant) {
    ARC_ENTRY();
    arc_collector *collector = (arc_collector *)arc_impl_header(constant);
    (void)collector_is_usable(collector, "arc_collector_stats");
    bool shared_too = arc_may_collect_shared(collector->threads_stopped);
    arc_collector_lock(collector);
    arc_collector_usage usage = {.collections = collector->collections,
                                 .full_collections = collector->full_collections,
                                 .freed = collector->freed,
                                 .scanned = collector->scanned,
                                 .bytes = collector_extra_size(collector),
                                 .in_pass = collector->pass.graph != NULL};
    for (const arc_seat_block *block = collector->seats.newest; block; block = block->older) {
        usage.candidates += block->mixed ? 0 : block->count - block->vacated;
        for (uint32_t i = 0; block->mixed && i < block->count; i++) {
            uint64_t seat = block->seats[i];
            usage.candidates += !(seat & ARC_SEAT_FOUND) && arc_seat_is_taken(seat);
            usage.shared += !shared_too && is_shared_candidate(seat);
        }
    }
    arc_collector_unlock(collector);
    return usage;
}
