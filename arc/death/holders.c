#include "arc/death/holders.h"

#include "arc/death/defer.h"
#include "arc/death/steps.h"
#include "arc/type/descriptor.h"
#include "arc/type/edges.h"

void arc_bystanders_take(arc_bystanders *taken) {
    arc_nest *nest =
        ARC_UNLIKELY(arc_impl_self()->waiting) ? arc_stack_room_here().short_nest : NULL;
    taken->nest = nest;
    if (!nest)
        return;
    *taken = (arc_bystanders){nest, nest->bystanders, nest->waiting, arc_here()->deferred};
    nest->waiting.first = arc_here()->deferred.first = 0;
    nest->bystanders = taken;
    arc_stack_update();
}

static void move_in_front(arc_queue *queue, arc_queue *first) {
    arc_queue_append(first, *queue);
    *queue = *first;
    first->first = 0;
}

/* If a hook has ended the last scope, what that had put off waits for the hook. */
static void return_to_queues(arc_bystanders *taken) {
    arc_context *context = arc_here();
    move_in_front(context->scopes ? &context->deferred : &taken->nest->waiting, &taken->deferred);
    move_in_front(&taken->nest->waiting, &taken->nested);
}

void arc_bystanders_put_back(arc_bystanders *taken) {
    if (ARC_LIKELY(!taken->nest))
        return;
    return_to_queues(taken);
    taken->nest->bystanders = taken->outer;
    arc_stack_update();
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
    /* One that is half way through waits for children that are ahead of it. */
    if (object->info & (ARC_FINALIZED | ARC_LEVEL_BITS))
        return false;
    scoped_search search = {{.strong = note_scoped_child}, false};
    if (arc_type_owner(object->type))
        note_scoped_child(&search.visitor, arc_type_owner(object->type), NULL);
    for (const arc_type *level = object->type; level; level = level->base)
        arc_visit_value(level, object, &search.visitor);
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
    if (ARC_LIKELY(!arc_impl_self()->waiting))
        return;
    arc_nest *nest = arc_stack_room_here().short_nest;
    if (!(arc_defer_has_work() || (nest && nest->bystanders)) || !is_held(subject))
        return;
    arc_bystanders others;
    arc_bystanders_take(&others);
    if (others.nest) {
        move_holders(&others.nested, &others.nest->waiting);
        move_holders(&others.deferred, &arc_here()->deferred);
    }
    arc_defer_drain(SIZE_MAX);
    arc_bystanders_put_back(&others);
    if (!nest || !is_held(subject))
        return;
    arc_defer_drain(SIZE_MAX);
    for (arc_bystanders *outer = nest->bystanders; outer && is_held(subject);
         outer = outer->outer) {
        return_to_queues(outer);
        arc_defer_drain(SIZE_MAX);
    }
}

static bool has_other_references(const void *object) {
    return arc_number(object) != 1;
}

void arc_drain_holders_of(const arc_header *object) {
    arc_drain_holders(has_other_references, object);
}
