#include "diag/track/addresses.h"

#include "diag/support/map.h"
#include "diag/track/lasting.h"
#include "diag/track/threads.h"

enum {
    NOTE_GRAIN = 256,
    LEAF_LISTS = (1 << ARC_DBG_LEAF_SHIFT) / NOTE_GRAIN,
    NOTES_AT_ONCE = 64
};

/* A note never leaves its list, so a reader cannot be led astray. Removing one only frees it for
 * another address of the same list. */
typedef struct arc_dbg_note {
    struct arc_dbg_note *next;
    arc_atomic_u64 key; /* atomic: UNUSED, BEING_FILLED, or the hidden address and kind */
    arc_atomic_u64 data[ARC_DBG_NOTE_SIZE / sizeof(uint64_t)];
} note;

enum {
    UNUSED,
    BEING_FILLED
};

/* For reading eight marks. */
typedef uint64_t __attribute__((may_alias)) any_word;

arc_dbg_leaf **arc_dbg_branches[1 << (ARC_DBG_ADDRESS_BITS - ARC_DBG_BRANCH_SHIFT)];
arc_dbg_leaf *arc_dbg_leaves;

bool arc_dbg_reserve_leaf(void) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    return self && arc_dbg_keep_in(&self->spare_leaf, sizeof(arc_dbg_leaf)) &&
           arc_dbg_keep_in(&self->spare_branch, ARC_DBG_FANOUT * sizeof(void *));
}

/* A leaf is listed before it is in the map, so that no mark is ever missed. One that loses the race
 * for its place stays listed and empty. */
