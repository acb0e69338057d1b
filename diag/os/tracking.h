/* What Debug needs of the system while objects are born and die. None of it calls malloc, takes a
 * lock or is a cancellation point. Release does not link this. */
#ifndef DIAG_OS_TRACKING_H
#define DIAG_OS_TRACKING_H

#include "arc/base/core.h"

/* Zeroed memory that is never given back, or NULL. LeakSanitizer follows the pointers in it. */
void *arc_os_map_for_good(size_t size);

/* A clock that takes a few nanoseconds to read. Its unit is about a microsecond. */
uint64_t arc_os_rough_time(void);

/* Whether the kernel can read the page that `address` is in. */
bool arc_os_is_readable(const void *address);

typedef enum arc_os_segment {
    ARC_OS_NOT_IN_PROGRAM,
    ARC_OS_PROGRAM_VARIABLES,
    ARC_OS_PROGRAM_CONSTANTS
} arc_os_segment;

/* Which part of the *program* holds the address. That is the executable, and the libraries which
 * are known to have been loaded with it. None of it is ever unloaded. */
arc_os_segment arc_os_segment_of(const void *address);

#endif
