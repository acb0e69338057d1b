/* The first half of a survey: a breadth-first walk that counts the edges. */
#include "weak/collector/trial_deletion.h"

#include "arc/heap/large.h"

enum {
    SURVEY_FIRST_CAPACITY = 256,
    SURVEY_LONGEST_ROLL = 1 << 16
};

void *arc_survey_grow(arc_survey *survey, void *items, size_t *capacity, size_t item_size) {
    size_t wanted = arc_max(2 * *capacity, SURVEY_FIRST_CAPACITY);
    void *larger = survey->failed ? NULL : arc_scratch_new(wanted * item_size);
    survey->failed = !larger;
    if (!larger)
        return items;
    if (items) {
        memcpy(larger, items, *capacity * item_size);
        arc_scratch_free(items);
    }
    *capacity = wanted;
    return larger;
}

static ARC_NOINLINE bool add_found_roll(arc_survey *survey) {
    arc_roll *last = survey->last_found;
    size_t room = last ? arc_min(2 * last->count, SURVEY_LONGEST_ROLL) : SURVEY_FIRST_CAPACITY;
    struct {
        arc_roll roll;
        uint64_t items[];
    } *added = survey->failed ? NULL : arc_scratch_new(sizeof *added + room * sizeof(uint64_t));
    survey->failed = !added;
    if (!added)
        return false;
    added->roll = (arc_roll){NULL, added->items, 0};
    survey->last_found = *(last ? &last->next : &survey->found) = &added->roll;
    survey->room = room;
    return true;
}

/* Returns the low bits of the tally, or 0 for want of memory. */
static ARC_NOINLINE uint32_t add_wide_tally(arc_survey *survey, arc_header *object,
                                            uint32_t count) {
    survey->failed |= survey->wide_count == ARC_TALLY_WIDE;
    if (survey->wide_count == survey->wide_capacity)
        survey->wide =
            arc_survey_grow(survey, survey->wide, &survey->wide_capacity, sizeof *survey->wide);
    if (survey->failed)
        return 0;
    survey->wide[survey->wide_count] = (arc_wide_tally){object, count, count & ARC_IMPL_NUMBER};
    return ARC_TALLY_WIDE | (uint32_t)survey->wide_count++;
}

/* Makes a node of a live heap object and returns its tally, or 0 if it is immortal or as good as.
 */
ARC_INLINE uint32_t start_tally(arc_survey *survey, arc_header *object, uint32_t count) {
    uint32_t number = count & ARC_IMPL_NUMBER;
    uint32_t fields = number * ARC_TALLY_LEFT_ONE + number;
    if (ARC_UNLIKELY(number - 1 >= ARC_TALLY_COUNT)) {
        fields = number - 1 < ARC_IMPL_LIMIT - 1 ? add_wide_tally(survey, object, count) : 0;
        if (!fields)
            return 0;
    }
    uint32_t tally = (count & ~ARC_IMPL_NUMBER) | ARC_TALLY | fields;
    arc_set_count(object, tally);
    survey->tallies++;
    survey->outside += number;
    return tally;
}

/* Returns the tally of an object that had none, or 0 if it counts as held from outside. */
static ARC_NOINLINE uint32_t find_survey_node(arc_survey *survey, arc_header *object,
                                              uint32_t count) {
    if (count & ARC_IMPL_SHARED && !survey->threads_stopped)
        return 0;
    uint32_t info = arc_info(object);
    /* The young candidates have tallies by now, so a tracked object is an old one. */
    if (arc_info_is_tracked(info) ? survey->budget != SIZE_MAX
                                  : info >= ARC_IMPL_STACK || arc_info_is_dying(info))
        return 0;
    if (ARC_UNLIKELY(!survey->room) && !add_found_roll(survey))
        return 0;
    uint32_t tally = start_tally(survey, object, count);
    if (tally) {
        survey->last_found->items[survey->last_found->count++] = (uintptr_t)object;
        survey->room--;
    }
    return tally;
}

static ARC_NOINLINE void count_unusual_edge(arc_survey *survey, arc_header *child, uint32_t tally) {
    if (!tally) {
        survey->runs_code |= arc_number(child) < ARC_IMPL_BAND;
    } else if (tally & ARC_TALLY_WIDE && survey->wide[tally % ARC_TALLY_WIDE].left > 0) {
        survey->wide[tally % ARC_TALLY_WIDE].left--;
        survey->outside--;
    } else {
        survey->overcounted = child;
        survey->failed = true;
    }
}

ARC_INLINE void count_survey_edge(arc_survey *survey, arc_header *child) {
    ARC_DEBUG_CALL(touch(child, "a collection"));
    uint32_t tally = arc_impl_count(child);
    if (!arc_is_tally(tally))
        tally = find_survey_node(survey, child, tally);
    if (ARC_LIKELY((tally & (ARC_TALLY_WIDE | ARC_TALLY_LEFT)) - 1 < ARC_TALLY_LEFT)) {
        arc_set_count(child, tally - ARC_TALLY_LEFT_ONE);
        survey->outside--;
    } else {
        count_unusual_edge(survey, child, tally);
    }
}

