#include "arc/base/assert.h"

#include <stdio.h>
#include <stdlib.h>

#if ARC_ASSERTIONS
void arc_invariant_broken(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "arcrt: broken invariant at %s:%d: %s\n", file, line, condition);
    abort();
}
#endif
