/* This searches what a region's objects reach for instances of its owners' types (see the header).
 * Only private objects can lead to one, since a shared one would have published its type's owner.
 * As in publication, the SHARED bit marks those that the search has found. It is taken off each one
 * that turns out to lead to an instance, so whatever looks shared in the end leads to none. */
#include "arc/region/type_owners.h"

#include "arc/base/fault.h"
#include "arc/death/release.h"
#include "arc/type/edges.h"

typedef struct owner_search {
    arc_visitor visitor;
    arc_objects found; /* the region's objects, and then the private ones that they reach */
    arc_type_owners result;
    bool leads;
} owner_search;

void arc_objects_add(arc_objects *list, arc_header *object) {
    if (list->count == list->capacity) {
        arc_header **items = reallocarray(list->items, 2 * list->capacity + 16, sizeof(void *));
        list->failed |= !items;
        if (!items)
            return;
        list->items = items;
        list->capacity = 2 * list->capacity + 16;
    }
    list->items[list->count++] = object;
}

static bool is_unmarked(const arc_header *object) {
    return arc_storage(object) < ARC_IMPL_STACK && !arc_shared(object);
}

static void set_mark(arc_header *object, uint32_t mark) {
    __atomic_store_n(&object->count, (object->count & ~ARC_IMPL_SHARED) | mark, __ATOMIC_RELAXED);
}

static void find_private(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    owner_search *self = (owner_search *)visitor;
    if (!is_unmarked(child))
        return;
    arc_objects_add(&self->found, child);
    if (!self->found.failed)
        set_mark(child, ARC_IMPL_SHARED);
}

static void note_leading(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    ((owner_search *)visitor)->leads |= is_unmarked(child);
}

static void note_for_pinning(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    if (arc_shared(child))
        arc_objects_add(&((owner_search *)visitor)->result.pinned, child);
}

/* Adds the owners of the object's type and of its bases that are in a region, unless `owners` is
 * NULL. Returns whether there is any. */
static bool find_region_owners(const arc_header *object, arc_objects *owners) {
    bool any = false;
    for (const arc_type *level = object->type; level; level = level->base) {
        if (!level->owner || arc_storage(level->owner) != ARC_IMPL_REGION)
            continue;
        any = true;
        if (owners)
            arc_objects_add(owners, level->owner);
    }
    return any;
}

/* Unmarks the objects from `first` on that lead to an unmarked one. The passes go back and forth,
 * so that a chain in either direction takes one. */
static void spread_leads(owner_search *self, size_t first) {
    self->visitor.strong = note_leading;
    for (bool changed = true, backwards = true; changed; backwards = !backwards) {
        changed = false;
        for (size_t i = first; i < self->found.count; i++) {
            arc_header *object =
                self->found.items[backwards ? self->found.count - 1 - i + first : i];
            self->leads = false;
            if (arc_shared(object))
                arc_visit_edges(object, &self->visitor);
            if (self->leads)
                set_mark(object, 0);
            changed |= self->leads;
        }
    }
}

/* The owner of a base would be finalized before the instance that it holds, and its finalizer is
 * where a descriptor is freed. */
static bool outlives_a_base(const arc_header *instance) {
    for (const arc_type *level = instance->type; level; level = level->base) {
        const arc_header *owner = level->owner;
        /* The instance itself keeps its own type's owner alive. */
        if (!owner || owner == arc_type_owner(instance->type) || !is_unmarked(owner))
            continue;
        for (const arc_type *its = owner->type; its; its = its->base)
            if (its->finalize)
                return true;
    }
    return false;
}

static int by_address(const void *first, const void *second) {
    uintptr_t a = (uintptr_t) * (void *const *)first;
    uintptr_t b = (uintptr_t) * (void *const *)second;
    return (a > b) - (a < b);
}

/* Returns an instance that cannot die safely, or NULL. */
static const arc_header *choose_pins(owner_search *self, size_t first) {
    const arc_header *unsafe = NULL;
    spread_leads(self, first);
    self->visitor.strong = note_for_pinning;
    for (size_t i = 0; i < self->found.count; i++) {
        const arc_header *object = self->found.items[i];
        if (!arc_shared(object))
            arc_visit_edges(object, &self->visitor);
        if (i >= first && find_region_owners(object, NULL) && outlives_a_base(object))
            unsafe = object;
    }
    return unsafe;
}

arc_type_owners arc_type_owners_protect(arc_objects region_objects) {
    owner_search self = {.visitor = {.strong = find_private}, .found = region_objects};
    arc_objects *owners = &self.result.owners;
    arc_objects *pinned = &self.result.pinned;
    size_t first = region_objects.count;
    for (size_t i = 0; i < self.found.count && !self.found.failed; i++)
        arc_visit_edges(self.found.items[i], &self.visitor);
    for (size_t i = first; i < self.found.count; i++)
        if (find_region_owners(self.found.items[i], owners))
            set_mark(self.found.items[i], 0);
    const arc_header *unsafe = owners->count ? choose_pins(&self, first) : NULL;
    for (size_t i = first; i < self.found.count; i++)
        set_mark(self.found.items[i], 0);
    free(self.found.items);

    bool failed = self.found.failed || owners->failed || pinned->failed;
    if (failed || unsafe) {
        free(owners->items);
        free(pinned->items);
        if (failed)
            arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory while ending a region");
        arc_raise_about(ARC_FAULT_BAD_TYPE, unsafe,
                        "a %s would outlive the owner of its base type, which holds it: release "
                        "it before the region of its own type's owner ends",
                        arc_name_of(unsafe));
    }
    if (owners->items)
        qsort(owners->items, owners->count, sizeof(void *), by_address);
    for (size_t i = 0; i < pinned->count; i++)
        arc_hold(pinned->items[i], ARC_BY_SLOT);
    return self.result;
}

bool arc_type_owners_include(const arc_type_owners *self, const arc_header *object) {
    return self->owners.items &&
           bsearch(&object, self->owners.items, self->owners.count, sizeof(void *), by_address);
}

void arc_type_owners_release(arc_type_owners *self) {
    for (size_t i = 0; i < self->pinned.count; i++)
        arc_release_held(self->pinned.items[i]);
    free(self->pinned.items);
    free(self->owners.items);
}
