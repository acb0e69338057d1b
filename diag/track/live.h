/* The live set: Debug's record of each object. It holds no plain pointer to one, so it hides no
 * leak from LeakSanitizer. */
#ifndef ARC_DBG_LIVE_H
#define ARC_DBG_LIVE_H

#include "arc/type/edges.h"
#include "diag/track/addresses.h"
#include "diag/track/gates.h"
#include "diag/track/stacks.h"

/* In front of a heap or region object, and in a table for any other. The atomic members change
 * even while the live set is paused. */
typedef struct arc_dbg_record {
    uint64_t serial; /* 0 for a static object, which is known only as a root */
    uint32_t size_low;
    uint8_t size_high;
    uint8_t flags;    /* atomic */
    uint16_t version; /* atomic: changes with each retain, release and store of it */
    uint32_t site;
    uint32_t thread;     /* atomic: the last user of a private object (see threads.h) */
    uint32_t death_site; /* atomic */
    uint32_t node;       /* the object's index in the latest snapshot */
} arc_dbg_record;

_Static_assert(sizeof(arc_dbg_record) == 32, "objects stay 16-byte aligned");

/* Two values of `thread` that are no user. */
#define ARC_DBG_NOBODY (UINT32_MAX - 1) /* any thread may take the object over */
#define ARC_DBG_VACANT UINT32_MAX       /* the storage holds no object */

/* A record's flags. */
enum {
    ARC_DBG_HAS_HISTORY = 1, /* history= names the object's type */
    ARC_DBG_HAS_TARGETS = 2, /* some field of its type is an ARC_STRONG_OF */
    ARC_DBG_IN_TABLE = 4,    /* it is in the program's own storage, so the record is in a table */
    ARC_DBG_FREED = 8,       /* its storage is in the quarantine */
    ARC_DBG_TORN_DOWN = 16,  /* a clear hook has run that another level's hooks may not expect */
    ARC_DBG_STORES_UNLISTED = 32, /* arc_store has set a member of it that its table lacks */
    ARC_DBG_STORED_UNLISTED = 64, /* arc_store has put it in such a member */
    ARC_DBG_RELEASED_BY_HOOK = 128
};

ARC_INLINE bool arc_dbg_has(const arc_dbg_record *record, unsigned flag) {
    return __atomic_load_n(&record->flags, __ATOMIC_RELAXED) & flag;
}

ARC_INLINE void arc_dbg_set_flag(arc_dbg_record *record, uint8_t flag, bool on) {
    if (arc_dbg_has(record, flag) == on)
        return;
    if (on)
        __atomic_fetch_or(&record->flags, flag, __ATOMIC_RELAXED);
    else
        __atomic_fetch_and(&record->flags, (uint8_t)~flag, __ATOMIC_RELAXED);
}

#define ARC_DBG_MAX_SIZE ((size_t)(((UINT64_C(1) << 40) - 1) & PTRDIFF_MAX))

ARC_INLINE size_t arc_dbg_size(const arc_dbg_record *record) {
    return (size_t)((uint64_t)record->size_high << 32 | record->size_low);
}

ARC_INLINE void arc_dbg_set_size(arc_dbg_record *record, size_t size) {
    record->size_low = (uint32_t)size;
    record->size_high = (uint8_t)((uint64_t)size >> 32);
}

ARC_INLINE arc_dbg_record *arc_dbg_record_before(const void *object) {
    return (arc_dbg_record *)arc_impl_header(object) - 1;
}

/* How many of a span's slots are strong and lie inside the object. Those can be read even while
 * another thread changes the object. */
ARC_INLINE size_t arc_dbg_slots_inside(const arc_dbg_record *record, arc_span span) {
    size_t count = span.traits.place == ARC_IN_BUFFER ? 0 : arc_strong_count(span);
    size_t room = (arc_dbg_size(record) - span.field->offset) / sizeof(void *);
    return count < room ? count : room;
}

ARC_INLINE const arc_dbg_type *arc_dbg_record_type(const arc_dbg_record *record) {
    return arc_dbg_site_at(record->site)->type;
}

/* Whether readable memory holds an ARC_STATIC header. */
ARC_INLINE bool arc_dbg_is_static(const arc_header *header) {
    return arc_impl_count(header) == (ARC_IMPL_SHARED | ARC_IMPL_STUCK) &&
           arc_info(header) == ARC_IMPL_STATIC;
}

/* The record of a live heap or region object, or NULL. Any word may be passed: it is not followed.
 */
ARC_INLINE arc_dbg_record *arc_dbg_find_in_heap(const void *address) {
    return arc_dbg_is_marked(address) ? arc_dbg_record_before(address) : NULL;
}

/* The same for any live object. */
ARC_INLINE arc_dbg_record *arc_dbg_find(const void *address) {
    if (ARC_LIKELY(arc_dbg_is_marked(address)))
        return arc_dbg_record_before(address);
    return arc_dbg_note_find(address, ARC_DBG_RECORD_NOTE);
}

/* The record of an object that is known to be live, and is not static. */
ARC_INLINE arc_dbg_record *arc_dbg_record_of(const arc_header *object) {
    uint32_t storage = arc_storage(object);
    if (ARC_LIKELY(storage == ARC_IMPL_LARGE || storage == ARC_IMPL_REGION))
        return arc_dbg_record_before(object);
    return arc_dbg_note_find(object, ARC_DBG_RECORD_NOTE);
}

ARC_INLINE void arc_dbg_count_live(arc_dbg_gate *gate, int change) {
    __atomic_store_n(&gate->live, gate->live + (size_t)change, __ATOMIC_RELEASE);
}

/* The next three are called inside a gate. The first is for an object whose record, in front of it,
 * has been filled in; the second copies the record. They return false for want of memory. */
ARC_INLINE bool arc_dbg_live_add(arc_dbg_gate *gate, const arc_header *object) {
    arc_dbg_leaf *leaf = arc_dbg_leaf_of(object);
    if (ARC_UNLIKELY(!leaf) && !(leaf = arc_dbg_add_leaf(object)))
        return false;
    arc_dbg_count_live(gate, +1);
    __atomic_store_n(arc_dbg_mark_in(leaf, object), arc_dbg_mark_for(object), __ATOMIC_RELEASE);
    return true;
}

bool arc_dbg_live_add_in_table(arc_dbg_gate *gate, const arc_header *object,
                               const arc_dbg_record *record);

ARC_INLINE void arc_dbg_live_remove(arc_dbg_gate *gate, const arc_header *object,
                                    const arc_dbg_record *record) {
    if (ARC_LIKELY(record == arc_dbg_record_before(object)))
        __atomic_store_n(arc_dbg_mark_of(object), 0, __ATOMIC_RELEASE);
    else if (!arc_dbg_note_remove(object, ARC_DBG_RECORD_NOTE))
        return;
    arc_dbg_count_live(gate, -1);
}

/* Atomic: how many objects are out of the live set while they are resized. Only a copy that was
 * made without arc_dbg_lock can find any. */
ARC_HIDDEN size_t arc_dbg_objects_moving;

/* Under arc_dbg_lock, or in a frozen copy of the process. The count may be a few too high, and is
 * only an estimate while other threads run. The objects that are not in a table come first, in
 * order of address. */
size_t arc_dbg_live_count(void);
void arc_dbg_live_each(void (*action)(arc_header *object, arc_dbg_record *record, void *context),
                       void *context);

#endif
