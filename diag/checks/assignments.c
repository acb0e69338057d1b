/* The assignments of arcrt.hpp's references, which know their own address but not their owner. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/type/edges.h"
#include "diag/track/unlisted.h"

#include <arcrt/inline/cxx.h>

enum {
    FARTHEST_MEMBER = 1 << 16 /* how far before a slot the start of its object is looked for */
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

/* `name` is the member's, or NULL. */
static _Noreturn void refuse_private_member(const arc_header *owner, const char *name,
                                            const arc_header *target) {
    arc_raise_about(ARC_FAULT_PRIVATE_EDGE, target,
                    "a private %s was put in %s%s%s%s of a shared object: use arc::store, or "
                    "arc::publish it first",
                    arc_name_of(target), name ? "" : "a member of ", arc_name_of(owner),
                    name ? "." : "", name ? name : "");
}

static const char *field_name_at(const arc_header *owner, const void *slot) {
    const arc_field *field = NULL;
    for (size_t i = 0; (field = arc_field_at(owner->type, i)); i++)
        if (arc_member(owner, field->offset) == slot)
            return arc_field_name(field);
    return NULL;
}

/* A note says that its slot is a strong reference, in the object of that serial number. It stays
 * after that object has died, until another uses the slot. With no memory, a check is lost. */
static void note_ref(const arc_header *owner, const void *slot) {
    uint64_t serial = arc_dbg_record_before(owner)->serial;
    uint64_t *noted = arc_dbg_note_find(slot, ARC_DBG_REF_NOTE);
    if (noted)
        *noted = serial;
    else
        arc_dbg_note_add(slot, ARC_DBG_REF_NOTE, &serial, sizeof serial);
}

/* What the listed members hold is shared by now, so a private target is an unlisted member's. */
void arc_debug_published(const arc_header *object) {
    const arc_dbg_record *record = arc_dbg_find_in_heap(object);
    if (!record || !(object->type->flags & ARC_IMPL_TYPE_CLASS))
        return;
    size_t end = arc_min(object->type->size, FARTHEST_MEMBER);
    for (size_t at = sizeof *object; at + sizeof(void *) <= end; at += sizeof(void *)) {
        const arc_impl_slot *slot = arc_member(object, at);
        const uint64_t *noted = arc_dbg_note_find(slot, ARC_DBG_REF_NOTE);
        if (noted && *noted == record->serial && arc_dbg_find(*slot) && !arc_shared(*slot))
            arc_raise_about(ARC_FAULT_PRIVATE_EDGE, *slot,
                            "a private %s is in a member of %s that publication did not follow, "
                            "at offset %zu: list it in ARC_CLASS",
                            arc_name_of(*slot), arc_name_of(object), at);
    }
}

void arc_debug_assigned(const void *slot, const void *target, bool strong) {
    arc_dbg_record *value = arc_dbg_find(target);
    if (!value)
        return;
    arc_dbg_peek_begin();
    const arc_header *owner = object_around(slot);
    arc_dbg_peek_end();
    if (strong && !(owner && field_name_at(owner, slot)))
        arc_dbg_note_given_reference(slot, value);
    if (!owner)
        return;
    if (!arc_shared(target) && arc_shared(owner) && !arc_info_is_dying(arc_info(owner)))
        refuse_private_member(owner, field_name_at(owner, slot), target);
    if (strong && !arc_shared(owner) && !field_name_at(owner, slot))
        note_ref(owner, slot);
    if (strong && !owner->type->traverse)
        arc_dbg_unlisted_note_store(owner, arc_dbg_record_before(owner), slot, value);
}

typedef struct edge_check {
    arc_visitor visitor;
    const arc_header *owner;
} edge_check;

static void check_strong(arc_visitor *visitor, arc_header *child, const char *name) {
    if (!arc_shared(child))
        refuse_private_member(((edge_check *)visitor)->owner, name, child);
}

static void check_observed(arc_visitor *visitor, const uint64_t *slot, const char *name) {
    arc_header *target = arc_impl_private_target(slot);
    if (target)
        check_strong(visitor, target, name);
}

/* An element of a container lies in no object, so its store could not be checked. */
void arc_debug_check_edges(const arc_header *object) {
    edge_check check = {{.strong = check_strong, .observer = check_observed}, object};
    if (arc_shared(object) && arc_impl_is_single_threaded())
        object->type->traverse(object, &check.visitor);
}
