#include "diag/checks/misuse.h"

#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "arc/type/cursor.h"
#include "diag/support/map.h"
#include "diag/track/history.h"
#include "diag/track/probe.h"
#include "diag/track/quarantine.h"
#include "diag/track/state.h"
#include "diag/track/symbols.h"
#include "diag/track/threads.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORT_HISTORY = 24 /* entries; a longer one has no room for callers */
};

static void append_shown(const arc_dbg_shown_stack *stacks, size_t count, char *text, size_t size) {
    int cancellation = arc_os_forbid_cancellation();
    arc_tools_hide_begin();
    arc_dbg_append_stacks(stacks, count, text, size);
    arc_tools_hide_end();
    arc_os_restore_cancellation(cancellation);
}

static void append_life(uint32_t site, uint32_t death_site, char *text, size_t size) {
    const arc_dbg_shown_stack stacks[] = {
        {"in", arc_dbg_current_site(arc_dbg_settings.stack_depth), ARC_DBG_FRAMES_SHOWN},
        {"made in", site, ARC_DBG_FRAMES_SHOWN},
        {"died in", death_site, ARC_DBG_FRAMES_SHOWN}};
    append_shown(stacks, sizeof stacks / sizeof *stacks, text, size);
}

static ARC_NOINLINE void append_history(const arc_header *dead, uint32_t site, char *text,
                                        size_t size) {
    arc_dbg_history_entry entries[ARC_DBG_HISTORY_SITES + 1];
    size_t count = arc_dbg_history_of_dead(dead, site, entries);
    struct {
        arc_dbg_shown_stack stacks[ARC_DBG_HISTORY_SITES + 1];
        char verbs[ARC_DBG_HISTORY_SITES + 1][56];
    } *shown = count ? malloc(sizeof *shown) : NULL;
    if (!shown)
        return;
    for (size_t i = 0; i < count; i++) {
        (void)snprintf(shown->verbs[i], sizeof shown->verbs[i], "%+9lld %s in",
                       (long long)entries[i].times, arc_dbg_change_name(entries[i].what));
        shown->stacks[i] =
            (arc_dbg_shown_stack){shown->verbs[i], entries[i].site, count <= SHORT_HISTORY ? 2 : 1};
    }
    size_t used = strlen(text);
    (void)snprintf(text + used, size - used, "\n    its history:");
    append_shown(shown->stacks, count, text, size);
    free(shown);
}

void arc_debug_explain(const arc_header *object, char *text, size_t size) {
    if (object) {
        arc_dbg_peek_begin();
        const arc_dbg_record *record = arc_dbg_find(object);
        arc_dbg_record copy = record ? *record : (arc_dbg_record){0};
        arc_dbg_peek_end();
        append_life(copy.site, copy.death_site, text, size);
    }
    /* The handler may jump out of the runtime. */
    arc_dbg_entered = (arc_dbg_entry){0};
}

typedef struct obituary {
    const char *name;     /* of the dead object's type, or NULL if there is no grave */
    const arc_type *type; /* NULL too if the descriptor is gone */
    uint32_t site;
    char life[3840]; /* the current stack, those of the birth and the death, and the history */
} obituary;

static void read_grave(uint64_t key, obituary *found) {
    *found = (obituary){0};
    arc_dbg_grave dead = arc_dbg_find_grave(key);
    found->site = dead.site;
    append_life(dead.site, dead.death_site, found->life, sizeof found->life);
    const arc_dbg_type *type = arc_dbg_site_at(dead.site)->type;
    if (type) {
        found->name = type->name;
        found->type = arc_dbg_descriptor_remains(&(arc_os_probe){0}, type) ? type->original : NULL;
    }
}

static ARC_NOINLINE _Noreturn void refuse_stranger(const arc_header *object, const char *action) {
    obituary dead;
    read_grave(arc_dbg_hide(object), &dead);
    append_history(object, dead.site, dead.life, sizeof dead.life);
    if (dead.name)
        arc_raise(ARC_FAULT_USE_AFTER_DEATH, dead.type,
                  "%s of a dead %s: too many releases, or a missing retain%s", action, dead.name,
                  dead.life);
    arc_raise(ARC_FAULT_NOT_AN_OBJECT, NULL, "%s of %p, which is not an object, or died long ago%s",
              action, (const void *)object, dead.life);
}

void arc_debug_dead_unowned(uint64_t observer, const char *file, int line) {
    obituary dead;
    read_grave(observer, &dead);
    if (dead.name)
        arc_raise(
            ARC_FAULT_DEAD_UNOWNED, dead.type,
            "read of an unowned reference whose target is dead%s%s%s%.0d; the target was a %s%s",
            file ? ", at " : "", file ? file : "", file ? ":" : "", file ? line : 0, dead.name,
            dead.life);
}

typedef struct search {
    const arc_header *wanted;
    const char *type;
    arc_path field;
} search;

