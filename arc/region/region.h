/* A region's bookkeeping, which region.c fills and region_end.c ends. */
#ifndef ARC_REGION_REGION_H
#define ARC_REGION_REGION_H

#include "arc/base/thread.h"
#include "arc/region/address_map.h"

/* Objects laid end to end in a page, whose holder is the part; or one object in storage of its own.
 */
typedef struct arc_part {
    struct arc_part *next;
    char *start;
    char *end; /* of the part that is being filled, set only by arc_region_seal */
    const arc_region *region;
    bool is_page;
} arc_part;

struct arc_region {
    arc_impl_bump bump;
    arc_region *outer;
    arc_part *first;
    arc_part *last;
    /* For copy_out.c: the objects that are not in pages, of the parts as far as `last_indexed`. */
    arc_address_map unpaged;
    const arc_part *last_indexed;
    uint64_t number; /* greater than that of any region begun before it in its context */
    bool closed;
    bool ending;
};

/* Faults, naming the call, unless the region is open in the current context. */
void arc_region_require_open(const arc_region *region, const char *call);

ARC_INLINE void arc_region_seal(arc_region *region) {
    if (region->last)
        region->last->end = (char *)region->bump.cursor;
}

#endif
