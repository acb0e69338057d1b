/* A hook may yield to other fibers that share its context, and Debug is not told. So each call into
 * the runtime checks that it comes from inside the context's open hook. One that does not is an
 * *interruption*: the context then forgets all of its open hooks, and their audits conclude
 * nothing.
 *
 * A call from outside may also follow a longjmp or an exception. The two are told apart on the
 * thread's own stack only: a hook whose frame lies below the frames in use there is gone.
 *
 * Nothing here reads the frame of an open hook, whose stack may have been freed or moved away. */
#include "diag/checks/hooks.h"

#include "arc/base/fault.h"
#include "diag/track/state.h"

/* No other stack can begin so closely below a frame that the runtime was called on. */
enum {
    NEAR_BYTES = 2048
};

static _Noreturn void refuse_left_hook(arc_dbg_context *context, arc_dbg_open_hook left) {
    static const char *const names[] = {"finalize", "clear", "reclaim", "free_buffer", "callback"};
    context->hook = context->suspended = (arc_dbg_open_hook){0};
#define LEFT "the %s hook of %s did not return: a longjmp, an exception or a thread exit left it"
    if (left.hook == ARC_HOOK_RECLAIM || left.hook == ARC_HOOK_ATTACHMENT)
        arc_raise(ARC_FAULT_BAD_HOOK, left.level, LEFT, names[left.hook],
                  left.level ? arc_type_name(left.level) : "a death notice");
    arc_raise_about(ARC_FAULT_BAD_HOOK, left.object, LEFT, names[left.hook],
                    arc_type_name(left.level));
}

static uint32_t interruptions_of(const arc_dbg_context *context) {
    return __atomic_load_n(&context->interruptions, __ATOMIC_RELAXED);
}

/* Atomic, since the hook may return on another thread. */
static const void *suspended_frame(const arc_dbg_context *context) {
    return __atomic_load_n(&context->suspended.frame, __ATOMIC_RELAXED);
}

static bool on_own_stack(const void *frame) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    return self && arc_on_own_stack(&self->unwinder, frame);
}

static arc_ancestry look_for(const void *ancestor, const void *frame) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    return self ? arc_find_frame(&self->unwinder, frame, ancestor) : ARC_ANCESTRY_UNKNOWN;
}

/* Keeps the open hook if a later jump check could use it, unless it has returned elsewhere. */
static void interrupt(arc_dbg_context *context) {
    const arc_dbg_open_hook *hook = &context->hook;
    if (!hook->frame)
        return;
    if (hook->interruptions == interruptions_of(context) && on_own_stack(hook->frame) &&
        (uintptr_t)hook->frame > (uintptr_t)suspended_frame(context))
        context->suspended = *hook;
    context->hook = (arc_dbg_open_hook){0};
    __atomic_fetch_add(&context->interruptions, 1, __ATOMIC_RELAXED);
}

ARC_INLINE bool is_near(const arc_dbg_context *context, const void *frame) {
    const arc_dbg_open_hook *hook = &context->hook;
    return hook->interruptions == interruptions_of(context) &&
           (uintptr_t)frame < (uintptr_t)hook->frame &&
           (uintptr_t)frame + NEAR_BYTES > hook->deepest;
}

static void locate_call(arc_dbg_context *context, const void *frame) {
    arc_dbg_open_hook *hook = &context->hook;
    if (hook->frame && !is_near(context, frame)) {
        if (hook->interruptions == interruptions_of(context) &&
            (uintptr_t)frame < (uintptr_t)hook->frame &&
            look_for(hook->frame, frame) == ARC_ANCESTOR_FOUND)
            hook->deepest = (uintptr_t)frame;
        else
            interrupt(context);
    }
    /* A fiber's stack may be an array on the thread's, so the addresses alone prove nothing. */
    const void *suspended = suspended_frame(context);
    if (suspended && (uintptr_t)frame >= (uintptr_t)suspended && on_own_stack(frame) &&
        on_own_stack(suspended) && look_for(suspended, frame) == ARC_ANCESTOR_ABSENT)
        refuse_left_hook(context, context->suspended);
}

