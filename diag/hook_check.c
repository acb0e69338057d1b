#include "diag/hook_check.h"

#include "arc/fault.h"
#include "arc/type.h"
#include "diag/map.h"
#include "diag/probe.h"
#include "diag/state.h"

ARC_THREAD_LOCAL diag_open_hook diag_hook;

static _Noreturn void refuse_left_hook(void) {
    static const char *const names[] = {"finalize", "clear", "reclaim"};
    diag_open_hook left = diag_hook;
    diag_hook = (diag_open_hook){0};
#define LEFT "the %s hook of %s did not return: a longjmp, an exception or a thread exit left it"
    if (left.hook == ARC_HOOK_RECLAIM)
        arc_raise(ARC_FAULT_BAD_HOOK, left.level, LEFT, names[left.hook],
                  arc_type_name(left.level));
    arc_raise_about(ARC_FAULT_BAD_HOOK, left.object, LEFT, names[left.hook],
                    arc_type_name(left.level));
}

/* The runtime is entered from above an open hook's frame. On another stack, that is a coroutine. */
static ARC_NOINLINE void check_for_jump(const void *frame) {
    diag_bounds stack = diag_stack_bounds();
    if (stack.low <= (uintptr_t)diag_hook.frame && (uintptr_t)frame < stack.high)
        refuse_left_hook();
}

bool arc_debug_enter(const void *return_address, const void *frame) {
    if (diag_entered.caller && (uintptr_t)frame <= (uintptr_t)diag_entered.frame)
        return false;
    diag_entered = (diag_entry){.caller = return_address, .frame = frame};
    if (ARC_UNLIKELY(diag_hook.frame && (uintptr_t)frame > (uintptr_t)diag_hook.frame))
        check_for_jump(frame);
    return true;
}

void arc_debug_leave(const bool *outermost) {
    if (*outermost)
        diag_entered.caller = NULL;
}

void arc_debug_thread_ends(void) {
    if (diag_hook.frame)
        refuse_left_hook();
    diag_mark_thread_ended();
}

void diag_hook_check_at_exit(void) {
    if (diag_hook.frame && !diag_stack_returns_to(diag_hook.returns_to))
        refuse_left_hook();
}

/* For each child, the edges that traverse reported, less the releases that clear has made. */
typedef struct owed {
    int64_t releases;
    uint64_t serial;
    const char *type;
} owed;

typedef struct diag_clearing {
    arc_visitor visitor;
    diag_arena arena;
    diag_map children; /* by serial */
    const arc_header *object;
    const arc_type *level;
    uint64_t last_serial; /* objects made later are the hook's own temporaries */
    bool incomplete;      /* for want of memory: nothing is concluded */
} diag_clearing;

static void owe(diag_clearing *self, const arc_header *child, const diag_record *record,
                int change) {
    if (record->serial == 0 || record->serial > self->last_serial)
        return;
    owed *debt = diag_map_get(&self->children, record->serial);
    if (!debt) {
        debt = diag_arena_new(&self->arena, 1, sizeof *debt);
        if (!debt || !diag_map_put(&self->arena, &self->children, record->serial, debt)) {
            self->incomplete = true;
            return;
        }
        diag_lock();
        *debt = (owed){0, record->serial, diag_record_type(record)->name};
        diag_unlock();
    }
    debt->releases += arc_number(child) < ARC_IMPL_BAND ? change : 0;
}

/* Beyond the hook's own retains, releases and stores, the runtime may be emptying some other
 * object for it, in a teardown or a drain: that can settle a reported edge, but is no lie. */
void diag_hook_note_count(const arc_header *object, const diag_record *record, int change,
                          arc_holder holder) {
    diag_clearing *self = diag_hook.clearing;
    bool own = holder == ARC_BY_CALLER || diag_entered.stores;
    if (!diag_entered.cascades && (own || diag_map_get(&self->children, record->serial)))
        owe(self, object, record, change);
}

/* A hook may move its edges into a temporary, and release that. */
void diag_hook_note_death(const diag_record *record) {
    diag_entered.cascades |= record->serial <= diag_hook.clearing->last_serial;
}

static _Noreturn void refuse_hooks(const diag_clearing *self, const char *problem,
                                   const char *what) {
    arc_raise_about(ARC_FAULT_BAD_HOOK, self->object,
                    "the traverse and clear hooks of %s disagree: %s %s",
                    arc_type_name(self->level), problem, what ? what : "(unnamed)");
}

static void expect_release(arc_visitor *visitor, arc_header *child, const char *name) {
    diag_clearing *self = (diag_clearing *)visitor;
    const diag_record *record = diag_find(child);
    if (record) {
        owe(self, child, record, +1);
        return;
    }
    diag_probe probe = {0};
    bool is_static = diag_probe_is_static(&probe, child);
    diag_probe_close(&probe);
    if (!is_static)
        refuse_hooks(self, "traverse reports something that is not a live object as the edge",
                     name);
}

static void refuse_remaining(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((diag_clearing *)visitor, "after clear, traverse still reports the edge", name);
}

static void refuse_uncleared(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((diag_clearing *)visitor, "there is no clear to release the edge", name);
}

static void traverse(diag_clearing *self,
                     void (*strong)(arc_visitor *, arc_header *, const char *)) {
    self->visitor.strong = strong;
    if (self->level->traverse)
        self->level->traverse(self->object, &self->visitor);
}

/* Before finalize, which may free what such a traverse reads. */
void diag_hook_check_uncleared(const arc_header *object) {
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse && !level->clear)
            traverse(&(diag_clearing){.object = object, .level = level}, refuse_uncleared);
}

static ARC_NOINLINE void run(arc_hook hook, const arc_type *level, arc_header *object,
                             diag_clearing *clearing) {
    diag_open_hook outer = diag_hook;
    diag_entry entry = diag_entered;
    diag_hook = (diag_open_hook){
        __builtin_frame_address(0), __builtin_return_address(0), object, level, hook, clearing};
    diag_entered = (diag_entry){0};
    (hook == ARC_HOOK_FINALIZE ? level->finalize
     : hook == ARC_HOOK_CLEAR  ? level->clear
                               : level->reclaim)(object);
    /* A jump from an inner hook into this one. */
    if (diag_hook.frame != __builtin_frame_address(0))
        refuse_left_hook();
    diag_entered = entry;
    diag_hook = outer;
}

static ARC_NOINLINE void run_clear(const arc_type *level, arc_header *object) {
    diag_clearing self = {
        .object = object, .level = level, .last_serial = arc_diag_checkpoint() - 1};
    traverse(&self, expect_release);
    run(ARC_HOOK_CLEAR, level, object, &self);
    for (size_t i = 0; !self.incomplete && i < self.children.capacity; i++) {
        const owed *debt = self.children.pairs[i].value;
        if (debt && debt->releases)
            refuse_hooks(&self,
                         debt->releases > 0
                             ? "clear did not release a reported edge to a"
                             : "traverse did not report an edge that clear released, to a",
                         debt->type);
    }
    traverse(&self, refuse_remaining);
    diag_arena_free_all(&self.arena);
}

void arc_debug_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    if (hook == ARC_HOOK_CLEAR)
        run_clear(level, object);
    else
        run(hook, level, object, NULL);
}
