/* The locks of arc_atomic slots. A slot's value is read and retained, or replaced, under the lock
 * that its address picks. So a reader never retains a value that a writer has already released.
 * Model: sanitizer-ci/models/atomic_slot.pml. */
#ifndef ARC_OBJECT_SLOT_LOCK_H
#define ARC_OBJECT_SLOT_LOCK_H

#include "arc/os/lock.h"

/* Returns the lock, held. The old value is released only after unlocking, since that runs hooks. */
arc_spin *arc_lock_slot(const void *slot);

#endif
