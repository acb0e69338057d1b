/* Step 3 of steps.h for a compound span. */
#include "arc/death/steps.h"
#include "arc/type/cursor.h"

/* Never inlined, or each nested hook would have a cursor on the stack. */
ARC_NOINLINE arc_stop arc_step_cursor(arc_position at, const arc_field *field, arc_pace *pace) {
    arc_cursor cursor;
    arc_cursor_resume(&cursor, at.object, field, at.element / 2);
    for (bool more = at.element % 2 == 0 || arc_cursor_next(&cursor); more;
         more = arc_cursor_next(&cursor)) {
        if (!arc_take_step(pace)) {
            /* Going on from an earlier slot each time would never get past this one. */
            arc_bookmark mark = arc_cursor_bookmark(&cursor);
            if (mark.exact)
                return (arc_stop){NULL, 2 * mark.place};
        }
        arc_header *child = arc_step_slot(arc_cursor_slot(&cursor));
        if (child)
            return (arc_stop){child, 2 * arc_cursor_bookmark(&cursor).place};
    }
    return (arc_stop){NULL, ARC_PAST_THE_SPAN};
}
