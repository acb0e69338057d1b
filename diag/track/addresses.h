/* What Debug knows about addresses, in a three-level map of the address space. It takes no lock,
 * and holds no plain pointer to what it describes, so it hides no leak from a leak checker.
 *
 * A *mark* says that a heap or region object starts at an address. Each 32 bytes have a byte for
 * their mark, so threads set and clear marks with plain stores. A *note* is 32 bytes of data that
 * are attached to an address, for the rarer things. */
#ifndef ARC_DBG_TRACK_ADDRESSES_H
#define ARC_DBG_TRACK_ADDRESSES_H

#include "arc/base/core.h"

enum {
    ARC_DBG_LEAF_SHIFT = 20,
    ARC_DBG_BRANCH_SHIFT = 34,
    ARC_DBG_ADDRESS_BITS = 48,
    ARC_DBG_MARK_GRAIN = 32,
    ARC_DBG_LEAF_MARKS = (1 << ARC_DBG_LEAF_SHIFT) / ARC_DBG_MARK_GRAIN,
    ARC_DBG_FANOUT = 1 << (ARC_DBG_BRANCH_SHIFT - ARC_DBG_LEAF_SHIFT),
    ARC_DBG_NOTE_SIZE = 32
};

typedef struct arc_dbg_leaf {
    struct arc_dbg_leaf *next;
    uint64_t hidden_start;
    struct arc_dbg_note **notes; /* NULL until the first; then a list for each 256 bytes */
    _Alignas(
        64) uint8_t marks[ARC_DBG_LEAF_MARKS]; /* 0, or 1 more than the offset in the 32 bytes */
} arc_dbg_leaf;

ARC_HIDDEN arc_dbg_leaf **arc_dbg_branches[1 << (ARC_DBG_ADDRESS_BITS - ARC_DBG_BRANCH_SHIFT)];
ARC_HIDDEN arc_dbg_leaf *arc_dbg_leaves; /* atomic: a list of them all */

/* The leaf for any word, or NULL. */
ARC_INLINE arc_dbg_leaf *arc_dbg_leaf_of(const void *address) {
    uint64_t number = (uintptr_t)address;
    if (ARC_UNLIKELY(number >> ARC_DBG_ADDRESS_BITS))
        return NULL;
    arc_dbg_leaf **branch =
        __atomic_load_n(&arc_dbg_branches[number >> ARC_DBG_BRANCH_SHIFT], __ATOMIC_ACQUIRE);
    return ARC_LIKELY(branch)
               ? __atomic_load_n(&branch[(number >> ARC_DBG_LEAF_SHIFT) % ARC_DBG_FANOUT],
                                 __ATOMIC_ACQUIRE)
               : NULL;
}

/* Makes the leaf if there is none. NULL for want of memory, which cannot happen to a thread's next
 * call once arc_dbg_reserve_leaf has succeeded. */
arc_dbg_leaf *arc_dbg_add_leaf(const void *address);
bool arc_dbg_reserve_leaf(void);

ARC_INLINE uint8_t *arc_dbg_mark_in(arc_dbg_leaf *leaf, const void *address) {
    return &leaf->marks[(uintptr_t)address / ARC_DBG_MARK_GRAIN % ARC_DBG_LEAF_MARKS];
}

ARC_INLINE uint8_t arc_dbg_mark_for(const void *address) {
    return (uint8_t)((uintptr_t)address % ARC_DBG_MARK_GRAIN + 1);
}

ARC_INLINE bool arc_dbg_is_marked(const void *address) {
    arc_dbg_leaf *leaf = arc_dbg_leaf_of(address);
    return ARC_LIKELY(leaf) && __atomic_load_n(arc_dbg_mark_in(leaf, address), __ATOMIC_ACQUIRE) ==
                                   arc_dbg_mark_for(address);
}

/* For an address that is marked. */
ARC_INLINE uint8_t *arc_dbg_mark_of(const void *address) {
    uint64_t number = (uintptr_t)address;
    arc_dbg_leaf **branch =
        __atomic_load_n(&arc_dbg_branches[number >> ARC_DBG_BRANCH_SHIFT], __ATOMIC_RELAXED);
    return arc_dbg_mark_in(
        __atomic_load_n(&branch[(number >> ARC_DBG_LEAF_SHIFT) % ARC_DBG_FANOUT], __ATOMIC_RELAXED),
        address);
}

/* In order of address. */
void arc_dbg_each_mark(void (*action)(void *address, void *context), void *context);

typedef enum arc_dbg_note_kind {
    ARC_DBG_RECORD_NOTE,   /* on an object in the program's own storage: live.h */
    ARC_DBG_ROOT_NOTE,     /* on a slot: roots.h */
    ARC_DBG_REF_NOTE,      /* on a slot: checks/assignments.c */
    ARC_DBG_GIVEN_NOTE,    /* on a slot: unlisted.h */
    ARC_DBG_HISTORY_NOTE,  /* on a record: history.h */
    ARC_DBG_MEMBER_NOTE,   /* on a record: unlisted.h */
    ARC_DBG_CANDIDATE_NOTE /* on a registry entry: capture/debug_set.c */
} arc_dbg_note_kind;

/* Each returns the note's data, or NULL if there is no note or no memory for one. The data stays
 * readable after the note is removed, but may by then be another note's. */
void *arc_dbg_note_add(const void *address, arc_dbg_note_kind kind, const void *data, size_t size);
void *arc_dbg_note_find(const void *address, arc_dbg_note_kind kind);

/* Returns whether there was such a note. */
bool arc_dbg_note_remove(const void *address, arc_dbg_note_kind kind);

/* For want of memory, the note is lost. */
void arc_dbg_note_move(const void *from, const void *to, arc_dbg_note_kind kind);

void arc_dbg_each_note(arc_dbg_note_kind kind,
                       void (*action)(void *address, void *data, void *context), void *context);

#endif
