/* Emptying the slots of an object or a value that is still alive. Unlike those of a dying object,
 * its arrays may be moved or resized by the hooks that run meanwhile, and other threads may be
 * using its arc_atomic slots. */
#ifndef ARC_VALUES_TEARDOWN_H
#define ARC_VALUES_TEARDOWN_H

#include "arc/base/core.h"

/* Sets each strong slot of `count` entries of the holder's table to NULL, and releases it. */
void arc_release_fields(void *holder, const arc_field *fields, size_t count);

#endif
