/* The exported releases, for whatever the inline code leaves to the library. */
#include "arc/object/count.h"

void(arc_release)(const void *object) {
    ARC_ENTRY();
    if (object && arc_drop_checked(arc_impl_header(object), ARC_BY_CALLER))
        arc_impl_destroy(object);
}

void(arc_release_tagged)(const void *word) {
    ARC_ENTRY();
    arc_impl_release_tagged(word);
}
