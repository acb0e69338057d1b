#include "diag/checks/hooks.h"

#include "arc/base/fault.h"
#include "arc/object/edges.h"
#include "diag/support/map.h"
#include "diag/track/probe.h"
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

/* The runtime is entered from above an open hook's frame. On another stack, that is a coroutine. */
static ARC_NOINLINE void check_for_jump(const void *frame) {
    arc_dbg_bounds stack = arc_dbg_stack_bounds();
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

/* For each child, the edges that traverse reported, less the releases that clear has made. */
typedef struct owed {
    int64_t releases;
    uint64_t serial;
    const char *type;
} owed;

typedef struct arc_dbg_clearing {
    arc_visitor visitor;
    arc_dbg_arena arena;
    arc_dbg_map children; /* by serial */
    const arc_header *object;
    const arc_type *level;
    uint64_t last_serial; /* objects made later are the hook's own temporaries */
    bool incomplete;      /* not every release was followed, so nothing is concluded */
} arc_dbg_clearing;

static void owe(arc_dbg_clearing *self, const arc_header *child, const arc_dbg_record *record,
                int change) {
    if (record->serial == 0 || record->serial > self->last_serial)
        return;
    owed *debt = arc_dbg_map_get(&self->children, record->serial);
    if (!debt) {
        debt = arc_dbg_arena_new(&self->arena, 1, sizeof *debt);
        if (!debt || !arc_dbg_map_put(&self->arena, &self->children, record->serial, debt)) {
            self->incomplete = true;
            return;
        }
        arc_dbg_lock();
        *debt = (owed){0, record->serial, arc_dbg_record_type(record)->name};
        arc_dbg_unlock();
    }
    debt->releases += arc_number(child) < ARC_IMPL_BAND ? change : 0;
}

/* Beyond the hook's own retains, releases and stores, the runtime may be emptying some other object
 * for it, in a drain or in a teardown, which starts by holding that object. That is no lie. */
void arc_dbg_hook_note_count(const arc_header *object, const arc_dbg_record *record, int change,
                             arc_holder holder) {
    arc_dbg_clearing *self = arc_dbg_hook.clearing;
    bool own = holder == ARC_BY_CALLER || arc_dbg_entered.stores;
    arc_dbg_entered.cascades |= !own && change > 0;
    if (!arc_dbg_entered.cascades && (own || arc_dbg_map_get(&self->children, record->serial)))
        owe(self, object, record, change);
}

/* A hook may move its edges into a temporary and release that, which cannot be followed. */
void arc_dbg_hook_note_death(const arc_dbg_record *record) {
    arc_dbg_clearing *self = arc_dbg_hook.clearing;
    arc_dbg_entered.cascades = true;
    self->incomplete |= record->serial > self->last_serial;
}

static _Noreturn void refuse_hooks(const arc_dbg_clearing *self, const char *problem,
                                   const char *what) {
    arc_raise_about(ARC_FAULT_BAD_HOOK, self->object,
                    "the traverse and clear hooks of %s disagree: %s %s",
                    arc_type_name(self->level), problem, what ? what : "(unnamed)");
}

static void expect_release(arc_visitor *visitor, arc_header *child, const char *name) {
    arc_dbg_clearing *self = (arc_dbg_clearing *)visitor;
    const arc_dbg_record *record = arc_dbg_find(child);
    if (record) {
        owe(self, child, record, +1);
        return;
    }
    arc_dbg_probe probe = {0};
    bool is_static = arc_dbg_probe_is_static(&probe, child);
    arc_dbg_probe_close(&probe);
    if (!is_static)
        refuse_hooks(self, "traverse reports something that is not a live object as the edge",
                     name);
}

static void refuse_remaining(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((arc_dbg_clearing *)visitor, "after clear, traverse still reports the edge", name);
}

static void refuse_uncleared(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((arc_dbg_clearing *)visitor, "there is no clear to release the edge", name);
}

static void traverse(arc_dbg_clearing *self,
                     void (*strong)(arc_visitor *, arc_header *, const char *)) {
    self->visitor.strong = strong;
    if (self->level->traverse)
        self->level->traverse(self->object, &self->visitor);
}

/* Before finalize, which may free what such a traverse reads. */
void arc_dbg_hook_check_uncleared(const arc_header *object) {
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse && !level->clear)
            traverse(&(arc_dbg_clearing){.object = object, .level = level}, refuse_uncleared);
}

static ARC_NOINLINE void run(arc_hook hook, const arc_type *level, arc_header *object,
                             arc_dbg_clearing *clearing) {
    arc_dbg_open_hook outer = arc_dbg_hook;
    arc_dbg_entry entry = arc_dbg_entered;
    arc_dbg_hook = (arc_dbg_open_hook){
        __builtin_frame_address(0), __builtin_return_address(0), object, level, hook, clearing};
    arc_dbg_entered = (arc_dbg_entry){0};
    if (hook == ARC_HOOK_FINALIZE)
        level->finalize(object);
    else if (hook == ARC_HOOK_CLEAR)
        level->clear(object);
    else
        level->reclaim(object);
    /* A jump from an inner hook into this one. */
    if (arc_dbg_hook.frame != __builtin_frame_address(0))
        refuse_left_hook();
    arc_dbg_entered = entry;
    arc_dbg_hook = outer;
}

static ARC_NOINLINE void run_clear(const arc_type *level, arc_header *object) {
    arc_dbg_clearing self = {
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
    arc_dbg_arena_free_all(&self.arena);
}

void arc_debug_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    if (hook == ARC_HOOK_CLEAR)
        run_clear(level, object);
    else
        run(hook, level, object, NULL);
}
