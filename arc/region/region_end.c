/* Ending a region, whose objects die as a set (arc/death/set.h). */
#include "arc/base/fault.h"
#include "arc/death/death.h"
#include "arc/death/holders.h"
#include "arc/death/hooks.h"
#include "arc/death/set.h"
#include "arc/object/birth.h"
#include "arc/object/region_marks.h"
#include "arc/region/region.h"
#include "arc/region/type_owners.h"

/* The size is read first: the action may release the last owner of the descriptor. */
static void for_each_in(const arc_part *part, arc_member_action *act, void *context) {
    for (char *next = part->start; next < part->end;) {
        arc_header *object = (arc_header *)next;
        ARC_ASSERT(arc_storage(object) == ARC_IMPL_REGION);
        next += arc_impl_round(object->type->size);
        act(object, context);
    }
}

static void for_each(const arc_region *region, arc_member_action *act, void *context) {
    for (const arc_part *part = region->first; part; part = part->next)
        for_each_in(part, act, context);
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

/* An object that something outside the region refers to, or NULL. This takes the region's own edges
 * off the counts, looks at what is left, and puts them back. */
static const arc_header *referenced_from_outside(const arc_region *region) {
    for_each(region, visit_edges, &(discount){{.strong = discount_edge}, UINT32_MAX});
    const arc_header *referenced = any_referenced(region);
    for_each(region, visit_edges, &(discount){{.strong = discount_edge}, 1});
    return referenced;
}

static bool is_held_from_outside(const void *region) {
    return referenced_from_outside(region) != NULL;
}

/* Only the objects of a region that is ending are both in a region and dying. */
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
    arc_visit_paths(object, &(promise){{.strong = check_edge}, object}.visitor);
}

typedef struct region_set {
    arc_set set;
    const arc_region *region;
    arc_type_owners *owners;
} region_set;

static void each_in_region(const arc_set *set, arc_member_action *act, void *context) {
    for_each(((const region_set *)set)->region, act, context);
}

static void unpin(const arc_set *set) {
    arc_type_owners_release(((const region_set *)set)->owners);
}

static bool owns_heap_instances(const arc_set *set, const arc_header *member) {
    return arc_type_owners_include(((const region_set *)set)->owners, member);
}

static void add_to_list(arc_header *object, void *list) {
    arc_objects_add(list, object);
}

/* If the region has owners of types whose instances will die with it, those go in a later wave. */
static void protect_type_owners(region_set *members) {
    const arc_region *region = members->region;
    if (region->closed || !__atomic_load_n(&arc_regions_own_types, __ATOMIC_RELAXED) ||
        !referenced_from_outside(region))
        return;
    arc_objects all = {0};
    for_each(region, add_to_list, &all);
    *members->owners = arc_type_owners_protect(all);
    if (members->owners->owners.count &&
        !arc_set_rank(&members->set, all.count, owns_heap_instances)) {
        arc_type_owners_release(members->owners);
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory while ending a region");
    }
}

/* Release takes a closed region's promise on trust. But when a hook ends it during the end of
 * an inner one, the program had no say in whether that one's references have gone yet. */
static void require_unreferenced(const arc_region *region) {
    const arc_header *referenced = referenced_from_outside(region);
    if (referenced)
        arc_raise_about(ARC_FAULT_ESCAPE, referenced,
                        "a %s is still referenced from outside at the end of its region, which a "
                        "hook ended while an inner region was ending",
                        arc_name_of(referenced));
}

static void take_off_the_stack(const arc_region *region) {
    arc_region **link = &arc_here()->region;
    while (*link != region)
        link = &(*link)->outer;
    *link = region->outer;
}

static void free_region(arc_region *region) {
    for (arc_part *part = region->first, *next = NULL; part; part = next) {
        next = part->next;
        if (part->is_page)
            arc_heap_give_page(arc_page_of(part->start));
        else
            arc_storage_free_large(part->start);
        arc_record_free(part, sizeof *part);
    }
    arc_address_map_free(&region->unpaged);
    arc_record_free(region, sizeof *region);
}

/* No hook runs until the region is off the stack, so none can end it a second time. */
static void end(arc_region *region) {
    arc_region_seal(region);
    region->ending = true;
    region_set members = {
        {.each = each_in_region, .emptied = unpin}, region, &(arc_type_owners){.owners.count = 0}};
    protect_type_owners(&members);
    take_off_the_stack(region);
    region->bump.limit = 0;
    uint64_t also_ending = arc_here()->ending_region;
    arc_here()->ending_region = region->number;
    arc_drain_holders(is_held_from_outside, region);
    if (region->closed && also_ending > region->number)
        require_unreferenced(region);

    bool releases = !region->closed || ARC_DEBUG;
    for (const arc_part *part = region->first; part; part = part->next)
        if (releases || !part->is_page || arc_page_of(part->start)->marked)
            for_each_in(part, begin_death, NULL);
    if (ARC_DEBUG && region->closed)
        for_each(region, check_promise, NULL);
    /* What a notice or a weak map releases may hold an object of the region, and be waiting. */
    if (releases)
        arc_set_kill(&members.set);
    else if (arc_fire_all_due())
        arc_drain_holders(is_held_from_outside, region);
    arc_here()->ending_region = also_ending;
    free_region(region);
}

/* The innermost region that is to end with the one numbered `first`, or NULL if none is left. */
static arc_region *next_to_end(uint64_t first, uint64_t last) {
    arc_region *region = arc_here()->region;
    while (region && region->number > last)
        region = region->outer;
    return region && region->number >= first ? region : NULL;
}

/* Hooks may end these regions themselves, or outer ones, and may begin others, which stay open. */
void arc_region_end(arc_region *region) {
    ARC_ENTRY();
    arc_region_require_open(region, "arc_region_end");
    uint64_t first = region->number;
    uint64_t last = arc_here()->region->number;
    while ((region = next_to_end(first, last)))
        end(region);
}
