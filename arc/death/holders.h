/* An object on the stack or in a region cannot outlast its scope, so the deaths that hold it must
 * not go on waiting. */
#ifndef ARC_DEATH_HOLDERS_H
#define ARC_DEATH_HOLDERS_H

#include "arc/base/core.h"

/* Runs deaths that wait, until `is_held(subject)` is false or none is left. */
void arc_drain_holders(bool (*is_held)(const void *subject), const void *subject);

/* The same for one object, until only its scope holds it. */
void arc_drain_holders_of(const arc_header *object);

#endif
