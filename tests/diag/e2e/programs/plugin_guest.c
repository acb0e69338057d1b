/* Built twice, with the same code under two names. */
#include <arcrt.h>

static void *NAME(const arc_type *type) {
    return (arc_alloc)(type, type->size);
}

void *(*const make)(const arc_type *) = NAME;
