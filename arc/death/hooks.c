#include "arc/death/hooks.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/defer.h"
#include "arc/object/count.h"
#include "arc/object/edges.h"

#include <stdlib.h>

/* A release made by a clear hook nested deeper than this waits, which bounds the stack. */
enum {
    MAX_NESTED_CLEARS = 64
};

ARC_INLINE void invoke(arc_hook hook, const arc_type *level, arc_header *object) {
    if (ARC_DEBUG)
        arc_debug_call_hook(hook, level, object);
    else if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else
        (hook == ARC_HOOK_CLEAR ? level->clear : level->reclaim)(object);
}

static void set_too_deep(bool too_deep) {
    arc_thread.too_deep = too_deep;
    arc_defer_update();
}

void arc_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    if (hook == ARC_HOOK_CLEAR) {
        bool deepest = ++arc_thread.clear_depth > MAX_NESTED_CLEARS && !arc_impl_thread.waiting;
        if (ARC_UNLIKELY(deepest))
            set_too_deep(true);
        invoke(hook, level, object);
        if (ARC_UNLIKELY(deepest)) {
            arc_defer_drain(SIZE_MAX);
            set_too_deep(false);
        }
        arc_thread.clear_depth--;
    } else if (ARC_UNLIKELY(arc_thread.too_deep)) {
        /* However deep the clears, a finalizer's releases complete before it returns. */
        set_too_deep(false);
        invoke(hook, level, object);
        set_too_deep(true);
    } else {
        invoke(hook, level, object);
    }
}

void arc_require_unreferenced(const arc_header *object) {
    if (ARC_UNLIKELY(arc_number(object) != 1))
        arc_raise_about(ARC_FAULT_RESURRECTION, object,
                        "resurrection: a reference to a dying %s outlives its hooks",
                        arc_name_of(object));
}

/* Other threads may be replacing the value meanwhile. */
static void empty_atomic(arc_atomic *slot) {
    for (bool emptied = false; !emptied;) {
        void *value = arc_atomic_load(slot);
        emptied = !arc_impl_is_object(value) || arc_atomic_compare_exchange(slot, value, NULL);
        arc_release_tagged(value);
    }
}

void arc_empty(arc_header *object) {
    bool dying = arc_info_is_dying(arc_info(object));
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(object->type, index)); index++) {
        if (field->kind == ARC_FIELD_ATOMIC) {
            empty_atomic(arc_member(object, field->offset));
            continue;
        }
        /* A finalizer may grow or shrink the field, so each turn looks it up again. */
        arc_slots slots;
        for (size_t i = 0; i < (slots = arc_slots_of(object, field)).count; i++)
            if (arc_impl_is_object(slots.first[i]))
                arc_release_held(arc_impl_take(&slots.first[i]));
        if (dying && field->kind == ARC_FIELD_STRONG_BUFFER)
            arc_free_buffer(object, field);
    }
    arc_call_hooks(ARC_HOOK_CLEAR, object);
}

void arc_dismantle(arc_header *object) {
    arc_death_begin(object);
    arc_call_hooks(ARC_HOOK_FINALIZE, object);
    arc_empty(object);
}

void arc_teardown(void *object) {
    ARC_ENTRY();
    if (!object)
        return;
    arc_hold(object, ARC_BY_SLOT);
    arc_empty(object);
    arc_release_held(object);
}
