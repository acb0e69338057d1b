#include "diag/checks/audit.h"

#include "arc/base/fault.h"
#include "diag/checks/debts.h"
#include "diag/checks/hooks.h"
#include "diag/track/probe.h"
#include "weak/attached/map.h"

#include <arcrt/inline/cxx.h>

typedef struct arc_dbg_audit {
    arc_visitor visitor;
    const arc_header *object;
    uint64_t serial;       /* the object's, or 0 for a static one */
    const arc_type *level; /* whose hook is running */
    uint8_t account;       /* of that level */
    uint8_t accounts;      /* one for each level with a clear hook */
    bool incomplete;       /* not every change was followed, so nothing is concluded */

    /* Objects that the thread has made since the audit began are the hooks' own temporaries. */
    const arc_dbg_thread *thread;
    uint64_t next_serial, last_in_block, last_serial;

    /* Set by finalizers. */
    bool finalizer_counted; /* a finalizer has retained or released something */
    const void **words; /* the object's words, with NULL for each that a finalizer has changed */
    size_t word_count;

    arc_dbg_debts debts;
} arc_dbg_audit;

/* ---- Audits between hooks ----
 *
 * They wait with the context. A death that moves to another context loses its audit, which is freed
 * when the address is used again or the first context ends. The functions are not inlined, so that
 * each looks the context up afresh after a hook. */

static void destroy(arc_dbg_audit *self) {
    if (self) {
        arc_dbg_debts_end(&self->debts);
        free(self->words);
        free(self);
    }
}

static ARC_NOINLINE void discard(arc_dbg_audit *self) {
    arc_dbg_context *context = arc_here()->debug;
    if (self && context && !context->audits.spare && !self->words && !self->debts.index)
        context->audits.spare = self;
    else
        destroy(self);
}

void arc_dbg_audits_discard(arc_dbg_audits *audits) {
    for (size_t i = 0; i < audits->earlier.capacity; i++)
        destroy(audits->earlier.pairs[i].value);
    destroy(audits->latest);
    destroy(audits->spare);
    arc_dbg_arena_free_all(&audits->arena);
    *audits = (arc_dbg_audits){0};
}

/* While a hook has the audit, a nested teardown of the same object cannot find it. */
static ARC_NOINLINE arc_dbg_audit *resume(const arc_header *object, const arc_dbg_record *record) {
    arc_dbg_context *context = arc_here()->debug;
    if (!context)
        return NULL;
    arc_dbg_audits *audits = &context->audits;
    arc_dbg_audit *self = audits->latest && audits->latest->object == object
                              ? arc_impl_take(&audits->latest)
                              : arc_dbg_map_remove(&audits->earlier, arc_dbg_hide(object));
    if (!self || self->serial == (record ? record->serial : 0))
        return self;
    destroy(self);
    return NULL;
}

static ARC_NOINLINE void suspend(arc_dbg_audit *self) {
    arc_dbg_context *context = arc_dbg_context_here();
    if (!context) {
        destroy(self);
        return;
    }
    arc_dbg_audits *audits = &context->audits;
    arc_dbg_audit *earlier = audits->latest;
    audits->latest = self;
    if (!earlier)
        return;
    uint64_t key = arc_dbg_hide(earlier->object);
    destroy(arc_dbg_map_remove(&audits->earlier, key));
    if (!arc_dbg_map_put(&audits->arena, &audits->earlier, key, earlier))
        destroy(earlier);
}

/* ---- Following the counts ---- */

static bool is_temporary(const arc_dbg_audit *self, const arc_dbg_record *record) {
    return record->serial > self->last_serial ||
           (record->serial >= self->next_serial && record->serial <= self->last_in_block);
}

