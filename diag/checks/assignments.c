/* The assignments of arcrt.hpp's references, which know their own address but not their owner. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "diag/os/tracking.h"
#include "diag/support/map.h"
#include "diag/track/threads.h"
#include "diag/track/unlisted.h"

enum {
    FARTHEST_MEMBER = 1 << 16, /* how far before a slot the start of its object is looked for */
    SETTLING_NAPS = 250
};

/* While peeking. The live heap object that `slot` is inside, or NULL. */
static const arc_header *object_around(const void *slot) {
    uintptr_t start = (uintptr_t)slot & ~(uintptr_t)(ARC_DBG_MARK_GRAIN - 1);
    for (size_t back = 0; back <= FARTHEST_MEMBER && back < start; back += ARC_DBG_MARK_GRAIN) {
        const void *grain = (const void *)(start - back);
        arc_dbg_leaf *leaf = arc_dbg_leaf_of(grain);
        if (!leaf) {
            back += (uintptr_t)grain % ((size_t)1 << ARC_DBG_LEAF_SHIFT);
            continue;
        }
        uint8_t mark = __atomic_load_n(arc_dbg_mark_in(leaf, grain), __ATOMIC_ACQUIRE);
        if (mark) {
            const arc_header *object = arc_member(grain, mark - 1U);
            size_t offset = (uintptr_t)slot - (uintptr_t)object;
            return offset < arc_dbg_size(arc_dbg_record_before(object)) ? object : NULL;
        }
    }
    return NULL;
}

static _Noreturn void refuse_private_member(const arc_header *owner, const void *slot,
                                            const arc_header *target) {
    const char *name = NULL;
    const arc_field *field = NULL;
    for (size_t i = 0; (field = arc_field_at(owner->type, i)); i++)
        name = arc_member(owner, field->offset) == slot ? arc_field_name(field) : name;
    arc_raise_about(ARC_FAULT_PRIVATE_EDGE, target,
                    "a private %s was put in %s%s%s%s of a shared object: use arc::store, or "
                    "arc::publish it first",
                    arc_name_of(target), name ? "" : "a member of ", arc_name_of(owner),
                    name ? "." : "", name ? name : "");
}

void arc_debug_assigned(const void *slot, const void *target, bool strong) {
    arc_dbg_record *value = arc_dbg_find(target);
    if (!value || arc_shared(target))
        return;
    arc_dbg_peek_begin();
    const arc_header *owner = object_around(slot);
    arc_dbg_peek_end();
    if (!owner) {
        arc_dbg_thread *self = arc_dbg_thread_here();
        if (self) {
            self->hidden_loose_slot = arc_dbg_hide(slot);
            self->hidden_loose_word = arc_dbg_hide(*(const arc_impl_slot *)slot);
            self->hidden_loose_target = arc_dbg_hide(target);
        }
    } else if (arc_shared(owner) && !arc_info_is_dying(arc_info(owner))) {
        refuse_private_member(owner, slot, target);
    } else if (strong && !owner->type->traverse) {
        arc_dbg_unlisted_note_store(owner, arc_dbg_record_before(owner), slot, value);
    }
}

/* Other threads may be changing the word, which is therefore only compared. */
static uintptr_t peek_word(const arc_impl_slot *word) {
    return (uintptr_t)__atomic_load_n(word, __ATOMIC_RELAXED);
}

static bool points_around(const arc_impl_slot *words, size_t count, uintptr_t slot, size_t reach) {
    if (!reach) {
        uintptr_t start = peek_word(&words[0]);
        return start && start <= slot && slot < peek_word(&words[1]);
    }
    for (size_t i = 0; i < count; i++)
        if (slot - peek_word(&words[i]) < reach)
            return true;
    return false;
}

static const void *loose_slot(const arc_header *owner, const void *member, size_t size,
                              size_t reach) {
    const arc_dbg_thread *self = arc_dbg_self;
    if (!self || !self->hidden_loose_slot)
        return NULL;
    const void *slot = arc_dbg_unhide(self->hidden_loose_slot);
    const arc_header *target = arc_dbg_unhide(self->hidden_loose_target);
    arc_dbg_peek_begin();
    arc_tools_peek_begin();
    bool inside = arc_dbg_find_in_heap(owner) && arc_shared(owner) &&
                  !arc_info_is_dying(arc_info(owner)) && arc_dbg_find_in_heap(target) &&
                  !arc_shared(target) &&
                  points_around(member, size / sizeof(void *), (uintptr_t)slot, reach) &&
                  arc_os_is_readable(slot) &&
                  peek_word(slot) == (uintptr_t)arc_dbg_unhide(self->hidden_loose_word);
    arc_tools_peek_end();
    arc_dbg_peek_end();
    return inside ? slot : NULL;
}

/* A thread that is moving an array has changed one of its ends before the other, and any slot may
 * seem to lie between them. So the ends must stay as they are while that thread has time to go on.
 */
const void *arc_debug_loose_slot(const arc_header *owner, const void *member, size_t size,
                                 size_t reach) {
    const void *slot = loose_slot(owner, member, size, reach);
    for (unsigned naps = 0; slot && !reach && naps < SETTLING_NAPS; naps++) {
        arc_os_nap();
        slot = loose_slot(owner, member, size, reach);
    }
    return slot;
}