/* A hook may hold a child while it reports it, and a tally would miss the release that follows. So
 * no tally starts until the hook has returned. */
static void count_visited_edge(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    arc_survey *survey = (arc_survey *)visitor;
    survey->work++;
    ARC_DEBUG_CALL(touch(child, "a collection"));
    if (arc_is_tally(arc_impl_count(child))) {
        count_survey_edge(survey, child);
        return;
    }
    if (survey->reported_count == survey->reported_capacity)
        survey->reported =
            arc_survey_grow(survey, survey->reported, &survey->reported_capacity, sizeof(void *));
    if (!survey->failed)
        survey->reported[survey->reported_count++] = child;
}

static void count_pair_once(arc_survey *survey, arc_pair *pair) {
    if (pair->counted_by != survey->serial && arc_impl_is_object(pair->value))
        count_survey_edge(survey, pair->value);
    pair->counted_by = survey->serial;
}

static ARC_NOINLINE void count_other_edges(arc_survey *survey, arc_header *node, uint32_t shape) {
    survey->runs_code = true;
    arc_each_other_edge(survey, node, shape, count_survey_edge, count_pair_once);
    for (size_t i = 0; i < survey->reported_count; i++)
        count_survey_edge(survey, survey->reported[i]);
    survey->reported_count = 0;
}

ARC_INLINE void count_edges_of_node(arc_survey *survey, arc_header *node, uint32_t shape) {
    if (!arc_each_masked_edge(survey, node, shape, count_survey_edge))
        count_other_edges(survey, node, shape);
}

static void tally_candidates(arc_survey *survey) {
    arc_candidate_block *list = survey->candidates;
    const size_t end = list->count;
    const size_t first_young = list->old;
    size_t kept = survey->first;
    size_t old = survey->first;
    for (size_t i = kept; i < end; i++) {
        uint64_t bits = list->items[i];
        arc_header *object = arc_candidate_object(survey->threads_stopped, bits);
        if (ARC_UNLIKELY(object ? arc_is_tally(arc_impl_count(object))
                                : !arc_bits_are_current(bits)))
            continue;
        if (ARC_LIKELY(object)) {
            ARC_DEBUG_CALL(touch(object, "a collection"));
            start_tally(survey, object, arc_impl_count(object));
        }
        list->items[kept++] = bits;
        old += i < first_young;
    }
    list->count = kept;
    list->old = old;
}

static void give_count_back(arc_survey *survey, arc_header *node, uint32_t shape) {
    (void)shape;
    survey->runs_code = true;
    arc_set_count(node, arc_count_of_tally(survey, arc_impl_count(node)));
    survey->tallies--;
}

/* Once the budget is spent, no node is added, so the rest of the queue just gets its counts back.
 */
static void count_found_nodes(arc_survey *survey) {
    for (const arc_roll *roll = survey->found; roll; roll = roll->next) {
        for (size_t i = 0; i < roll->count; i++) {
            arc_header *node = arc_roll_object(roll, i);
            if (ARC_LIKELY(survey->work < survey->budget && !survey->failed))
                count_edges_of_node(survey, node, arc_shape_of_node(node));
            else
                give_count_back(survey, node, 0);
        }
    }
}

void arc_survey_count(arc_survey *survey) {
    static uint64_t surveys; /* atomic */
    survey->serial = __atomic_add_fetch(&surveys, 1, __ATOMIC_RELAXED);
    survey->visitor = (arc_visitor){.strong = count_visited_edge};
    tally_candidates(survey);
    const arc_candidate_block *list = survey->candidates;
    for (size_t i = survey->first, end = list->count; i < end && !survey->failed; i++) {
        arc_header *object = arc_candidate_object(survey->threads_stopped, list->items[i]);
        if (ARC_LIKELY(object && arc_is_tally(arc_impl_count(object))))
            count_edges_of_node(survey, object, arc_entry_shape(arc_bits_entry(list->items[i])));
    }
    count_found_nodes(survey);
    for (size_t i = 0; i < survey->wide_count; i++) {
        arc_header *object = survey->wide[i].object;
        if (survey->wide[i].left && arc_is_tally(arc_impl_count(object)))
            arc_set_count(object, arc_impl_count(object) | ARC_TALLY_HELD);
    }
}

void arc_survey_abandon(arc_survey *survey) {
    survey->failed = true;
    arc_each_node(survey, give_count_back);
    ARC_ASSERT(survey->tallies == 0);
}

void arc_survey_free(arc_survey *survey) {
    for (arc_roll *roll = survey->found, *next = NULL; roll; roll = next) {
        next = roll->next;
        arc_scratch_free(roll);
    }
    if (survey->wide)
        arc_scratch_free(survey->wide);
    if (survey->reported)
        arc_scratch_free(survey->reported);
}
