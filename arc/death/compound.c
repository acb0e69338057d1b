/* Step 3 of steps.h for a compound span. */
#include "arc/death/steps.h"
#include "arc/object/cursor.h"

arc_outcome arc_release_compound(arc_position *at, const arc_field *field, arc_header **next,
                                 arc_pace *pace) {
    arc_cursor cursor;
    arc_cursor_resume(&cursor, at->object, field, at->element / 2);
    if (at->element % 2 && !arc_cursor_next(&cursor))
        return ARC_DONE;
    do {
        if (!arc_take_step(pace)) {
            /* Going on from an earlier slot each time would never get past this one. */
            arc_bookmark mark = arc_cursor_bookmark(&cursor);
            at->element = 2 * mark.place;
            if (mark.exact)
                return ARC_PAUSED;
        }
        arc_header *child = arc_slot_take(arc_cursor_slot(&cursor));
        if (child && arc_drop(child)) {
            at->element = 2 * arc_cursor_bookmark(&cursor).place;
            *next = child;
            return ARC_CHILD_DIES;
        }
    } while (arc_cursor_next(&cursor));
    return ARC_DONE;
}
