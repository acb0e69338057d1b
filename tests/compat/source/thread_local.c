/* A descriptor for each thread. */
#ifdef __clang__
#define ARC_THREAD_LOCAL_TYPES
#endif
#include "types.h"

static const arc_field table[] = {ARC_STRONG(Pair, first)};

typedef Pair Local;
static __thread ARC_TYPE(Local, .fields = table, .field_count = 1);

const arc_type *this_threads_type(void) {
    return &Local_arc_type;
}
