/* The calls of <arcrt/collector.h>, and the choice of when to collect.
 *
 * *Work* is counted in objects and slots looked at, and allocation pays for all of it. A *young*
 * collection starts from the candidates added since the last one, stops at old candidates, and has
 * a budget in proportion to what was allocated meanwhile. A *full* one has none, and waits until
 * the heap, or the old candidates, have grown by as much as the last full one left. */
#include "arc/base/fault.h"
#include "arc/death/release.h"
#include "arc/heap/usage.h"
#include "arc/object/publish.h"
#include "weak/collector/garbage.h"
#include "weak/registry/registry.h"

enum {
    WORK_PER_CANDIDATE = 16,
    BYTES_PER_WORK = 32,
    LEAST_YOUNG_BUDGET = 16 << 10,
    LEAST_FULL_GROWTH = 2 << 20, /* bytes */
    LEAST_PROMOTED = 4 << 10
};

struct arc_collector {
    arc_header arc;
    arc_candidates candidates;
    bool threads_stopped;
    bool collecting;

    size_t young_floor;  /* the fewest live bytes seen since the last collection */
    size_t young_budget; /* at which the next young one is due */
    size_t full_floor;   /* the fewest since the last full one */
    size_t full_work;    /* the part of that one's work that went on what is still live */
    size_t promoted;     /* candidates that have become old since */
};

/* The candidates are observed edges, so that publication and adoption take them along. */
static void traverse_collector(const void *self, arc_visitor *visitor) {
    const arc_collector *collector = self;
    const arc_candidate_block *block = visitor->observer ? collector->candidates.block : NULL;
    for (size_t i = 0; block && i < block->count; i++)
        arc_visit_weak(visitor, &(arc_weak){block->items[i]}, "candidate");
}

static void finalize_collector(void *self) {
    arc_candidates_free(&((arc_collector *)self)->candidates);
}

static size_t collector_extra_size(const void *self) {
    return arc_candidates_size(&((const arc_collector *)self)->candidates);
}

static const arc_type collector_type = {.name = "arc_collector",
                                        .size = sizeof(arc_collector),
                                        .traverse = traverse_collector,
                                        .finalize = finalize_collector,
                                        .extra_size = collector_extra_size};

arc_collector *(arc_collector_new)(unsigned flags) {
    ARC_ENTRY();
    if (flags & ~ARC_COLLECTOR_THREADS_STOPPED)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_collector_new with the unknown flags %#x",
                  flags & ~ARC_COLLECTOR_THREADS_STOPPED);
    arc_collector *collector = arc_alloc(&collector_type, sizeof *collector);
    collector->threads_stopped = flags & ARC_COLLECTOR_THREADS_STOPPED;
    collector->young_floor = collector->full_floor = arc_usage_charged();
    collector->young_budget = LEAST_YOUNG_BUDGET;
    return collector;
}

/* False for a collector that is dying, and so does nothing more. */
ARC_INLINE bool collector_is_usable(const arc_collector *collector, const char *call) {
    if (ARC_UNLIKELY(!collector))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "%s with a NULL collector", call);
    ARC_DEBUG_CALL(touch_as(&collector->arc, &collector_type, call));
    return !arc_info_is_dying(arc_info(&collector->arc));
}

void arc_collector_add(arc_collector *collector, const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    if (!collector_is_usable(collector, "arc_collector_add") || !arc_impl_is_object(object))
        return;
    ARC_DEBUG_CALL(touch(object, "arc_collector_add"));
    uint32_t info = arc_info(object);
    if (arc_info_is_dying(info) || arc_info_storage(info) >= ARC_IMPL_STACK)
        return;
    arc_publish_into(&collector->arc, object);
    if (!arc_candidates_add(&collector->candidates, arc_registry_track(object),
                            arc_info_has_entry(info), arc_shared(&collector->arc)))
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, object->type,
                  "out of memory while adding a %s to a collector", arc_name_of(object));
}

/* Whether no other thread can be using a shared object. */
ARC_INLINE bool has_shared_objects_to_itself(const arc_collector *collector) {
    return collector->threads_stopped || arc_impl_is_single_threaded();
}

