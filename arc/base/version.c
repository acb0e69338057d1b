#include "arc/base/core.h"

const char *arc_version(void) {
    return ARC_VERSION_STRING;
}
