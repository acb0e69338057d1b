/* The file that has the descriptors, out of the workloads' sight. */
#define BENCH_DEFINE_TYPES
#include "own_types.h"
#include "service.h"

#include <stdlib.h>

const arc_type *build_type(const arc_type *template, const arc_type *base, void *owner) {
    arc_type *type = malloc(sizeof *type);
    if (!type)
        bench_fail("no memory for a descriptor");
    *type = (arc_type){.name = template->name,
                       .size = template->size,
                       .base = base,
                       .fields = template->fields,
                       .field_count = template->field_count,
                       .flags = template->flags,
                       .owner = owner,
                       .traverse = template->traverse,
                       .finalize = template->finalize,
                       .clear = template->clear};
    arc_type_prepare(type);
    return type;
}
