#ifndef ARC_REGION_H
#define ARC_REGION_H

#include "arc/base/core.h"

/* How many region objects are observed. While none is, a closed region ends without a look at its
 * objects. Atomic; it is not per thread, since a private graph may be lent to another. */
ARC_HIDDEN size_t arc_observed_in_regions;

#endif
