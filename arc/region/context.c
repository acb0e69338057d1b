/* The calls of <arcrt/context.h>. */
#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/death/defer.h"
#include "arc/death/stack.h"
#include "arc/region/region.h"

arc_context *arc_context_new(void) {
    arc_context *context = calloc(1, sizeof *context);
    if (!context)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory for a context");
    return context;
}

static void require_idle(const arc_context *context, const char *call) {
    if (ARC_UNLIKELY(__atomic_load_n(&context->current, __ATOMIC_RELAXED)))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "%s: the context is current on %s thread, which must switch away from it first",
                  call, context == arc_here() ? "this" : "another");
}

arc_context *arc_context_switch(arc_context *next) {
    if (next && next != arc_this_thread()->context)
        require_idle(next, "arc_context_switch");
    return arc_context_enter(next);
}

void arc_context_set_stack(arc_context *context, const void *lowest, size_t size) {
    if (!context || !lowest || size == 0 || size > UINTPTR_MAX - (uintptr_t)lowest)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_context_set_stack needs a context, the stack's lowest address and its size");
    if (context != arc_here())
        require_idle(context, "arc_context_set_stack");
    if (arc_has_open_hook(context))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_context_set_stack: the context's fiber is inside a hook");
    context->stack = arc_stack_of((uintptr_t)lowest + size, size);
    arc_stack_update();
}

void arc_context_free(arc_context *context) {
    ARC_ENTRY();
    if (!context)
        return;
    require_idle(context, "arc_context_free");
    if (arc_has_open_hook(context) || context->ending_region)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_context_free: the context's fiber is inside a hook, which must return");
    arc_context *before = arc_context_enter(context);
    while (context->region)
        arc_region_end(context->region);
    arc_queue deferred = arc_scopes_suspend().deferred;
    arc_context_enter(before);
    arc_note_left_in_hook(context, false);
    ARC_DEBUG_CALL(context_ends(context));
    free(context);
    arc_defer_finish(deferred);
}
