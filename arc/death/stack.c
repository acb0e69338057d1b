#include "arc/death/stack.h"

#include "arc/death/drain.h"
#include "arc/death/fiber_nests.h"
#include "arc/death/hooks.h"
#include "arc/os/tools.h"

#define MOST_COUNTED ((size_t)8 << 20)
#define UNSIZED_BYTES ((uintptr_t)16 << 10)

/* TSan keeps a copy of the whole call stack for each allocation, and crashes past 65,536 frames. So
 * it has every stack treated as unsized, with more room for its larger frames. */
#define TSAN_BYTES ((uintptr_t)128 << 10)

unsigned arc_contexts_in_hooks;

static uint32_t depth_until_short(size_t size) {
    return (uint32_t)(arc_min(size, MOST_COUNTED) / 4 * 3);
}

/* Below this address the stack is short. 0 if its bounds are not known. */
static uintptr_t reserve_of(arc_stack stack) {
    return stack.top - depth_until_short(stack.size);
}

arc_stack arc_stack_of(uintptr_t top, size_t size) {
    return (arc_stack){top, (uint32_t)arc_min(size, UINT32_MAX),
                       arc_under_tsan() ? 0 : depth_until_short(size), false};
}

void arc_stack_update(void) {
    arc_thread_state *thread = arc_this_thread();
    arc_context *context = thread->context = arc_here();
    const arc_nest *nest = &context->nest;
    const arc_stack stack = context->stack;
    bool may_wait = context->scopes || nest->draining || nest->waiting.first || nest->bystanders ||
                    context->fiber_nests || context->shares_nest;
    thread->inline_part.waiting = may_wait;
    thread->release_floor = may_wait ? UINTPTR_MAX : nest->floor ? nest->floor : reserve_of(stack);
    thread->hook_floor = nest->floor ? nest->floor : stack.top - stack.usable;
    thread->hook_span = (uint32_t)(stack.top     ? stack.top - thread->hook_floor
                                   : nest->floor ? UNSIZED_BYTES
                                                 : 0);
}

/* A context that was given no bounds is the fiber's wherever it runs. */
static bool is_own_stack(const arc_context *context, uintptr_t here) {
    if (!context->stack.top)
        return context != &arc_this_thread()->own;
    return context->stack.top - here < context->stack.size;
}

/* NULL for a fiber without a context that has no hook open. */
static arc_nest *nest_at(arc_context *context, uintptr_t here) {
    if (is_own_stack(context, here))
        return &context->nest;
    arc_nest *nest = arc_fiber_nest_find(context, here);
    return nest || !context->shares_nest ? nest : &context->nest;
}

arc_stack_room arc_stack_room_here(void) {
    arc_context *context = arc_here();
    uintptr_t here = arc_stack_pointer();
    arc_nest *nest = nest_at(context, here);
    if (!nest)
        return (arc_stack_room){NULL, here - ARC_RECURSION_BYTES};
    uintptr_t floor = nest->floor ? nest->floor : reserve_of(context->stack);
    if (!is_own_stack(context, here))
        floor = nest == &context->nest ? UINTPTR_MAX : floor;
    bool is_short = nest->hooks && (nest->draining || here < floor);
    uintptr_t most = nest == &context->nest ? ARC_RECURSION_BYTES : ARC_FIBER_RECURSION_BYTES;
    return (arc_stack_room){is_short ? nest : NULL, arc_max(here - most, floor)};
}

arc_nest *arc_nest_with_work(void) {
    arc_nest *nest = arc_impl_self()->waiting ? nest_at(arc_here(), arc_stack_pointer()) : NULL;
    return nest && nest->waiting.first ? nest : NULL;
}

arc_open_scopes arc_scopes_suspend(void) {
    arc_context *context = arc_here();
    arc_open_scopes open = {context->deferred, context->scopes};
    context->deferred.first = 0;
    context->scopes = 0;
    arc_stack_update();
    return open;
}

void arc_scopes_resume(arc_open_scopes open) {
    arc_context *context = arc_here();
    arc_queue_append(&context->deferred, open.deferred);
    context->scopes += open.count;
    arc_stack_update();
}

/* In an open scope, what the hooks release would wait elsewhere, and their objects not for it. */
void arc_nest_drain(arc_nest *nest, size_t budget) {
    bool was_draining = nest->draining;
    nest->draining = true;
    arc_open_scopes open = arc_scopes_suspend();
    arc_drain(&nest->waiting, budget);
    nest->draining = was_draining;
    arc_scopes_resume(open);
}

/* A limit on the address space may be set at any time. So a stack that grows is taken to be there
 * only a step beyond where it has been used, and the limit is looked at again for each step. */
static ARC_NOINLINE ARC_COLD void find_thread_stack(arc_stack *stack, uintptr_t here) {
    arc_os_stack found = arc_os_find_stack();
    arc_stack whole = arc_stack_of(found.top, found.size);
    if (found.backing != ARC_STACK_MAPPED) {
        whole.may_grow = found.backing == ARC_STACK_GROWING && !arc_under_tsan();
        size_t depth = found.top - here;
        size_t wanted = whole.may_grow && depth < found.size ? depth + UNSIZED_BYTES : 0;
        whole.usable = (uint32_t)arc_min(arc_max(wanted, stack->usable), whole.usable);
    }
    *stack = whole;
    arc_stack_update();
}

bool arc_stack_has(const void *address) {
    arc_context *context = arc_here();
    if (!context->stack.top && context == &arc_this_thread()->own)
        find_thread_stack(&context->stack, arc_stack_pointer());
    return context->stack.top - (uintptr_t)address < context->stack.size;
}

static bool is_past_usable(arc_stack stack, uintptr_t here) {
    return !stack.top || (stack.top - here >= stack.usable && here >= reserve_of(stack));
}

static uintptr_t unsized_floor(uintptr_t here) {
    return arc_excess(here,
                      arc_under_tsan() && arc_here()->stack.top - here < arc_here()->stack.size
                          ? TSAN_BYTES
                          : UNSIZED_BYTES);
}

void arc_call_hook_slowly(arc_hook hook, const arc_type *level, arc_header *object,
                          void *argument) {
    arc_context *context = arc_here();
    arc_stack *stack = &context->stack;
    arc_nest *nest = &context->nest;
    uintptr_t here = arc_stack_pointer();
    if (context == &arc_this_thread()->own && !nest->floor && is_past_usable(*stack, here) &&
        (!stack->top || (stack->may_grow && is_own_stack(context, here))))
        find_thread_stack(stack, here);

    bool sets_floor = false;
    bool starts_sharing = false;
    if (is_own_stack(context, here)) {
        sets_floor = !nest->floor && is_past_usable(*stack, here);
    } else if (!(nest = arc_fiber_nest_enter(context, here, unsized_floor(here)))) {
        nest = &context->nest;
        starts_sharing = true;
    }
    if (sets_floor)
        nest->floor = arc_max(unsized_floor(here), reserve_of(*stack));
    context->shares_nest |= starts_sharing;
    arc_stack_update();

    arc_call_hook_in(nest, hook, level, object, argument);

    if (nest != &context->nest)
        arc_fiber_nest_leave(context, nest);
    else if (sets_floor)
        nest->floor = 0;
    context->shares_nest &= context->nest.hooks > 0;
    arc_stack_update();
}
