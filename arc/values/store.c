/* The stores into strong slots that the inline code leaves to the library. */
#include "arc/death/release.h"
#include "arc/object/publish.h"

static void store_strong(const arc_header *owner, void *slot, const void *value, bool moved) {
    ARC_DEBUG_CALL(storing(owner, slot, value, moved));
    if (arc_impl_is_object(value)) {
        /* First, since it is the one step that can fail. */
        arc_publish_into(owner, value);
        if (!moved)
            arc_hold(arc_impl_header(value), ARC_BY_SLOT);
    }
    void *old = *(arc_impl_slot *)slot;
    *(arc_impl_slot *)slot = arc_impl_header(value);
    arc_release_held(old);
}

void(arc_store_at)(const void *owner, void *slot, const void *value) {
    ARC_ENTRY();
    store_strong(owner, slot, value, false);
}

void(arc_store_at_move)(const void *owner, void *slot, const void *value) {
    ARC_ENTRY();
    store_strong(owner, slot, value, true);
}

void(arc_store_private)(void *slot, const void *value) {
    ARC_ENTRY();
    arc_impl_replace(slot, arc_impl_retain_tagged(value));
}

void(arc_store_private_move)(void *slot, const void *value) {
    ARC_ENTRY();
    arc_impl_replace(slot, value);
}
