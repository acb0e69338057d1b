#include "diag/checks/audit.h"

#include "arc/base/assert.h"
#include "arc/base/fault.h"
#include "diag/checks/hooks.h"
#include "diag/support/map.h"
#include "diag/track/probe.h"
#include "diag/track/state.h"

/* What one level's clear hook owes to one child. */
typedef struct debt {
    int64_t releases; /* the edges that traverse reported, less the releases that clear has made */
    const arc_header *child;
    const char *type;
    uint16_t version; /* of the child's record, when traverse reported it */
    bool excused;     /* the edge may have changed between traverse and clear */
} debt;

typedef struct account {
    const arc_type *level;
    arc_dbg_map debts; /* by the child's serial number */
} account;

typedef struct arc_dbg_audit {
    arc_visitor visitor;
    arc_dbg_arena arena;
    const arc_header *object;
    ARC_DBG_VECTOR(account) accounts; /* of each level with a clear hook, derived first */
    account *current;
    const arc_type *level; /* whose hook is running */
    uint64_t last_serial;  /* objects made later are the hooks' own temporaries */
    bool incomplete;       /* not every change was followed, so nothing is concluded */

    /* Set by finalizers. */
    const void **words; /* the object's words, with NULL for each that a finalizer has changed */
    size_t word_count;
    bool finalizer_counted; /* a finalizer has retained or released something */
} arc_dbg_audit;

/* Under the mutex: the audits that are between two hooks, by the address of their object. */
static arc_dbg_map waiting;

static void discard(arc_dbg_audit *self) {
    if (self)
        arc_dbg_arena_free_all(&self->arena);
    free(self);
}

/* While a hook has the audit, a nested teardown of the same object cannot find it. */
static arc_dbg_audit *resume(const arc_header *object) {
    arc_dbg_lock();
    arc_dbg_audit *self = arc_dbg_map_remove(&waiting, arc_dbg_hide(object));
    arc_dbg_unlock();
    return self;
}

static void suspend(arc_dbg_audit *self) {
    arc_dbg_lock();
    discard(arc_dbg_map_remove(&waiting, arc_dbg_hide(self->object)));
    if (!arc_dbg_map_put(&arc_dbg_lasting, &waiting, arc_dbg_hide(self->object), self))
        discard(self);
    arc_dbg_unlock();
}

static void owe(arc_dbg_audit *self, const arc_header *child, const arc_dbg_record *record,
                int change) {
    if (record->serial == 0 || record->serial > self->last_serial)
        return;
    debt *owed = arc_dbg_map_get(&self->current->debts, record->serial);
    if (!owed) {
        owed = arc_dbg_arena_new(&self->arena, 1, sizeof *owed);
        if (!owed || !arc_dbg_map_put(&self->arena, &self->current->debts, record->serial, owed)) {
            self->incomplete = true;
            return;
        }
        arc_dbg_lock();
        *owed = (debt){.child = child,
                       .type = arc_dbg_record_type(record)->name,
                       .version = __atomic_load_n(&record->version, __ATOMIC_RELAXED)};
        arc_dbg_unlock();
    }
    owed->releases += arc_number(child) < ARC_IMPL_BAND ? change : 0;
}

/* Only the hook's own retains, releases and stores count. Ignore those that the runtime makes while
 * it empties some other object for the hook: in a death, a drain, or a teardown, which starts by
 * holding that object. */
void arc_dbg_audit_note_count(const arc_header *object, const arc_dbg_record *record, int change,
                              arc_holder holder) {
    arc_dbg_audit *self = arc_dbg_hook.audit;
    if (arc_dbg_hook.hook == ARC_HOOK_FINALIZE) {
        self->finalizer_counted = true;
        return;
    }
    bool own = holder == ARC_BY_CALLER || arc_dbg_entered.stores;
    arc_dbg_entered.cascades |= !own && change > 0;
    if (!arc_dbg_entered.cascades &&
        (own || arc_dbg_map_get(&self->current->debts, record->serial)))
        owe(self, object, record, change);
}

/* A clear hook may move its edges into a temporary and release that, which cannot be followed. */
void arc_dbg_audit_note_death(const arc_dbg_record *record) {
    arc_dbg_audit *self = arc_dbg_hook.audit;
    arc_dbg_entered.cascades = true;
    self->incomplete |= arc_dbg_hook.hook == ARC_HOOK_CLEAR && record->serial > self->last_serial;
}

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
    arc_os_probe probe = {0};
    bool is_static = arc_dbg_probe_is_static(&probe, child);
    arc_os_probe_close(&probe);
    if (!is_static)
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
    self->visitor.strong = strong;
    self->level = level;
    if (level->traverse)
        level->traverse(self->object, &self->visitor);
}

static const arc_type *first_clearing_level(const arc_type *level) {
    while (level && !level->clear)
        level = level->base;
    return level;
}

/* Traverses every level that has a clear hook, of which there must be one. NULL for want of memory.
 */
static arc_dbg_audit *open_audit(const arc_header *object) {
    arc_dbg_audit *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->object = object;
    arc_dbg_lock();
    self->last_serial = arc_dbg_last_serial;
    arc_dbg_unlock();
    const arc_type *level = first_clearing_level(object->type);
    do {
        self->current = ARC_DBG_APPEND(&self->arena, self->accounts);
        if (!self->current) {
            discard(self);
            return NULL;
        }
        self->current->level = level;
        traverse(self, level, expect_release);
    } while ((level = first_clearing_level(level->base)));
    return self;
}

