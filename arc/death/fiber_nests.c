#include "arc/death/fiber_nests.h"

#include "arc/base/compact.h"
#include "arc/heap/heap.h"

enum {
    /* The 8 KiB that the manual allows a hook's frames, and the runtime's own between two hooks. */
    NEAR_BYTES = 11 << 10,
    /* More than the frames of one nest can span. */
    HASHED_BYTES = 64 << 10,
    PER_BUCKET = 4
};

/* On the heap, since some fiber libraries move a stack away while it is suspended. */
typedef struct fiber_nest {
    arc_nest nest;
    struct fiber_nest *next; /* in its bucket */
    uintptr_t highest, lowest;
} fiber_nest;

/* Thousands of fibers may be suspended in hooks, so their nests are hashed by `highest`. */
typedef struct arc_fiber_nests {
    fiber_nest **buckets; /* `only_bucket` while one is enough */
    fiber_nest *only_bucket;
    size_t mask;
    size_t count;
} arc_fiber_nests;

static fiber_nest **bucket_of(const arc_fiber_nests *table, uintptr_t frame) {
    uint64_t hash = frame / HASHED_BYTES * UINT64_C(0x9E3779B97F4A7C15);
    return &table->buckets[(hash >> 32) & table->mask];
}

static void insert_nest(arc_fiber_nests *table, fiber_nest *added) {
    fiber_nest **bucket = bucket_of(table, added->highest);
    added->next = *bucket;
    *bucket = added;
}

/* With no memory, the buckets just get longer. */
static void add_buckets(arc_fiber_nests *table) {
    fiber_nest **old = table->buckets;
    size_t old_count = table->mask + 1;
    fiber_nest **buckets = calloc(old_count * 8, sizeof(void *));
    if (!buckets)
        return;
    table->buckets = buckets;
    table->mask = old_count * 8 - 1;
    for (size_t i = 0; i < old_count; i++) {
        for (fiber_nest *each = old[i], *next = NULL; each; each = next) {
            next = each->next;
            insert_nest(table, each);
        }
    }
    if (old_count > 1)
        free(old);
}

static void free_table_if_empty(arc_context *context) {
    arc_fiber_nests *table = context->fiber_nests;
    if (table->count)
        return;
    if (table->mask)
        free(table->buckets);
    arc_record_free(table, sizeof *table);
    context->fiber_nests = NULL;
}

/* Of the nests that reach down to the frame, the lowest is the one on its stack. */
arc_nest *arc_fiber_nest_find(arc_context *context, uintptr_t frame) {
    const arc_fiber_nests *table = context->fiber_nests;
    fiber_nest *found = NULL;
    for (uintptr_t block = 0; table && block < 2; block++)
        for (fiber_nest *at = *bucket_of(table, frame + block * HASHED_BYTES); at; at = at->next)
            if (frame <= at->highest && frame + NEAR_BYTES > at->lowest &&
                (!found || at->highest < found->highest))
                found = at;
    return found ? &found->nest : NULL;
}

static fiber_nest *add_nest(arc_context *context, uintptr_t frame, uintptr_t floor) {
    arc_fiber_nests *table = context->fiber_nests;
    if (!table) {
        if (!(table = context->fiber_nests = arc_record_new(sizeof *table)))
            return NULL;
        *table = (arc_fiber_nests){.buckets = &table->only_bucket};
    }
    fiber_nest *added = arc_record_new(sizeof *added);
    if (!added) {
        free_table_if_empty(context);
        return NULL;
    }
    if (++table->count > (table->mask + 1) * PER_BUCKET && !ARC_COMPACT)
        add_buckets(table);
    *added = (fiber_nest){.nest.floor = floor, .highest = frame, .lowest = frame};
    insert_nest(table, added);
    return added;
}

arc_nest *arc_fiber_nest_enter(arc_context *context, uintptr_t frame, uintptr_t floor) {
    fiber_nest *found = (fiber_nest *)arc_fiber_nest_find(context, frame);
    if (found)
        found->lowest = arc_min(found->lowest, frame);
    else if (!context->shares_nest)
        found = add_nest(context, frame, floor);
    return found ? &found->nest : NULL;
}

void arc_fiber_nest_leave(arc_context *context, arc_nest *nest) {
    if (nest->hooks)
        return;
    fiber_nest *ended = (fiber_nest *)nest;
    fiber_nest **link = bucket_of(context->fiber_nests, ended->highest);
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    arc_record_free(ended, sizeof *ended);
    context->fiber_nests->count--;
    free_table_if_empty(context);
}