static void owe(arc_dbg_audit *self, const arc_header *child, const arc_dbg_record *record,
                int change) {
    if (record->serial == 0 || is_temporary(self, record))
        return;
    arc_dbg_debt *owed = arc_dbg_debt_find(&self->debts, record->serial, self->account);
    if (!owed) {
        owed = arc_dbg_debt_add(&self->debts, record->serial, self->account);
        if (!owed) {
            self->incomplete = true;
            return;
        }
        owed->child = child;
        owed->site = record->site;
        owed->version = __atomic_load_n(&record->version, __ATOMIC_RELAXED);
    }
    owed->releases += arc_number(child) < ARC_IMPL_BAND ? change : 0;
}

/* Only the hook's own retains, releases and stores count. Ignore those that the runtime makes while
 * it empties some other object for the hook: in a death, a drain, or a teardown, which starts by
 * holding that object. */
void arc_dbg_audit_note_count(const arc_dbg_open_hook *hook, const arc_header *object,
                              const arc_dbg_record *record, int change, arc_holder holder) {
    arc_dbg_audit *self = hook->audit;
    if (hook->hook == ARC_HOOK_FINALIZE) {
        self->finalizer_counted = true;
        return;
    }
    bool own = holder == ARC_BY_CALLER || arc_dbg_entered.stores;
    arc_dbg_entered.cascades |= !own && change > 0;
    if (!arc_dbg_entered.cascades &&
        (own || arc_dbg_debt_find(&self->debts, record->serial, self->account)))
        owe(self, object, record, change);
}

/* A clear hook may move its edges into a temporary and release that, which cannot be followed. */
void arc_dbg_audit_note_death(const arc_dbg_open_hook *hook, const arc_dbg_record *record) {
    arc_dbg_entered.cascades = true;
    hook->audit->incomplete |= hook->hook == ARC_HOOK_CLEAR && is_temporary(hook->audit, record);
}

/* ---- Traversing ---- */

static _Noreturn void refuse_hooks(const arc_dbg_audit *self, const char *problem,
                                   const char *what) {
    arc_raise_about(ARC_FAULT_BAD_HOOK, self->object,
                    "the traverse and clear hooks of %s disagree: %s %s",
                    arc_type_name(self->level), problem, what ? what : "(unnamed)");
}

static void expect_release(arc_visitor *visitor, arc_header *child, const char *name) {
    arc_dbg_audit *self = (arc_dbg_audit *)visitor;
    const arc_dbg_record *record = arc_dbg_find(child);
    if (record) {
        owe(self, child, record, +1);
        return;
    }
    if (!arc_dbg_points_to_static(child))
        refuse_hooks(self, "traverse reports something that is not a live object as the edge",
                     name);
}

static void refuse_remaining(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((arc_dbg_audit *)visitor, "after clear, traverse still reports the edge", name);
}

static void refuse_uncleared(arc_visitor *visitor, arc_header *child, const char *name) {
    (void)child;
    refuse_hooks((arc_dbg_audit *)visitor, "there is no clear to release the edge", name);
}

static void traverse(arc_dbg_audit *self, const arc_type *level,
                     void (*strong)(arc_visitor *, arc_header *, const char *)) {
    self->visitor = (arc_visitor){.strong = strong};
    self->level = level;
    if (level->traverse)
        level->traverse(self->object, &self->visitor);
}

static const arc_type *first_clearing_level(const arc_type *level) {
    while (level && !level->clear)
        level = level->base;
    return level;
}

/* Traverses every level that has a clear hook, of which there must be one. NULL for want of memory,
 * for a weak map, whose edges go whenever a key dies, and for a C++ class, whose hooks are
 * generated and whose destructor may have to stop a thread before its containers can be read. */
static arc_dbg_audit *open_audit(const arc_header *object, const arc_dbg_record *record) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an object has a type */
    if (object->type == &arc_weak_map_type || object->type->flags & ARC_IMPL_TYPE_CLASS)
        return NULL;
    const arc_dbg_thread *thread = arc_dbg_thread_here();
    arc_dbg_context *context = thread ? arc_dbg_context_here() : NULL;
    arc_dbg_audit *self = context ? arc_impl_take(&context->audits.spare) : NULL;
    if (!context || (!self && !(self = malloc(sizeof *self))))
        return NULL;
    memset(self, 0, offsetof(arc_dbg_audit, debts));
    arc_dbg_debts_begin(&self->debts);
    self->object = object;
    self->serial = record ? record->serial : 0;
    self->thread = thread;
    self->next_serial = thread->serials.next;
    self->last_in_block = thread->serials.last;
    self->last_serial = arc_dbg_last_serial();
    for (const arc_type *level = object->type; level; level = level->base) {
        if (level->clear) {
            self->account = self->accounts++;
            traverse(self, level, expect_release);
        }
    }
    return self;
}

