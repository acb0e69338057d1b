/* Step 3 of steps.h for an object whose fields do not fit a mask. */
#include "arc/death/steps.h"
#include "arc/type/cursor.h"

/* In a compound span, the position's `element` is twice the bookmark of a slot (see cursor.h), plus
 * one once that slot has been passed. Never inlined, so that other spans need no room for a cursor.
 */
static ARC_NOINLINE ARC_COLD arc_outcome step_cursor(arc_table_progress *self,
                                                     const arc_field *field, arc_pace *pace) {
    arc_cursor cursor;
    arc_cursor_resume(&cursor, self->at.object, field, self->at.element / 2);
    for (bool more = self->at.element % 2 == 0 || arc_cursor_next(&cursor); more;
         more = arc_cursor_next(&cursor)) {
        if (!arc_take_step(pace)) {
            /* Going on from an earlier slot each time would never get past this one. */
            arc_bookmark mark = arc_cursor_bookmark(&cursor);
            self->at.element = 2 * mark.place;
            if (mark.exact)
                return ARC_PAUSED;
        }
        if ((self->child = arc_step_slot(arc_cursor_slot(&cursor)))) {
            self->at.element = 2 * arc_cursor_bookmark(&cursor).place;
            return ARC_CHILD_DIES;
        }
    }
    self->info |= arc_field_has_buffer(field) ? ARC_HAS_BUFFERS : 0;
    return ARC_DONE;
}

ARC_INLINE arc_outcome step_span(arc_table_progress *self, arc_span span, arc_pace *pace) {
    if (arc_span_is_compound(span)) {
        arc_slot only;
        if (pace || ARC_COMPACT || !arc_only_slot(self->at.object, span.field, &only))
            return step_cursor(self, span.field, pace);
        self->child = self->at.element ? NULL : arc_step_slot(only);
        return self->child ? ARC_CHILD_DIES : ARC_DONE;
    }
    for (; self->at.element < arc_strong_count(span); self->at.element++) {
        if (!arc_take_step(pace))
            return ARC_PAUSED;
        arc_slot slot = {&span.first[self->at.element], UINTPTR_MAX, span.traits.holding};
        if ((self->child = arc_step_slot(slot)))
            return ARC_CHILD_DIES;
    }
    self->info |= span.traits.place == ARC_IN_BUFFER ? ARC_HAS_BUFFERS : 0;
    return ARC_DONE;
}

arc_outcome arc_step_table(arc_table_progress *self, arc_pace *pace) {
    arc_header *object = self->at.object;
    for (arc_span span;
         (span = arc_span_at(object, object->type, self->info & ARC_IMPL_MASK)).field;
         self->info++, self->at.element = 0) {
        arc_outcome outcome = step_span(self, span, pace);
        if (outcome != ARC_DONE)
            return outcome;
    }
    return ARC_DONE;
}
