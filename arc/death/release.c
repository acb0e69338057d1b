/* The exported releases, and the counts of objects that are known to be shared: whatever the inline
 * code leaves to the library. */
#include "arc/base/fault.h"
#include "arc/object/count.h"

void(arc_release)(const void *object) {
    ARC_ENTRY();
    arc_header *header = arc_impl_header(object);
    if (header && (ARC_DEBUG ? arc_drop_checked(header, ARC_BY_CALLER) : arc_drop(header)))
        arc_impl_destroy(object);
}

void(arc_release_tagged)(const void *word) {
    ARC_ENTRY();
    arc_impl_release_tagged(word);
}

static void require_shared(const arc_header *object, const char *call) {
    arc_allow_inline();
    if (!ARC_DEBUG || !object)
        return;
    ARC_DEBUG_CALL(touch(object, call));
    if (arc_storage(object) == ARC_IMPL_STATIC)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, object->type,
                  "%s of a static %s, whose count must not be written", call, arc_name_of(object));
    if (!arc_shared(object))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                        "%s of a %s that is private: publish it first", call, arc_name_of(object));
}

void *(arc_retain_shared)(const void *object) {
    ARC_ENTRY();
    require_shared(object, "arc_retain_shared");
    return arc_impl_retain(object);
}

void(arc_release_shared)(const void *object) {
    ARC_ENTRY();
    require_shared(object, "arc_release_shared");
    arc_release(object);
}

/* A stuck count has been moved, and is put back before many such moves can add up. A release in the
 * guard zone is exact. So is any change to a private object that was passed by mistake. */
void arc_impl_recount(const void *pointer, uint32_t before, int change) {
    arc_header *object = arc_impl_header(pointer);
    uint32_t number = before & ARC_IMPL_NUMBER;
    if (number >= (change > 0 ? ARC_IMPL_LIMIT : ARC_IMPL_BAND)) {
        arc_stick(object);
    } else if (number == 0) {
        arc_raise(ARC_FAULT_OVER_RELEASE, NULL,
                  "too many releases: the count at %p is already zero", pointer);
    } else if (number == 1 && change < 0) {
        if (!(before & ARC_IMPL_SHARED))
            object->count = 1;
        arc_impl_destroy(object);
    }
}
