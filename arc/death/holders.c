#include "arc/death/holders.h"

#include "arc/death/defer.h"
#include "arc/death/queue.h"
#include "arc/death/stack.h"
#include "arc/type/descriptor.h"
#include "arc/type/edges.h"

arc_bystanders arc_bystanders_take(void) {
    arc_context *context = arc_here();
    arc_bystanders taken = {0};
    if (ARC_LIKELY(!arc_impl_self()->waiting) || !(context->nest.hooks || context->fiber_nests))
        return taken;
    taken.deferred = context->deferred;
    context->deferred.first = 0;
    if ((taken.nest = arc_nest_with_work())) {
        taken.nested = taken.nest->waiting;
        taken.nest->waiting.first = 0;
    }
    return taken;
}

static void put_in_front(arc_queue *queue, arc_queue first) {
    arc_queue_append(&first, *queue);
    *queue = first;
}

void arc_bystanders_put_back(const arc_bystanders *taken) {
    if (ARC_LIKELY(!taken->nest && !taken->deferred.first))
        return;
    if (taken->nest)
        put_in_front(&taken->nest->waiting, taken->nested);
    put_in_front(&arc_here()->deferred, taken->deferred);
    arc_stack_update();
    /* A hook may have ended the last scope. */
    if (taken->deferred.first && !arc_here()->scopes)
        arc_defer_drain(SIZE_MAX);
}

typedef struct scoped_search {
    arc_visitor visitor;
    bool found;
} scoped_search;

static void note_scoped_child(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)name;
    uint32_t storage = arc_storage(child);
    ((scoped_search *)visitor)->found |= storage == ARC_IMPL_STACK || storage == ARC_IMPL_REGION;
}

static bool holds_scoped_object(uintptr_t entry) {
    if (arc_entry_kind_of(entry) != ARC_ENTRY_WAITER)
        return false;
    const arc_header *object = ((const arc_waiter *)arc_entry_pointer(entry))->position.object;
    scoped_search search = {{note_scoped_child, NULL}, false};
    for (const arc_type *level = object->type; level; level = level->base)
        arc_visit_value(level, object, &search.visitor);
    if (arc_type_owner(object->type))
        note_scoped_child(&search.visitor, arc_type_owner(object->type), NULL);
    return search.found;
}

/* Moves the entries that plainly hold an object on the stack or in a region. */
static void move_holders(arc_queue *from, arc_queue *to) {
    arc_queue all = *from;
    from->first = 0;
    while (all.first) {
        uintptr_t entry = arc_queue_take(&all);
        arc_queue_add(holds_scoped_object(entry) ? to : from, arc_entry_pointer(entry),
                      arc_entry_kind_of(entry));
    }
}

void arc_drain_holders(bool (*is_held)(const void *subject), const void *subject) {
    if (!arc_defer_has_work() || !is_held(subject))
        return;
    arc_bystanders others = arc_bystanders_take();
    if (others.nest)
        move_holders(&others.nested, &others.nest->waiting);
    move_holders(&others.deferred, &arc_here()->deferred);
    arc_defer_drain(SIZE_MAX);
    arc_bystanders_put_back(&others);
    if (arc_defer_has_work() && is_held(subject))
        arc_defer_drain(SIZE_MAX);
}

static bool has_other_references(const void *object) {
    return arc_number(object) != 1;
}

void arc_drain_holders_of(const arc_header *object) {
    arc_drain_holders(has_other_references, object);
}
