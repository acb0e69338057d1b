/* A region holds one count on each of its objects, so no release ends one: the same inline code
 * serves them, and at the end any count above that one and the region's own edges has escaped. */
#include "arc/tiers/region.h"

#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/hooks.h"
#include "arc/object/alloc.h"
#include "arc/object/count.h"

/* Objects laid end to end in a page, or one object in an allocation of its own. */
typedef struct chunk {
    struct chunk *next;
    char *start;
    char *end; /* for the chunk being filled, set only when it is sealed */
    bool is_page;
} chunk;

struct arc_region {
    arc_impl_bump bump;
    arc_region *outer;
    chunk *first;
    chunk *last;
    bool closed;
};

size_t arc_observed_in_regions;

arc_region *arc_region_begin(unsigned flags) {
    ARC_ENTRY();
    if (flags & ~ARC_REGION_CLOSED)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_region_begin: unknown flags %#x", flags);
    arc_region *region = arc_record_new(sizeof *region);
    if (!region)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory for a region");
    *region = (arc_region){.outer = arc_thread.region, .closed = flags != 0};
    arc_thread.region = region;
    return region;
}

static void require_open(const arc_region *region, const char *call) {
    const arc_region *open = arc_thread.region;
    while (open && open != region)
        open = open->outer;
    if (!open)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "%s: the region is NULL, has ended, or belongs to another thread", call);
}

/* What keeps the type out of the region, or NULL. */
static const char *obstacle(const arc_region *region, const arc_type *type) {
    for (const arc_type *level = type; level; level = level->base) {
        if (level->finalize || level->reclaim)
            return level->finalize ? "a finalize hook" : "a reclaim hook";
        if (region->closed && (level->clear || level->owner))
            return level->clear ? "a clear hook" : "an owner";
        for (size_t i = 0; region->closed && i < level->field_count; i++)
            if (level->fields[i].kind == ARC_FIELD_STRONG_BUFFER)
                return "a buffer";
    }
    return NULL;
}

static void seal(arc_region *region) {
    if (region->last)
        region->last->end = (char *)region->bump.cursor;
}

/* Makes a new chunk, with room for an object of `size` bytes, the one being filled. */
static bool add_chunk(arc_region *region, size_t size) {
    chunk *added = size <= PTRDIFF_MAX ? arc_record_new(sizeof *added) : NULL;
    if (!added)
        return false;
    size_t room = ARC_PAGE_SIZE - ARC_PAGE_HEADER;
    bool is_page = size <= room / 4 && arc_memory_is_paged();
    char *start = is_page ? (char *)arc_heap_take_page() : arc_memory_new(size);
    if (!start) {
        arc_record_free(added);
        return false;
    }
    start += is_page ? ARC_PAGE_HEADER : 0;
    *added = (chunk){NULL, start, start, is_page};
    seal(region);
    *(region->last ? &region->last->next : &region->first) = added;
    region->last = added;
    region->bump = (arc_impl_bump){(uintptr_t)start, (uintptr_t)start + (is_page ? room : 0)};
    return true;
}

void *(arc_region_alloc)(arc_region *region, const arc_type *type) {
    ARC_ENTRY();
    require_open(region, "arc_region_new");
    arc_require_private_type(type, "in a region");
    arc_summary summary = arc_prepare(type, SIZE_MAX);
    const char *problem = obstacle(region, type);
    if (problem)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "a %s has %s, so it cannot be made in %s region",
                  arc_type_name(type), problem, region->closed ? "a closed" : "a");
    size_t size = type->size;
    arc_impl_bump *bump = &region->bump;
    if ((size > ARC_PAGE_SIZE || bump->cursor + size > bump->limit) && !add_chunk(region, size))
        arc_raise_no_memory(type, size);
    arc_block block = {memset((void *)bump->cursor, 0, size), ARC_IMPL_REGION};
    if (!arc_bear(block, size, type, summary, ARC_TIER_REGION))
        arc_raise_no_memory(type, size);
    bump->cursor += arc_impl_round(size);
    return block.memory;
}

/* The size is read first: the action may release the last owner of the descriptor. */
static void for_each(const arc_region *region, void (*action)(arc_header *, void *),
                     void *context) {
    for (const chunk *part = region->first; part; part = part->next) {
        for (char *next = part->start; next < part->end;) {
            arc_header *object = (arc_header *)next;
            next += arc_impl_round(object->type->size);
            action(object, context);
        }
    }
}

