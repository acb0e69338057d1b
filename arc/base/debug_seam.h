/* The seam to the Debug layer. The core is compiled once for each profile and tells diag/ what
 * happens through ARC_DEBUG_CALL, which Release compiles to nothing. */
#ifndef ARC_DEBUG_H
#define ARC_DEBUG_H

#include "arc/base/hook.h"

#ifndef ARC_DEBUG
#define ARC_DEBUG 0
#endif

#define ARC_DEBUG_CALL(call) (ARC_DEBUG ? arc_debug_##call : (void)0)

/* The mode bits of a newborn private object. */
#define ARC_BORN_MODE (ARC_DEBUG ? ARC_IMPL_CHECKED : 0U)

/* Opens each exported function that takes or makes an object, so that Debug can tell the
 * program's frames from the runtime's own. */
#if ARC_DEBUG
#define ARC_ENTRY()                                                                                \
    const bool arc_outermost __attribute__((cleanup(arc_debug_leave), unused)) =                   \
        arc_debug_enter(__builtin_frame_address(0))
#else
#define ARC_ENTRY() (void)0
#endif

typedef enum arc_tier {
    ARC_TIER_HEAP,
    ARC_TIER_REUSED,
    ARC_TIER_STACK,
    ARC_TIER_REGION,
    ARC_TIERS
} arc_tier;

typedef enum arc_event {
    ARC_EVENT_PRIVATE_COUNT,
    ARC_EVENT_ATOMIC_COUNT,
    ARC_EVENT_PUBLICATION_VISIT,
    ARC_EVENT_WEAK_REGISTRATION,
    ARC_EVENT_WEAK_LOAD,
    ARC_EVENT_WEAK_INVALIDATION,
    ARC_EVENT_DEFERRED,
    ARC_EVENTS
} arc_event;

/* Whose reference a count stands for: the caller's, or a slot's that the runtime manages. */
typedef enum arc_holder {
    ARC_BY_CALLER,
    ARC_BY_SLOT
} arc_holder;

bool arc_debug_enter(const void *frame);
void arc_debug_leave(const bool *outermost);
void arc_debug_count_event(arc_event event);
void arc_debug_thread_ends(void);

/* A context from arc_context_new is about to be freed, and is current on no thread. */
void arc_debug_context_ends(arc_context *context);

/* The runtime has taken memory for its own use, unless `start` is NULL; or is about to give it
 * back. */
void arc_debug_area_taken(const void *start, size_t size);
void arc_debug_area_given_back(const void *start);

/* Frees the storage of dead objects that is being held back. */
void arc_debug_trim(void);

/* Storage for heap and region objects. The first two return NULL for want of memory. */
void *arc_debug_allocate(size_t size);
arc_header *arc_debug_reallocate(arc_header *object, size_t size);
size_t arc_debug_capacity(const arc_header *object);
void arc_debug_deallocate(void *storage);

/* An object's life. `born` returns false for want of memory. `dying` precedes invalidation, and
 * `gone` follows the last use of the object's fields. */
bool arc_debug_born(arc_header *object, size_t size, arc_tier tier);
void arc_debug_dying(arc_header *object);
void arc_debug_gone(arc_header *object);
void arc_debug_call_hook(arc_hook hook, const arc_type *level, arc_header *object, void *argument);

/* The hooks of other garbage may have changed the edges of a dying object in a collection. */
void arc_debug_disturbed(arc_header *object);

/* Each faults unless `object` is a live object that this thread may use. The second also faults
 * unless it is of the runtime's own `type`. */
void arc_debug_touch(const arc_header *object, const char *action);
void arc_debug_touch_as(const arc_header *object, const arc_type *type, const char *call);
void arc_debug_counting(arc_header *object, int change, arc_holder holder);

/* The program is about to put `value` in a strong slot of `owner`, which may be NULL. `slot` is
 * NULL for a slot of an embedded value that is stored whole. */
void arc_debug_storing(const arc_header *owner, const void *slot, const void *value, bool moved);
void arc_debug_adopt(arc_header *object);

/* For arc_impl_check_store and arc_impl_check_edges, in arcrt/inline/cxx.h. */
void arc_debug_assigned(const void *slot, const void *target, bool strong);
void arc_debug_check_edges(const arc_header *object);

/* A publication has ended, and this is one of the objects that it found. */
void arc_debug_published(const arc_header *object);

/* A collector is dying, and the shared object that this observer names was its candidate. */
void arc_debug_candidate_left(uint64_t observer);

/* An unowned reference has no target. Raises that fault, if Debug knows what the target was. */
void arc_debug_dead_unowned(uint64_t observer, const char *file, int line);

/* A fault is being raised: appends to `text` where `object`, unless NULL, was made and died. */
void arc_debug_explain(const arc_header *object, char *text, size_t size);

#endif
