/* A hook may have released the next link of a chain as well. To run that here would take stack for
 * every link, so the deaths that plainly hold such an object go first, and alone. */
#include "arc/death/holders.h"

#include "arc/death/defer.h"
#include "arc/death/queue.h"
#include "arc/death/stack.h"
#include "arc/type/edges.h"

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
    return search.found;
}

/* Leaves the holders in the queue, and returns the other entries. */
static arc_queue take_bystanders(arc_queue *queue) {
    arc_queue all = *queue;
    arc_queue others = {0, 0};
    queue->first = 0;
    while (all.first) {
        uintptr_t entry = arc_queue_take(&all);
        arc_queue_add(holds_scoped_object(entry) ? queue : &others, arc_entry_pointer(entry),
                      arc_entry_kind_of(entry));
    }
    return others;
}

static void drain_plain_holders(void) {
    arc_context *context = arc_here();
    arc_nest *nest = arc_nest_with_work();
    arc_queue nested = nest ? take_bystanders(&nest->waiting) : (arc_queue){0, 0};
    arc_queue deferred = take_bystanders(&context->deferred);
    arc_defer_drain(SIZE_MAX);
    if (nest)
        arc_queue_append(&nest->waiting, nested);
    arc_queue_append(&context->deferred, deferred);
    arc_stack_update();
    /* A hook may have ended the last scope. */
    if (!context->scopes && deferred.first)
        arc_defer_drain(SIZE_MAX);
}

void arc_drain_holders(bool (*is_held)(const void *subject), const void *subject) {
    if (!arc_defer_has_work() || !is_held(subject))
        return;
    if (arc_here()->nest.hooks || arc_here()->fiber_nests) {
        drain_plain_holders();
        if (!arc_defer_has_work() || !is_held(subject))
            return;
    }
    arc_defer_drain(SIZE_MAX);
}

static bool has_other_references(const void *object) {
    return arc_number(object) != 1;
}

void arc_drain_holders_of(const arc_header *object) {
    arc_drain_holders(has_other_references, object);
}