/* While other threads run, all of a shared collector's candidates are held from outside. */
ARC_INLINE bool collector_can_run(const arc_collector *collector, const char *call) {
    return collector_is_usable(collector, call) &&
           (has_shared_objects_to_itself(collector) || !arc_shared(&collector->arc)) &&
           !collector->collecting && collector->candidates.block;
}

/* Even a collection that failed has to be paid for before the next. */
static void plan_next_collection(arc_collector *collector, const arc_survey *survey) {
    collector->young_floor = arc_usage_charged();
    if (survey->budget != SIZE_MAX) {
        /* The budget stops no work on a candidate, or in the middle of an object. */
        size_t overrun = arc_excess(survey->work, survey->budget);
        collector->young_budget = arc_max(LEAST_YOUNG_BUDGET, 2 * overrun);
        return;
    }
    collector->full_work = survey->work;
    collector->full_floor = collector->young_floor;
    collector->promoted = 0;
}

/* Leaves tallies on the garbage alone. */
static arc_garbage find_garbage(arc_survey *survey) {
    arc_survey_count(survey);
    if (!survey->failed)
        arc_survey_sweep(survey);
    if (survey->failed)
        arc_survey_abandon(survey);
    if (ARC_DEBUG && survey->overcounted)
        arc_raise_about(ARC_FAULT_BAD_HOOK, survey->overcounted,
                        "a collection found more edges to a %s than it has references: a field "
                        "was not retained, or a traverse hook reports an edge that is not held",
                        arc_name_of(survey->overcounted));
    return arc_garbage_of(survey);
}

static void free_garbage(arc_collector *collector, arc_garbage *garbage) {
    arc_garbage_begin(garbage, &collector->candidates);
    collector->promoted += garbage->survey->candidates->old - garbage->survey->first;
    arc_set_kill(&garbage->set);
    arc_candidates_take_back(&collector->candidates, arc_shared(&collector->arc));
}

/* A full collection has the budget SIZE_MAX. */
static ARC_NOINLINE size_t run_collection(arc_collector *collector, size_t budget) {
    arc_candidates *candidates = &collector->candidates;
    arc_hold(&collector->arc, ARC_BY_SLOT);
    collector->collecting = true;
    candidates->added = 0;
    arc_survey survey = {.candidates = candidates->block,
                         .first = budget == SIZE_MAX ? 0 : candidates->block->old,
                         .budget = budget,
                         .threads_stopped = has_shared_objects_to_itself(collector)};
    arc_garbage garbage = find_garbage(&survey);
    if (survey.tallies) {
        free_garbage(collector, &garbage);
    } else if (!survey.failed) {
        survey.candidates->old = survey.candidates->count;
        collector->promoted += survey.candidates->old - survey.first;
    }
    arc_survey_free(&survey);
    /* A hook may have let other threads go on, and those may be adding to a shared collector. */
    if (budget == SIZE_MAX && !(survey.tallies && arc_shared(&collector->arc)))
        arc_candidates_shrink(candidates, LEAST_PROMOTED);
    plan_next_collection(collector, &survey);
    collector->collecting = false;
    arc_release_held(collector);
    return survey.tallies;
}

size_t arc_collect(arc_collector *collector) {
    ARC_ENTRY();
    return collector_can_run(collector, "arc_collect") ? run_collection(collector, SIZE_MAX) : 0;
}

size_t arc_collect_if_due(arc_collector *collector) {
    ARC_ENTRY();
    if (!collector_can_run(collector, "arc_collect_if_due"))
        return 0;
    size_t live = arc_usage_charged();
    collector->young_floor = arc_min(collector->young_floor, live);
    collector->full_floor = arc_min(collector->full_floor, live);

    /* Buffers are work for a collection, but are not among the heap's bytes. */
    size_t grown = live - collector->full_floor;
    if ((grown >= arc_max(collector->full_floor, LEAST_FULL_GROWTH) &&
         grown / sizeof(void *) >= collector->full_work) ||
        collector->promoted >= arc_max(collector->full_work, LEAST_PROMOTED))
        return run_collection(collector, SIZE_MAX);

    size_t added = collector->candidates.added;
    size_t budget = added * WORK_PER_CANDIDATE + (live - collector->young_floor) / BYTES_PER_WORK;
    return added && budget >= collector->young_budget ? run_collection(collector, budget) : 0;
}
