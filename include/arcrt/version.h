/* The version of the headers, and of the library that was loaded. */
#ifndef ARCRT_VERSION_H
#define ARCRT_VERSION_H

#include <arcrt/inline/language.h>

#define ARC_VERSION_MAJOR 2
#define ARC_VERSION_MINOR 0
#define ARC_VERSION_PATCH 0
#define ARC_VERSION_STRING "2.0.0"

/* The loaded library's version as "MAJOR.MINOR.PATCH", in static storage. MAJOR is the SONAME. */
ARC_API const char *arc_version(void);

#endif
