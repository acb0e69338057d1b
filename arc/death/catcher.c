#include "arc/death/catcher.h"

#include "arc/base/compact.h"
#include "arc/death/drain.h"
#include "arc/heap/heap.h"
#include "arc/os/process.h"

enum {
    NEAR_BYTES = 8192, /* frames this near are on one stack */
    PER_BUCKET = 4
};

struct arc_catcher {
    arc_catcher *next; /* in its bucket */
    uintptr_t frame;
    uintptr_t outer_frame; /* the context's newest before it */
    arc_queue caught;
    unsigned pauses; /* the hooks that are open inside it, and are not to be caught */
};

/* Thousands of fibers may be suspended in clear hooks, so the catchers are hashed by frame. */
static arc_catcher **bucket_of(arc_catchers *set, uintptr_t frame) {
    uint64_t hash = frame / NEAR_BYTES * UINT64_C(0x9E3779B97F4A7C15);
    return set->buckets ? &set->buckets[(hash >> 32) & set->mask] : &set->only_bucket;
}

static void insert(arc_catchers *set, arc_catcher *catcher) {
    arc_catcher **bucket = bucket_of(set, catcher->frame);
    catcher->next = *bucket;
    *bucket = catcher;
}

/* With no memory, or where code is to be compact, the buckets just get longer. */
static void grow_catchers(arc_catchers *set) {
    arc_catchers old = *set;
    arc_catcher **buckets = calloc(((size_t)old.mask + 1) * 8, sizeof(void *));
    if (!buckets)
        return;
    set->buckets = buckets;
    set->mask = old.mask * 8 + 7;
    set->only_bucket = NULL;
    for (size_t i = 0; i <= old.mask; i++) {
        arc_catcher *catcher = old.buckets ? old.buckets[i] : old.only_bucket;
        for (arc_catcher *next = NULL; catcher; catcher = next) {
            next = catcher->next;
            insert(set, catcher);
        }
    }
    free(old.buckets);
}

arc_catcher *arc_catcher_begin(const void *frame) {
    arc_catchers *set = &arc_here()->catchers;
    arc_catcher *catcher = arc_record_new(sizeof *catcher);
    if (!catcher)
        return NULL;
    if (ARC_UNLIKELY(++set->count > (set->mask + 1) * PER_BUCKET) && !ARC_COMPACT)
        grow_catchers(set);
    *catcher = (arc_catcher){.frame = (uintptr_t)frame, .outer_frame = set->newest_frame};
    set->newest_frame = catcher->frame;
    insert(set, catcher);
    arc_update_waiting();
    return catcher;
}

arc_queue arc_catcher_end(arc_context *context, arc_catcher *catcher) {
    arc_catchers *set = &context->catchers;
    arc_catcher **link = bucket_of(set, catcher->frame);
    while (*link != catcher)
        link = &(*link)->next;
    *link = catcher->next;
    set->newest_frame = catcher->outer_frame;
    if (--set->count == 0) {
        free(set->buckets);
        *set = (arc_catchers){0};
    }
    arc_update_waiting();
    arc_queue caught = catcher->caught;
    arc_record_free(catcher, sizeof *catcher);
    return caught;
}

/* The catcher whose frame is nearest at or above `address`, and less than NEAR_BYTES away. */
static arc_catcher *near(arc_catchers *set, uintptr_t address) {
    arc_catcher *nearest = NULL;
    uintptr_t least = NEAR_BYTES;
    for (uintptr_t block = 0; block < 2; block++) {
        for (arc_catcher *at = *bucket_of(set, address + block * NEAR_BYTES); at; at = at->next) {
            if (at->frame - address < least) {
                least = at->frame - address;
                nearest = at;
            }
        }
    }
    return nearest;
}

/* A hook with a large frame releases from further down. A context of the fiber's own shows that it
 * is the same stack. Without one, the deaths recurse until half of the thread's stack is used. */
static arc_catcher *find_any_catcher(void) {
    arc_catchers *set = &arc_here()->catchers;
    if (ARC_LIKELY(!set->count))
        return NULL;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    arc_catcher *found = near(set, here);
    if (!found && set->newest_frame > here &&
        (arc_this_thread()->context || arc_thread_stack_is_half_used(here)))
        found = near(set, set->newest_frame);
    return found;
}

arc_queue *arc_catcher_queue_of_destructor(void) {
    arc_catcher *catcher = find_any_catcher();
    return catcher && catcher->pauses <= 1 ? &catcher->caught : NULL;
}

arc_queue *arc_catcher_queue(void) {
    arc_catcher *catcher = find_any_catcher();
    return catcher && !catcher->pauses ? &catcher->caught : NULL;
}

uintptr_t arc_catcher_pause(void) {
    arc_catcher *catcher = find_any_catcher();
    if (catcher)
        catcher->pauses++;
    return catcher ? catcher->frame : 0;
}

/* Looked up again: a catcher that was taken for this fiber's by mistake may have ended. */
void arc_catcher_resume(uintptr_t frame) {
    arc_catcher *catcher = frame ? near(&arc_here()->catchers, frame) : NULL;
    if (catcher && catcher->frame == frame)
        catcher->pauses -= catcher->pauses > 0;
}