static void find_referenced(arc_header *object, void *found) {
    if (arc_number(object) != 1)
        *(arc_header **)found = object;
}

static arc_header *any_referenced(const arc_region *region) {
    arc_header *found = NULL;
    for_each(region, find_referenced, &found);
    return found;
}

typedef struct discount {
    arc_visitor visitor;
    uint32_t change;
} discount;

static void discount_edge(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    if (arc_storage(child) == ARC_IMPL_REGION)
        __atomic_store_n(&child->count, child->count + ((discount *)visitor)->change,
                         __ATOMIC_RELAXED);
}

static void visit_edges(arc_header *object, void *visitor) {
    arc_visit_edges(object, visitor);
}

/* Takes the region's own edges off the counts, looks at what is left, and puts them back. */
static bool is_referenced_from_outside(const arc_region *region) {
    for_each(region, visit_edges, &(discount){{discount_edge, NULL}, UINT32_MAX});
    bool referenced = any_referenced(region) != NULL;
    for_each(region, visit_edges, &(discount){{discount_edge, NULL}, 1});
    return referenced;
}

/* Only the ending region's objects are both in a region and dying. */
static bool is_ending(const arc_header *object) {
    return arc_storage(object) == ARC_IMPL_REGION && arc_info_is_dying(arc_info(object));
}

/* Emptying an owner may free parts of the descriptor, which the later passes read. An owner is
 * older than its instances, so this pass has met it already. */
static void begin_death(arc_header *object, void *unused) {
    (void)unused;
    const arc_header *owner = arc_type_owner(object->type);
    if (owner && is_ending(owner))
        arc_raise_about(ARC_FAULT_BAD_TYPE, object,
                        "a %s is in the same region as its type's owner, which must outlast it",
                        arc_name_of(object));
    arc_death_begin(object);
}

typedef struct promise {
    arc_visitor visitor;
    const arc_header *source;
} promise;

static void check_edge(arc_visitor *visitor, arc_header *child, const char *name) {
    const arc_header *source = ((promise *)visitor)->source;
    ARC_DEBUG_CALL(touch(child, "the end of a region"));
    if (!is_ending(child) && arc_number(child) < ARC_IMPL_BAND)
        arc_raise_about(ARC_FAULT_BROKEN_PROMISE, source,
                        "%s.%s leaves its closed region, for a %s", arc_name_of(source),
                        name ? name : "(unnamed)", arc_name_of(child));
}

static void check_promise(arc_header *object, void *unused) {
    (void)unused;
    arc_visit_edges(object, &(promise){{check_edge, NULL}, object}.visitor);
}

static void empty(arc_header *object, void *unused) {
    (void)unused;
    arc_empty(object);
}

static void finish(arc_header *object, void *unused) {
    (void)unused;
    ARC_DEBUG_CALL(gone(object));
    arc_release_held(arc_type_owner(object->type));
}

static void release_edges(const arc_region *region) {
    for_each(region, empty, NULL);
    /* An object outside that the region alone held may hold it in turn, and be waiting. */
    if (any_referenced(region))
        arc_defer_drain(SIZE_MAX);
    const arc_header *escaped = any_referenced(region);
    if (escaped)
        arc_raise_about(ARC_FAULT_ESCAPE, escaped,
                        "a %s is still referenced from outside at the end of its region",
                        arc_name_of(escaped));
    for_each(region, finish, NULL);
}

static void end_innermost(void) {
    arc_region *region = arc_thread.region;
    arc_thread.region = region->outer;
    seal(region);
    region->bump.limit = 0;
    if (arc_thread.pending.first && is_referenced_from_outside(region))
        arc_defer_drain(SIZE_MAX);

    bool releases = !region->closed || ARC_DEBUG;
    if (releases || __atomic_load_n(&arc_observed_in_regions, __ATOMIC_RELAXED))
        for_each(region, begin_death, NULL);
    if (ARC_DEBUG && region->closed)
        for_each(region, check_promise, NULL);
    if (releases)
        release_edges(region);

    for (chunk *part = region->first, *next = NULL; part; part = next) {
        next = part->next;
        if (part->is_page)
            arc_heap_give_page(arc_page_of(part->start));
        else
            arc_memory_free(part->start);
        arc_record_free(part);
    }
    arc_record_free(region);
}

void arc_region_end(arc_region *region) {
    ARC_ENTRY();
    require_open(region, "arc_region_end");
    for (const arc_region *outer = region->outer; arc_thread.region != outer;)
        end_innermost();
}