static ARC_NOINLINE void require_no_edges(const arc_header *object, const arc_type *level) {
    traverse(&(arc_dbg_audit){.object = object}, level, refuse_uncleared);
}

void arc_dbg_audit_dying(const arc_header *object, const arc_dbg_record *record) {
    if (arc_dbg_has(record, ARC_DBG_TORN_DOWN))
        return;
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse && !level->clear)
            require_no_edges(object, level);
    arc_dbg_audit *self = first_clearing_level(object->type) ? open_audit(object, record) : NULL;
    if (self)
        suspend(self);
}

/* ---- Running the hooks ---- */

/* Another thread's temporaries have other serial numbers. */
static ARC_NOINLINE void note_return(arc_dbg_audit *self, bool followed) {
    self->incomplete |= !followed || self->thread != arc_dbg_self;
}

static void excuse(arc_dbg_audit *self, const arc_dbg_record *child) {
    for (uint8_t account = 0; child && account < self->accounts; account++) {
        arc_dbg_debt *owed = arc_dbg_debt_find(&self->debts, child->serial, account);
        if (owed)
            owed->excused = true;
    }
}

/* Two 32-bit integers of which the lower is zero make an aligned word too, so those are left out.
 */
static bool looks_like_a_pointer(const void *word) {
    return (uintptr_t)word % sizeof(void *) == 0 && (uintptr_t)word > UINT16_MAX &&
           (uint32_t)(uintptr_t)word != 0;
}

/* A finalizer that empties a pointer takes away at most that edge, or what lies behind the pointer.
 * Any other change, such as to a length, may have added or dropped any edge. */
static void compare_words(arc_dbg_audit *self) {
    const arc_impl_slot *now = (const arc_impl_slot *)self->object;
    arc_dbg_peek_begin();
    for (size_t i = sizeof(arc_header) / sizeof(void *); i < self->word_count; i++) {
        if (now[i] == self->words[i])
            continue;
        self->incomplete |= now[i] || !looks_like_a_pointer(self->words[i]);
        excuse(self, arc_dbg_find(self->words[i]));
        self->words[i] = NULL;
    }
    arc_dbg_peek_end();
}

static void run_finalize(const arc_type *level, arc_header *object) {
    arc_dbg_audit *self =
        first_clearing_level(object->type) ? resume(object, arc_dbg_find(object)) : NULL;
    if (self && !self->words) {
        size_t count = arc_dbg_size(arc_dbg_find(object)) / sizeof(void *);
        self->words = calloc(count, sizeof(void *));
        self->incomplete |= !self->words;
        self->word_count = self->words ? count : 0;
        for (size_t i = sizeof(arc_header) / sizeof(void *); i < self->word_count; i++)
            self->words[i] = ((const arc_impl_slot *)object)[i];
    }
    bool followed = arc_dbg_run_hook(ARC_HOOK_FINALIZE, level, object, NULL, self);
    if (self) {
        note_return(self, followed);
        compare_words(self);
        suspend(self);
    }
}

/* Once an object is finalized, its traverse may no longer be valid. Other hooks' changes are then
 * taken for its own finalizer's. */
void arc_debug_disturbed(arc_header *object) {
    const arc_dbg_record *record = arc_dbg_find(object);
    arc_dbg_audit *self = first_clearing_level(object->type) ? resume(object, record) : NULL;
    if (self && self->words) {
        self->finalizer_counted = true;
        compare_words(self);
        suspend(self);
    } else if (self) {
        bool may_traverse = !self->incomplete;
        discard(self);
        if (may_traverse)
            arc_dbg_audit_dying(object, record);
    }
}

