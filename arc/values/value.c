/* Copying, overwriting and dropping embedded values. */
#include "arc/base/fault.h"
#include "arc/death/free_buffers.h"
#include "arc/death/release.h"
#include "arc/heap/large.h"
#include "arc/object/publish.h"
#include "arc/type/buffers.h"
#include "arc/type/cursor.h"
#include "arc/type/flaws.h"
#include "arc/values/teardown.h"

/* A value of up to this many words is set aside on the stack. */
enum {
    NEAR_WORDS = 32
};

typedef enum taking {
    RETAINING,
    MOVING
} taking;

ARC_INLINE void require_layout(const arc_type *layout) {
    if (ARC_UNLIKELY(!layout))
        arc_raise(ARC_FAULT_BAD_TYPE, NULL, "a value was given with a NULL layout");
    if (ARC_DEBUG)
        arc_require_sound_layout(layout);
}

/* Most values are a tagged union or a boxed word: a layout with one slot, which needs no cursor. */
ARC_INLINE bool is_one_slot(const arc_type *layout) {
    return layout->field_count == 1 && !arc_embeds(layout->fields) &&
           arc_traits_of(layout->fields).place == ARC_IN_MEMBER &&
           arc_traits_of(layout->fields).holding != ARC_HOLDS_ATOMIC;
}

ARC_INLINE arc_header *only_child(const arc_type *layout, const void *value) {
    const arc_field *field = layout->fields;
    return arc_slot_object(arc_slot_at(value, field, arc_member(value, field->offset)));
}

/* The runtime cannot know which of a value's members says how much room its buffer has. */
static void require_copyable(const arc_type *layout) {
    if (!is_one_slot(layout) && arc_layout_has_buffer(layout))
        arc_raise(ARC_FAULT_BAD_TYPE, layout,
                  "a %s has a buffer, so it can be moved but not copied", arc_type_name(layout));
}

ARC_INLINE void hold_only_child(const arc_type *layout, const void *value) {
    arc_header *child = only_child(layout, value);
    if (child)
        arc_hold(child, ARC_BY_SLOT);
}

static void hold_children(const arc_type *layout, const void *value) {
    arc_header *child = NULL;
    if (is_one_slot(layout)) {
        hold_only_child(layout, value);
        return;
    }
    ARC_EACH_SLOT (cursor, value, layout->fields, layout->field_count)
        if ((child = arc_slot_object(arc_cursor_slot(&cursor))))
            arc_hold(child, ARC_BY_SLOT);
}

/* A box or a tagged union has one or two words, which are moved with no call. */
ARC_INLINE void move_value(const arc_type *layout, void *to, const void *from) {
    if (layout->size == 16)
        memmove(to, from, 16);
    else if (layout->size == 8)
        memmove(to, from, 8);
    else
        memmove(to, from, layout->size);
}

ARC_INLINE void zero_value(const arc_type *layout, void *value) {
    if (layout->size == 16)
        memset(value, 0, 16);
    else if (layout->size == 8)
        memset(value, 0, 8);
    else
        memset(value, 0, layout->size);
}

void arc_layout_copy(const arc_type *layout, void *to, const void *from) {
    ARC_ENTRY();
    require_layout(layout);
    if (ARC_LIKELY(is_one_slot(layout))) {
        hold_only_child(layout, from);
    } else {
        require_copyable(layout);
        hold_children(layout, from);
    }
    move_value(layout, to, from);
}

/* Puts `from`, or zeros for NULL, in place of the value at `to`. */
ARC_INLINE void overwrite(const arc_type *layout, void *to, void *from, taking how) {
    if (!from) {
        zero_value(layout, to);
        return;
    }
    if (how == RETAINING)
        hold_children(layout, from);
    move_value(layout, to, from);
    if (how == MOVING)
        zero_value(layout, from);
}

static _Noreturn void raise_no_memory(const arc_type *layout) {
    arc_raise(ARC_FAULT_OUT_OF_MEMORY, layout, "out of memory while replacing a %s",
              arc_type_name(layout));
}

/* Whether a store of `from` has published all that it must. */
ARC_INLINE bool publish_for(const arc_header *owner, const arc_type *layout, const void *from) {
    return !from || (owner && !arc_shared(owner)) || arc_try_publish_value(layout, from);
}

/* The old value is set aside first, since its children's hooks may read or move the place that it
 * was in. They may also end the owner, which is therefore held if its hook is still to be called.
 */
static ARC_NOINLINE void replace_any(const arc_type *layout, arc_header *owner, void *to,
                                     void *from, taking how) {
    void *near[NEAR_WORDS];
    void *far = layout->size <= sizeof near ? NULL : arc_scratch_new(layout->size);
    if ((!far && layout->size > sizeof near) || !publish_for(owner, layout, from)) {
        if (far)
            arc_scratch_free(far);
        raise_no_memory(layout);
    }
    bool has_buffer = arc_layout_has_buffer(layout);
    arc_header *held = owner && has_buffer && arc_buffer_freeing_level(owner->type) ? owner : NULL;
    if (held)
        arc_hold(held, ARC_BY_SLOT);
    void *old = memcpy(far ? far : near, to, layout->size);
    overwrite(layout, to, from, how);
    arc_release_fields(old, layout->fields, layout->field_count);
    if (has_buffer)
        arc_free_buffers_in(held, layout, old);
    if (far)
        arc_scratch_free(far);
    arc_release_held(held);
}

ARC_INLINE void replace(const arc_type *layout, const void *owner, void *to, void *from,
                        taking how) {
    if (!is_one_slot(layout)) {
        replace_any(layout, arc_impl_header(owner), to, from, how);
        return;
    }
    if (!publish_for(owner, layout, from))
        raise_no_memory(layout);
    arc_header *old = only_child(layout, to);
    overwrite(layout, to, from, how);
    arc_release_held(old);
}

/* Tells Debug of each store that is about to be made. */
static void announce(const arc_type *layout, const arc_header *owner, const void *from,
                     taking how) {
    ARC_EACH_SLOT (cursor, from, layout->fields, layout->field_count) {
        arc_header *child = arc_slot_object(arc_cursor_slot(&cursor));
        if (child)
            ARC_DEBUG_CALL(storing(owner, NULL, child, how == MOVING));
    }
}

ARC_INLINE void store_value(const arc_type *layout, const void *owner, void *to, void *from,
                            taking how) {
    require_layout(layout);
    if (how == RETAINING)
        require_copyable(layout);
    if (!from)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, layout, "the %s to store is a NULL pointer",
                  arc_type_name(layout));
    if (ARC_DEBUG && owner)
        arc_debug_touch(owner, "store into a field");
    if (to == from)
        return;
    if (ARC_DEBUG)
        announce(layout, owner, from, how);
    replace(layout, owner, to, from, how);
}

void arc_layout_store(const arc_type *layout, const void *owner, void *to, const void *from) {
    ARC_ENTRY();
    store_value(layout, owner, to, arc_member(from, 0), RETAINING);
}

void arc_layout_store_move(const arc_type *layout, const void *owner, void *to, void *from) {
    ARC_ENTRY();
    store_value(layout, owner, to, from, MOVING);
}

void arc_layout_drop(const arc_type *layout, const void *owner, void *to) {
    ARC_ENTRY();
    require_layout(layout);
    if (ARC_DEBUG && owner)
        arc_debug_touch(owner, "store into a field");
    replace(layout, owner, to, NULL, MOVING);
}
