#include "diag/checks/hooks.h"

#include "arc/base/fault.h"
#include "arc/os/inspect.h"
#include "diag/track/state.h"
#include "diag/track/threads.h"

ARC_THREAD_LOCAL arc_dbg_open_hook arc_dbg_hook;

static _Noreturn void refuse_left_hook(void) {
    static const char *const names[] = {"finalize", "clear", "reclaim"};
    arc_dbg_open_hook left = arc_dbg_hook;
    arc_dbg_hook = (arc_dbg_open_hook){0};
#define LEFT "the %s hook of %s did not return: a longjmp, an exception or a thread exit left it"
    if (left.hook == ARC_HOOK_RECLAIM)
        arc_raise(ARC_FAULT_BAD_HOOK, left.level, LEFT, names[left.hook],
                  arc_type_name(left.level));
    arc_raise_about(ARC_FAULT_BAD_HOOK, left.object, LEFT, names[left.hook],
                    arc_type_name(left.level));
}

/* The runtime is being entered from a frame above that of an open hook. If both frames are on the
 * thread's stack, the hook was left by a jump. If not, the program has switched to a coroutine. */
static ARC_NOINLINE void check_for_jump(const void *frame) {
    arc_os_bounds stack = arc_os_stack_bounds();
    if (stack.low <= (uintptr_t)arc_dbg_hook.frame && (uintptr_t)frame < stack.high)
        refuse_left_hook();
}

bool arc_debug_enter(const void *return_address, const void *frame) {
    if (arc_dbg_entered.caller && (uintptr_t)frame <= (uintptr_t)arc_dbg_entered.frame)
        return false;
    arc_dbg_entered = (arc_dbg_entry){.caller = return_address, .frame = frame};
    if (ARC_UNLIKELY(arc_dbg_hook.frame && (uintptr_t)frame > (uintptr_t)arc_dbg_hook.frame))
        check_for_jump(frame);
    return true;
}

void arc_debug_leave(const bool *outermost) {
    if (*outermost)
        arc_dbg_entered.caller = NULL;
}

void arc_debug_thread_ends(void) {
    if (arc_dbg_hook.frame)
        refuse_left_hook();
    arc_dbg_mark_thread_ended();
}

void arc_dbg_hook_check_at_exit(void) {
    if (arc_dbg_hook.frame && !arc_dbg_stack_returns_to(arc_dbg_hook.returns_to))
        refuse_left_hook();
}

ARC_NOINLINE void arc_dbg_run_hook(arc_hook hook, const arc_type *level, arc_header *object,
                                   struct arc_dbg_audit *audit) {
    arc_dbg_open_hook outer = arc_dbg_hook;
    arc_dbg_entry entry = arc_dbg_entered;
    arc_dbg_hook = (arc_dbg_open_hook){
        __builtin_frame_address(0), __builtin_return_address(0), object, level, hook, audit};
    arc_dbg_entered = (arc_dbg_entry){0};
    if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else if (hook == ARC_HOOK_CLEAR)
        level->clear(object);
    else
        level->reclaim(object);
    /* An inner hook was left by a jump into this one. */
    if (arc_dbg_hook.frame != __builtin_frame_address(0))
        refuse_left_hook();
    arc_dbg_entered = entry;
    arc_dbg_hook = outer;
}