static void find_shared_holder(arc_header *object, arc_dbg_record *record, void *context) {
    search *self = context;
    if (arc_dbg_has(record, ARC_DBG_IN_TABLE) || !arc_shared(object))
        return;
    const arc_dbg_type *type = arc_dbg_record_type(record);
    const void *end = arc_member(object, arc_dbg_size(record));
    ARC_EACH_SLOT_BELOW (cursor, object, type->flat.fields, type->flat.field_count, end) {
        if (arc_slot_word(arc_cursor_slot(&cursor)) == self->wanted) {
            self->type = type->name;
            arc_cursor_path(&cursor, &self->field);
        }
    }
}

static void name_context(uint32_t user, char *text, size_t size) {
    uint32_t number = arc_dbg_number_of(user);
    int tid = arc_dbg_thread_tid(number);
    if (tid)
        (void)snprintf(text, size, "thread %u (tid %d)", number, tid);
    else
        (void)snprintf(text, size, "context %u%s", number,
                       user == arc_dbg_my_number() ? "" : ", on another thread");
}

/* 0 for want of memory. */
static uint32_t enrol_user(void) {
    return arc_dbg_thread_here() ? arc_dbg_user_in(arc_dbg_context_here()) : 0;
}

/* Inside a gate, so that no capture is reading the object's buffers on its old thread's behalf. */
static void make_mine(arc_dbg_record *record) {
    uint32_t me = enrol_user();
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    __atomic_store_n(&record->thread, me ? me : ARC_DBG_NOBODY, __ATOMIC_RELAXED);
    arc_dbg_leave_gate(gate);
}

static ARC_NOINLINE _Noreturn void refuse_foreign(const arc_header *object, uint32_t owner,
                                                  const char *action) {
    search holder = {.wanted = object};
    arc_dbg_lock();
    arc_tools_peek_begin();
    arc_dbg_live_each(find_shared_holder, &holder);
    arc_tools_peek_end();
    arc_dbg_unlock();
    char names[2][48];
    char threads[128];
    name_context(arc_dbg_my_number(), names[0], sizeof names[0]);
    name_context(owner, names[1], sizeof names[1]);
    (void)snprintf(threads, sizeof threads, "by %s, but it belongs to %s", names[0], names[1]);
    if (holder.type)
        arc_raise_about(
            ARC_FAULT_PRIVATE_EDGE, object,
            "%s of a private %s %s. It is in %s.%s of a shared object: assign that field "
            "with arc_store",
            action, arc_name_of(object), threads, holder.type, holder.field.text);
    arc_raise_about(ARC_FAULT_WRONG_THREAD, object,
                    "%s of a private %s %s: publish it first, or hand it over with arc_adopt",
                    action, arc_name_of(object), threads);
}

static arc_dbg_record *require_record(const arc_header *object, const char *action) {
    if (ARC_UNLIKELY(!arc_impl_is_object(object)))
        refuse_stranger(object, action);
    arc_dbg_record *record = arc_dbg_find(object);
    if (ARC_LIKELY(record && record->serial))
        return record;
    if (!arc_dbg_points_to_static(object))
        refuse_stranger(object, action);
    return NULL;
}

/* An object of a thread that has ended, or of a context that was freed, may be taken over. */
arc_dbg_record *arc_dbg_require_live_slowly(const arc_header *object, const char *action) {
    arc_dbg_record *record = require_record(object, action);
    if (!record || arc_shared(object))
        return record;
    uint32_t owner = __atomic_load_n(&record->thread, __ATOMIC_RELAXED);
    uint32_t me = enrol_user();
    if (owner == me || !me)
        return record;
    if (!arc_dbg_is_near_user(owner) && !arc_dbg_thread_has_ended(owner)) {
        arc_dbg_notice_fork();
        if (!arc_dbg_thread_has_ended(owner))
            refuse_foreign(object, owner, action);
    }
    make_mine(record);
    return record;
}

void arc_debug_touch(const arc_header *object, const char *action) {
    arc_dbg_require_live(object, action);
}

void arc_debug_touch_as(const arc_header *object, const arc_type *type, const char *call) {
    arc_dbg_require_live(object, call);
    if (ARC_UNLIKELY(object->type != type))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object, "%s was given a %s in place of an %s", call,
                        arc_name_of(object), type->name);
}

void arc_debug_adopt(arc_header *object) {
    arc_dbg_record *record = require_record(object, "arc_adopt");
    if (record)
        make_mine(record);
}

void arc_dbg_require_target(const arc_header *owner, const arc_field *field,
                            const arc_header *value) {
    if (arc_target_of(field) && !arc_is_a(value, field->target))
        arc_raise_about(ARC_FAULT_WRONG_TYPE, owner,
                        "%s.%s is declared to own a %s, but was given a %s", arc_name_of(owner),
                        field->name ? field->name : "(unnamed)", arc_type_name(field->target),
                        arc_name_of(value));
}