/* Whatever has retained, released or stored a child since traverse may have changed its edge. */
static void excuse_changed_children(arc_dbg_audit *self) {
    arc_dbg_peek_begin();
    for (size_t i = 0; i < self->debts.count; i++) {
        arc_dbg_debt *owed = &self->debts.items[i];
        if (owed->account != self->account)
            continue;
        const arc_dbg_record *record = arc_dbg_find(owed->child);
        owed->excused |= !record || record->serial != owed->serial ||
                         __atomic_load_n(&record->version, __ATOMIC_RELAXED) != owed->version;
    }
    arc_dbg_peek_end();
}

/* A finalizer can move an edge out of memory that the object points to, and leave no trace. */
static bool finalizer_may_explain(const arc_dbg_audit *self, const arc_dbg_debt *owed) {
    if (!self->words || (owed->releases < 0 && !self->finalizer_counted))
        return false;
    for (size_t i = 0; i < self->word_count; i++)
        if (self->words[i] == owed->child)
            return false;
    return true;
}

static void settle(const arc_dbg_audit *self) {
    for (size_t i = 0; !self->incomplete && i < self->debts.count; i++) {
        const arc_dbg_debt *owed = &self->debts.items[i];
        if (owed->releases && owed->account == self->account && !owed->excused &&
            !finalizer_may_explain(self, owed))
            refuse_hooks(self,
                         owed->releases > 0
                             ? "clear did not release a reported edge to a"
                             : "traverse did not report an edge that clear released, to a",
                         arc_dbg_site_at(owed->site)->type->name);
    }
}

/* Whether some level other than `clearing` has a hook that reads the object. */
static bool others_read(const arc_type *type, const arc_type *clearing) {
    for (const arc_type *level = type; level; level = level->base)
        if (level != clearing && (level->traverse || level->describe))
            return true;
    return false;
}

/* After its own clear, traverse is valid unless a finalizer, another level's clear or the release
 * of a dying object's fields has taken away something that it may read. */
static bool may_traverse_again(const arc_dbg_audit *self, bool dying) {
    bool has_fields = arc_field_at(self->object->type, 0) != NULL;
    return self->accounts == 1 && !self->incomplete && !self->words && !(dying && has_fields);
}

static ARC_NOINLINE void run_clear(const arc_type *level, arc_header *object) {
    arc_dbg_record *record = arc_dbg_find(object);
    bool dying = arc_info_is_dying(arc_info(object));
    bool starts_teardown = !dying && level == first_clearing_level(object->type);
    arc_dbg_audit *self = NULL;
    if (!starts_teardown)
        self = resume(object, record);
    else if (!record || !arc_dbg_has(record, ARC_DBG_TORN_DOWN))
        self = open_audit(object, record);
    if (record && others_read(object->type, level))
        arc_dbg_set_flag(record, ARC_DBG_TORN_DOWN, true);
    if (!self) {
        arc_dbg_run_hook(ARC_HOOK_CLEAR, level, object, NULL, NULL);
        return;
    }
    self->level = level;
    self->account = 0;
    for (const arc_type *derived = object->type; derived && derived != level;
         derived = derived->base)
        self->account += derived->clear != NULL;
    self->debts.expected = 0;
    if (!starts_teardown)
        excuse_changed_children(self);
    note_return(self, arc_dbg_run_hook(ARC_HOOK_CLEAR, level, object, NULL, self));
    settle(self);
    if (may_traverse_again(self, dying))
        traverse(self, level, refuse_remaining);
    if (first_clearing_level(level->base))
        suspend(self);
    else
        discard(self);
}

void arc_debug_call_hook(arc_hook hook, const arc_type *level, arc_header *object, void *argument) {
    if (hook == ARC_HOOK_CLEAR)
        run_clear(level, object);
    else if (hook == ARC_HOOK_FINALIZE)
        run_finalize(level, object);
    else
        arc_dbg_run_hook(hook, level, object, argument, NULL);
}
