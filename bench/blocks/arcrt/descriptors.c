/* The descriptors, out of the workloads' sight. */
#include "model.h"

ARC_TYPE(Block);
ARC_TYPE(SharedBlock, .flags = ARC_TYPE_SHARED);
ARC_TYPE(Vector);
