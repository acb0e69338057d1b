/* Borrowing from an arc_atomic. A reader does not count the object, but writes its address in a
 * *mark* of its own, and then checks that the slot still holds it. A writer that has taken an
 * object out of a slot looks through all marks, and *pays* each that names the object: it adds a
 * reference and tags the mark, and the reader releases that reference when it is done. Nobody
 * waits.
 *
 * Each side writes and then reads the other's word, all in sequentially consistent order, so at
 * least one of them sees the other. Model: sanitizer-ci/models/borrow.pml. */
#ifndef ARC_OBJECT_HAZARD_POINTERS_H
#define ARC_OBJECT_HAZARD_POINTERS_H

#include "arc/base/core.h"

/* Zero while it is not in use. Atomic. */
typedef uintptr_t arc_mark;
#define ARC_MARK_PAID 1U

/* A mark of the calling thread's that is not in use, or NULL. */
arc_mark *arc_mark_find(void);

/* The caller has replaced `object` in a slot, in sequentially consistent order, and still has the
 * slot's reference. */
void arc_marks_pay(arc_header *object);

#endif
