/* Borrowing from an arc_atomic, with hazard pointers (Michael, 2004). A reader does not count the
 * object, but writes its address in a hazard pointer of its own, and then checks that the slot
 * still holds it. Whoever takes an object out of a slot looks through all hazard pointers, and
 * *pays* each that names the object: it adds a reference and tags the pointer, and the reader
 * releases that reference when it is done. So nobody waits, and there is no list of retired
 * objects.
 *
 * Each side writes and then reads the other's word, all in sequentially consistent order, so at
 * least one of them sees the other. Model: sanitizer-ci/models/borrow.pml. */
#ifndef ARC_OBJECT_HAZARD_POINTERS_H
#define ARC_OBJECT_HAZARD_POINTERS_H

#include "arc/base/core.h"

/* Zero while it is not in use. Atomic. */
typedef uintptr_t arc_hazard;
#define ARC_HAZARD_PAID 1U

/* A hazard pointer of the calling thread's that is not in use, or NULL. */
arc_hazard *arc_hazard_find(void);

/* The caller has the reference that a slot held to `object`. It has replaced the slot's value in
 * sequentially consistent order, or the slot is in a dying object, which no reader can reach. */
void arc_hazards_pay(arc_header *object);

/* Whether a borrow that has not been paid names the object. No other thread is running. */
bool arc_hazards_name(const arc_header *object);

#endif