/* Copies into the entry what each count would otherwise have to look up. */
ARC_INLINE void describe_entry(const arc_dbg_context *context) {
    arc_dbg_entered.number = arc_dbg_user_in(context);
    arc_dbg_entered.plain = context && !context->hook.frame && !arc_dbg_settings.stats;
}

static ARC_NOINLINE bool enter_near_hook(arc_dbg_context *context, const void *frame) {
    locate_call(context, frame);
    describe_entry(context);
    return true;
}

bool arc_debug_enter(const void *frame) {
    if ((uintptr_t)frame <= (uintptr_t)arc_dbg_entered.frame)
        return false;
    arc_dbg_entered = (arc_dbg_entry){.frame = frame};
#if ARC_OS_SITES_ARE_TOLD
    arc_dbg_entered.told = arc_take_told_site();
#endif
    arc_dbg_context *context = arc_here()->debug;
    if (context &&
        ARC_UNLIKELY(suspended_frame(context) || (context->hook.frame && !is_near(context, frame))))
        return enter_near_hook(context, frame);
    describe_entry(context);
    return true;
}

void arc_debug_leave(const bool *outermost) {
    if (*outermost)
        arc_dbg_entered = (arc_dbg_entry){0};
}

void arc_dbg_hook_check_at_thread_end(void) {
    arc_dbg_context *context = arc_this_thread()->own.debug;
    interrupt(context);
    if (suspended_frame(context))
        refuse_left_hook(context, context->suspended);
}

void arc_dbg_hook_check_at_exit(void) {
    arc_dbg_context *context = arc_here()->debug;
    if (!context)
        return;
    interrupt(context);
    const void *suspended = suspended_frame(context);
    if (suspended && look_for(suspended, __builtin_frame_address(0)) == ARC_ANCESTOR_ABSENT)
        refuse_left_hook(context, context->suspended);
}

/* What the caller of a hook keeps on its stack. */
typedef struct call {
    arc_dbg_context *context;
    arc_dbg_open_hook outer;
    arc_dbg_entry entry;
    uint32_t interruptions;
} call;

/* A function of its own, so that it looks up thread-local storage afresh: the hook may have come
 * back on another thread. Returns whether the hook ran without interruption. */
static ARC_NOINLINE bool finish(const call *self, const void *frame) {
    arc_dbg_context *began_in = self->context;
    arc_dbg_context *context = arc_here()->debug;
    arc_dbg_entered = self->entry;
    if (ARC_LIKELY(context && context == began_in &&
                   interruptions_of(context) == self->interruptions)) {
        /* An inner hook was left by a jump into this one. */
        if (ARC_UNLIKELY(context->hook.frame != frame))
            refuse_left_hook(context, context->hook);
        context->hook = self->outer;
        return true;
    }
    if (began_in && began_in != context)
        __atomic_fetch_add(&began_in->interruptions, 1, __ATOMIC_RELAXED);
    if (context)
        interrupt(context);
    if (arc_dbg_entered.frame)
        describe_entry(context);
    if (began_in)
        __atomic_compare_exchange_n(&began_in->suspended.frame, &frame, NULL, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return false;
}

ARC_NOINLINE bool arc_dbg_run_hook(arc_hook hook, const arc_type *level, arc_header *object,
                                   void *argument, struct arc_dbg_audit *audit) {
    const void *frame = __builtin_frame_address(0);
    call self;
    self.context = arc_dbg_context_here();
    self.entry = arc_dbg_entered;
    if (ARC_LIKELY(self.context)) {
        self.outer = self.context->hook;
        self.interruptions = interruptions_of(self.context);
        self.context->hook = (arc_dbg_open_hook){frame, (uintptr_t)frame,  object, level, audit,
                                                 hook,  self.interruptions};
    }
    arc_dbg_entered = (arc_dbg_entry){0};
    arc_invoke(hook, level, object, argument);
    return finish(&self, frame);
}
