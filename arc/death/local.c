/* The end of an object on the stack. */
#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/empty.h"
#include "arc/death/holders.h"
#include "arc/death/release.h"
#include "arc/type/descriptor.h"

void arc_local_end(void *pointer) {
    ARC_ENTRY();
    arc_header *object = pointer;
    if (!object)
        return;
    ARC_DEBUG_CALL(touch(object, "arc_local_end"));
    if (arc_storage(object) != ARC_IMPL_STACK || arc_info_is_dying(object->info))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                        "arc_local_end of a %s that is not a live stack object",
                        arc_name_of(object));
    if (arc_number(object) != 1)
        arc_drain_holders_of(object);
    if (arc_number(object) != 1)
        arc_raise_about(ARC_FAULT_ESCAPE, object,
                        "a %s on the stack is still referenced at the end of its scope",
                        arc_name_of(object));
    arc_bystanders bystanders;
    arc_bystanders_take(&bystanders);
    arc_dismantle(object);
    /* What its hooks released may hold it, and be waiting. */
    arc_drain_holders_of(object);
    arc_bystanders_put_back(&bystanders);
    arc_require_unreferenced(object);
    ARC_DEBUG_CALL(gone(object));
    arc_release_held(arc_type_owner(object->type));
}
