/* Beginning a region, and making objects in it.
 *
 * A region holds one count on each of its objects, so no release ends one, and the same inline code
 * serves them as any other. */
#include "arc/region/region.h"

#include "arc/base/fault.h"
#include "arc/object/birth.h"
#include "arc/object/region_marks.h"
#include "arc/type/buffers.h"

arc_region *arc_region_begin(unsigned flags) {
    ARC_ENTRY();
    if (flags & ~ARC_REGION_CLOSED)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_region_begin: unknown flags %#x", flags);
    arc_region *region = arc_record_new(sizeof *region);
    if (!region)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory for a region");
    arc_context *context = arc_here();
    *region = (arc_region){
        .outer = context->region, .number = ++context->regions_begun, .closed = flags != 0};
    context->region = region;
    return region;
}

void arc_region_require_open(const arc_region *region, const char *call) {
    const arc_region *open = arc_here()->region;
    while (open && open != region)
        open = open->outer;
    if (!open)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "%s: the region is NULL, has ended, or belongs to another thread or context",
                  call);
}

/* What keeps the type out of the region, or NULL. */
static const char *obstacle(const arc_region *region, const arc_type *type) {
    for (const arc_type *level = type; level; level = level->base) {
        if (level->finalize || level->reclaim)
            return level->finalize ? "a finalize hook" : "a reclaim hook";
        if (region->closed && (level->clear || level->owner))
            return level->clear ? "a clear hook" : "an owner";
        for (size_t i = 0; region->closed && i < level->field_count; i++)
            if (arc_field_has_buffer(&level->fields[i]))
                return "a buffer";
    }
    return NULL;
}

/* Makes a new part, with room for an object of `size` bytes, the one being filled. */
static bool add_part(arc_region *region, size_t size) {
    arc_part *added = size <= PTRDIFF_MAX ? arc_record_new(sizeof *added) : NULL;
    if (!added)
        return false;
    size_t room = ARC_PAGE_SIZE - ARC_PAGE_HEADER;
    bool is_page = arc_region_uses_page(size);
    char *start = is_page ? (char *)arc_heap_take_page() : arc_storage_new_large(size);
    if (!start) {
        arc_record_free(added, sizeof *added);
        return false;
    }
    start += is_page ? ARC_PAGE_HEADER : 0;
    *added = (arc_part){NULL, start, start, region, is_page};
    arc_snapshot_fence();
    if (is_page)
        arc_page_of(start)->holder = added;
    arc_region_seal(region);
    *(region->last ? &region->last->next : &region->first) = added;
    region->last = added;
    region->bump = (arc_impl_bump){(uintptr_t)start, (uintptr_t)start + (is_page ? room : 0)};
    return true;
}

void *(arc_region_alloc)(arc_region *region, const arc_type *type) {
    ARC_ENTRY();
    arc_region_require_open(region, "arc_region_new");
    arc_require_private_type(type, "in a region");
    arc_summary summary = arc_prepare(type, SIZE_MAX);
    const char *problem = obstacle(region, type);
    if (problem)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "a %s has %s, so it cannot be made in %s region",
                  arc_type_name(type), problem, region->closed ? "a closed" : "a");
    size_t size = type->size;
    arc_impl_bump *bump = &region->bump;
    if ((size > ARC_PAGE_SIZE || bump->cursor + size > bump->limit) && !add_part(region, size))
        arc_raise_no_memory(type, size);
    arc_block block = {memset((void *)bump->cursor, 0, size), ARC_IMPL_REGION};
    if (!arc_bear(block, size, type, summary, ARC_TIER_REGION))
        arc_raise_no_memory(type, size);
    bump->cursor += arc_impl_round(size);
    return block.memory;
}