void arc_dbg_audit_dying(const arc_header *object, const arc_dbg_record *record) {
    if (arc_dbg_has(record, ARC_DBG_TORN_DOWN))
        return;
    for (const arc_type *level = object->type; level; level = level->base)
        if (level->traverse && !level->clear)
            traverse(&(arc_dbg_audit){.object = object}, level, refuse_uncleared);
    arc_dbg_audit *self = first_clearing_level(object->type) ? open_audit(object) : NULL;
    if (self)
        suspend(self);
}

static void excuse(arc_dbg_audit *self, const arc_dbg_record *child) {
    for (size_t i = 0; child && i < self->accounts.count; i++) {
        debt *owed = arc_dbg_map_get(&self->accounts.items[i].debts, child->serial);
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
    arc_dbg_lock();
    for (size_t i = sizeof(arc_header) / sizeof(void *); i < self->word_count; i++) {
        if (now[i] == self->words[i])
            continue;
        self->incomplete |= now[i] || !looks_like_a_pointer(self->words[i]);
        excuse(self, arc_dbg_find(self->words[i]));
        self->words[i] = NULL;
    }
    arc_dbg_unlock();
}

static void run_finalize(const arc_type *level, arc_header *object) {
    arc_dbg_audit *self = first_clearing_level(object->type) ? resume(object) : NULL;
    if (self && !self->words) {
        size_t count = arc_dbg_size(arc_dbg_find(object)) / sizeof(void *);
        self->words = arc_dbg_arena_new(&self->arena, count, sizeof(void *));
        self->incomplete |= !self->words;
        self->word_count = self->words ? count : 0;
        for (size_t i = sizeof(arc_header) / sizeof(void *); i < self->word_count; i++)
            self->words[i] = ((const arc_impl_slot *)object)[i];
    }
    arc_dbg_run_hook(ARC_HOOK_FINALIZE, level, object, self);
    if (self) {
        compare_words(self);
        suspend(self);
    }
}

/* Whatever has retained, released or stored a child since traverse may have changed its edge. */
static void excuse_changed_children(const account *owing) {
    arc_dbg_lock();
    for (size_t i = 0; i < owing->debts.capacity; i++) {
        debt *owed = owing->debts.pairs[i].value;
        const arc_dbg_record *record = owed ? arc_dbg_find(owed->child) : NULL;
        if (owed)
            owed->excused |= !record || record->serial != owing->debts.pairs[i].key ||
                             __atomic_load_n(&record->version, __ATOMIC_RELAXED) != owed->version;
    }
    arc_dbg_unlock();
}

/* A finalizer can move an edge out of memory that the object points to, and leave no trace. */
static bool finalizer_may_explain(const arc_dbg_audit *self, const debt *owed) {
    if (!self->words || (owed->releases < 0 && !self->finalizer_counted))
        return false;
    for (size_t i = 0; i < self->word_count; i++)
        if (self->words[i] == owed->child)
            return false;
    return true;
}

static void settle(const arc_dbg_audit *self) {
    const arc_dbg_map *debts = &self->current->debts;
    for (size_t i = 0; !self->incomplete && i < debts->capacity; i++) {
        const debt *owed = debts->pairs[i].value;
        if (owed && owed->releases && !owed->excused && !finalizer_may_explain(self, owed))
            refuse_hooks(self,
                         owed->releases > 0
                             ? "clear did not release a reported edge to a"
                             : "traverse did not report an edge that clear released, to a",
                         owed->type);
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
    return self->accounts.count == 1 && !self->incomplete && !self->words && !(dying && has_fields);
}

static ARC_NOINLINE void run_clear(const arc_type *level, arc_header *object) {
    arc_dbg_record *record = arc_dbg_find(object);
    bool dying = arc_info_is_dying(arc_info(object));
    bool starts_teardown = !dying && level == first_clearing_level(object->type);
    arc_dbg_audit *self = NULL;
    if (!starts_teardown)
        self = resume(object);
    else if (!record || !arc_dbg_has(record, ARC_DBG_TORN_DOWN))
        self = open_audit(object);
    if (record && others_read(object->type, level))
        arc_dbg_set_flag(record, ARC_DBG_TORN_DOWN, true);
    if (!self) {
        arc_dbg_run_hook(ARC_HOOK_CLEAR, level, object, NULL);
        return;
    }
    self->level = level;
    for (size_t i = 0; i < self->accounts.count; i++)
        if (self->accounts.items[i].level == level)
            self->current = &self->accounts.items[i];
    ARC_ASSERT(self->current->level == level);
    if (!starts_teardown)
        excuse_changed_children(self->current);
    arc_dbg_run_hook(ARC_HOOK_CLEAR, level, object, self);
    settle(self);
    if (may_traverse_again(self, dying))
        traverse(self, level, refuse_remaining);
    if (first_clearing_level(level->base))
        suspend(self);
    else
        discard(self);
}

void arc_debug_call_hook(arc_hook hook, const arc_type *level, arc_header *object) {
    if (hook == ARC_HOOK_CLEAR)
        run_clear(level, object);
    else if (hook == ARC_HOOK_FINALIZE)
        run_finalize(level, object);
    else
        arc_dbg_run_hook(hook, level, object, NULL);
}