arc_dbg_leaf *arc_dbg_add_leaf(const void *address) {
    uint64_t number = (uintptr_t)address;
    arc_dbg_leaf *found = arc_dbg_leaf_of(address);
    if (found || number >> ARC_DBG_ADDRESS_BITS)
        return found;
    arc_dbg_thread *self = arc_dbg_thread_here();
    if (!self || !arc_dbg_keep_in(&self->spare_leaf, sizeof(arc_dbg_leaf)))
        return NULL;
    arc_dbg_leaf ***slot = &arc_dbg_branches[number >> ARC_DBG_BRANCH_SHIFT];
    arc_dbg_leaf **none = NULL;
    if (self->spare_branch && __atomic_compare_exchange_n(slot, &none, self->spare_branch, false,
                                                          __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        self->spare_branch = NULL;
    arc_dbg_leaf **branch = arc_dbg_keep_in(slot, ARC_DBG_FANOUT * sizeof(void *));
    if (!branch)
        return NULL;
    arc_dbg_leaf *added = arc_take(&self->spare_leaf);
    added->hidden_start =
        arc_dbg_hide((void *)(uintptr_t)(number >> ARC_DBG_LEAF_SHIFT << ARC_DBG_LEAF_SHIFT));
    added->next = __atomic_load_n(&arc_dbg_leaves, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&arc_dbg_leaves, &added->next, added, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return __atomic_compare_exchange_n(&branch[(number >> ARC_DBG_LEAF_SHIFT) % ARC_DBG_FANOUT],
                                       &found, added, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
               ? added
               : found;
}

static void each_mark_in(const arc_dbg_leaf *leaf, void (*action)(void *, void *), void *context) {
    char *start = arc_dbg_unhide(leaf->hidden_start);
    for (size_t first = 0; first < ARC_DBG_LEAF_MARKS; first += sizeof(any_word)) {
        any_word marks = *(const any_word *)&leaf->marks[first];
        for (size_t i = first; marks; i++, marks >>= 8)
            if ((uint8_t)marks)
                action(start + i * ARC_DBG_MARK_GRAIN + (uint8_t)marks - 1, context);
    }
}

void arc_dbg_each_mark(void (*action)(void *, void *), void *context) {
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t highest = 0;
    for (const arc_dbg_leaf *leaf = __atomic_load_n(&arc_dbg_leaves, __ATOMIC_ACQUIRE); leaf;
         leaf = leaf->next) {
        lowest = arc_min(lowest, (uintptr_t)arc_dbg_unhide(leaf->hidden_start));
        highest = arc_max(highest, (uintptr_t)arc_dbg_unhide(leaf->hidden_start));
    }
    for (uint64_t at = lowest; at <= highest; at += (uintptr_t)1 << ARC_DBG_LEAF_SHIFT) {
        const arc_dbg_leaf *leaf = arc_dbg_leaf_of((const void *)(uintptr_t)at);
        if (leaf)
            each_mark_in(leaf, action, context);
        else if (!__atomic_load_n(&arc_dbg_branches[at >> ARC_DBG_BRANCH_SHIFT], __ATOMIC_RELAXED))
            at |= (uint64_t)(ARC_DBG_FANOUT - 1) << ARC_DBG_LEAF_SHIFT;
    }
}

/* ---- Notes ---- */

ARC_INLINE uint64_t key_of(const void *address, arc_dbg_note_kind kind) {
    return arc_dbg_hide(address) ^ (uint64_t)kind << ARC_DBG_ADDRESS_BITS;
}

ARC_INLINE note **lists_of(const arc_dbg_leaf *leaf) {
    return leaf ? __atomic_load_n(&leaf->notes, __ATOMIC_ACQUIRE) : NULL;
}

ARC_INLINE note **list_in(note **lists, const void *address) {
    return &lists[(uintptr_t)address / NOTE_GRAIN % LEAF_LISTS];
}

ARC_INLINE note *first_near(const void *address) {
    note **lists = lists_of(arc_dbg_leaf_of(address));
    return lists ? __atomic_load_n(list_in(lists, address), __ATOMIC_ACQUIRE) : NULL;
}

ARC_INLINE bool replace_key(note *candidate, uint64_t before, uint64_t after) {
    return __atomic_load_n(&candidate->key, __ATOMIC_RELAXED) == before &&
           __atomic_compare_exchange_n(&candidate->key, &before, after, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* Each thread cuts notes from a block of its own, so that threads do not share cache lines. */
static note *list_new_note(const void *address) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    arc_dbg_leaf *leaf = self ? arc_dbg_add_leaf(address) : NULL;
    note **lists = leaf ? arc_dbg_keep_in(&leaf->notes, LEAF_LISTS * sizeof(void *)) : NULL;
    if (!lists || !arc_dbg_keep_in(&self->spare_notes, NOTES_AT_ONCE * sizeof(note)))
        return NULL;
    note *added = self->spare_notes++;
    if (++self->notes_made % NOTES_AT_ONCE == 0)
        self->spare_notes = NULL;
    note **list = list_in(lists, address);
    *added = (note){__atomic_load_n(list, __ATOMIC_RELAXED), BEING_FILLED, {0}};
    while (!__atomic_compare_exchange_n(list, &added->next, added, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return added;
}

void *arc_dbg_note_add(const void *address, arc_dbg_note_kind kind, const void *data, size_t size) {
    note *added = first_near(address);
    while (added && !replace_key(added, UNUSED, BEING_FILLED))
        added = added->next;
    if (!added && !(added = list_new_note(address)))
        return NULL;
    /* By hand, since TSan would see a call of memcpy and not what orders it. */
    for (size_t i = 0; i < size / sizeof(void *); i++)
        __atomic_store_n((arc_impl_slot *)added->data + i, ((const arc_impl_slot *)data)[i],
                         __ATOMIC_RELAXED);
    __atomic_store_n(&added->key, key_of(address, kind), __ATOMIC_RELEASE);
    return added->data;
}

void *arc_dbg_note_find(const void *address, arc_dbg_note_kind kind) {
    for (note *next = first_near(address); next; next = next->next)
        if (__atomic_load_n(&next->key, __ATOMIC_ACQUIRE) == key_of(address, kind))
            return next->data;
    return NULL;
}

/* Threads that race may each have added one. */
bool arc_dbg_note_remove(const void *address, arc_dbg_note_kind kind) {
    bool found = false;
    for (note *next = first_near(address); next; next = next->next)
        found |= replace_key(next, key_of(address, kind), UNUSED);
    return found;
}

void arc_dbg_note_move(const void *from, const void *to, arc_dbg_note_kind kind) {
    const void *data = from != to ? arc_dbg_note_find(from, kind) : NULL;
    if (data) {
        arc_dbg_note_add(to, kind, data, ARC_DBG_NOTE_SIZE);
        arc_dbg_note_remove(from, kind);
    }
}

void arc_dbg_each_note(arc_dbg_note_kind kind, void (*action)(void *, void *, void *),
                       void *context) {
    for (const arc_dbg_leaf *leaf = __atomic_load_n(&arc_dbg_leaves, __ATOMIC_ACQUIRE); leaf;
         leaf = leaf->next) {
        note **lists = lists_of(leaf);
        for (size_t i = 0; lists && i < LEAF_LISTS; i++) {
            for (note *next = __atomic_load_n(&lists[i], __ATOMIC_ACQUIRE); next;
                 next = next->next) {
                uint64_t address =
                    __atomic_load_n(&next->key, __ATOMIC_ACQUIRE) ^ key_of(NULL, kind);
                if (!(address >> ARC_DBG_ADDRESS_BITS))
                    action((void *)(uintptr_t)address, next->data, context);
            }
        }
    }
}
