/* The executable or shared library that holds this copy of the runtime. */
#ifndef ARC_OS_MODULE_H
#define ARC_OS_MODULE_H

#include "arc/base/core.h"

/* Whether it is a library that was linked without -z nodelete. */
bool arc_os_may_be_unloaded(void);

#endif
