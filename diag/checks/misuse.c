#include "diag/checks/misuse.h"

#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "diag/support/map.h"
#include "diag/track/probe.h"
#include "diag/track/state.h"
#include "diag/track/symbols.h"
#include "diag/track/threads.h"

#include <string.h>

enum {
    GRAVES = 1 << 16
};

/* What is remembered of a dead object, to explain a later use of it. */
typedef struct grave {
    uint64_t key; /* its hidden address, or the bits of its observers */
    uint32_t site;
    uint32_t death_site;
} grave;

/* The most recent graves, in a ring. */
typedef struct graveyard {
    grave graves[GRAVES];
    size_t buried;
} graveyard;

static graveyard by_address;
static graveyard by_observer;

static void bury(graveyard *yard, uint64_t key, const arc_dbg_record *record) {
    yard->graves[yard->buried++ % GRAVES] = (grave){key, record->site, record->death_site};
}

void arc_dbg_bury(const arc_header *object, const arc_dbg_record *record) {
    bury(&by_address, arc_dbg_hide(object), record);
}

void arc_dbg_bury_observed(const arc_header *object, const arc_dbg_record *record) {
    uint64_t observer = (arc_weak_make)(object).bits;
    arc_dbg_lock();
    bury(&by_observer, observer, record);
    arc_dbg_unlock();
}

static const grave *find_grave(const graveyard *yard, uint64_t key) {
    for (size_t age = 1; age <= GRAVES && age <= yard->buried; age++)
        if (yard->graves[(yard->buried - age) % GRAVES].key == key)
            return &yard->graves[(yard->buried - age) % GRAVES];
    return NULL;
}

static void append_life(uint32_t site, uint32_t death_site, char *text, size_t size) {
    const arc_dbg_shown_stack stacks[] = {
        {"in", arc_dbg_current_site(arc_dbg_settings.stack_depth)},
        {"made in", site},
        {"died in", death_site}};
    arc_dbg_append_stacks(stacks, sizeof stacks / sizeof *stacks, text, size);
}

void arc_debug_explain(const arc_header *object, char *text, size_t size) {
    if (object) {
        arc_dbg_lock();
        const arc_dbg_record *record = arc_dbg_find(object);
        append_life(record ? record->site : 0, record ? record->death_site : 0, text, size);
        arc_dbg_unlock();
    }
    /* The handler may jump out of the runtime. */
    arc_dbg_entered = (arc_dbg_entry){0};
}

typedef struct obituary {
    const char *name;     /* of the dead object's type, or NULL if there is no grave */
    const arc_type *type; /* NULL too if the descriptor is gone */
    char life[3072];      /* the current stack, and those of the birth and the death */
} obituary;

static void read_grave(const graveyard *yard, uint64_t key, obituary *found) {
    *found = (obituary){0};
    arc_dbg_lock();
    const grave *dead = find_grave(yard, key);
    append_life(dead ? dead->site : 0, dead ? dead->death_site : 0, found->life,
                sizeof found->life);
    if (dead) {
        const arc_dbg_type *type = arc_dbg_site_at(dead->site)->type;
        arc_os_probe probe = {0};
        found->name = type->name;
        found->type = arc_dbg_descriptor_remains(&probe, type) ? type->original : NULL;
        arc_os_probe_close(&probe);
    }
    arc_dbg_unlock();
}

static ARC_NOINLINE _Noreturn void refuse_stranger(const arc_header *object, const char *action) {
    obituary dead;
    read_grave(&by_address, arc_dbg_hide(object), &dead);
    if (dead.name)
        arc_raise(ARC_FAULT_USE_AFTER_DEATH, dead.type,
                  "%s of a dead %s: too many releases, or a missing retain%s", action, dead.name,
                  dead.life);
    arc_raise(ARC_FAULT_NOT_AN_OBJECT, NULL, "%s of %p, which is not an object, or died long ago%s",
              action, (const void *)object, dead.life);
}

void arc_debug_dead_unowned(uint64_t observer, const char *file, int line) {
    obituary dead;
    read_grave(&by_observer, observer, &dead);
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
    const char *field;
} search;

static void find_shared_holder(arc_header *object, arc_dbg_record *record, void *context) {
    search *self = context;
    if (arc_dbg_has(record, ARC_DBG_IN_TABLE) || !arc_shared(object))
        return;
    const arc_dbg_type *type = arc_dbg_record_type(record);
    ARC_EACH_SPAN (span, object, &type->flat)
        for (size_t i = 0, count = arc_dbg_slots_inside(record, span); i < count; i++)
            if (span.first[i] == self->wanted)
                *self = (search){self->wanted, type->name, span.field->name};
}

/* The object is another thread's. That is no misuse if the other thread has ended. */
static ARC_NOINLINE void take_over(const arc_header *object, arc_dbg_record *record,
                                   const char *action) {
    uint32_t me = arc_dbg_thread();
    arc_dbg_lock();
    uint32_t owner = __atomic_load_n(&record->thread, __ATOMIC_RELAXED);
    if (arc_dbg_thread_has_ended(owner)) {
        __atomic_store_n(&record->thread, me, __ATOMIC_RELAXED);
        arc_dbg_unlock();
        return;
    }
    search holder = {object, NULL, NULL};
    arc_tools_peek_begin();
    arc_dbg_live_each(find_shared_holder, &holder);
    arc_tools_peek_end();
    char threads[128];
    (void)snprintf(threads, sizeof threads,
                   "by thread %u (tid %d), but it belongs to thread %u (tid %d)", me,
                   arc_dbg_thread_tid(me), owner, arc_dbg_thread_tid(owner));
    arc_dbg_unlock();
    if (holder.type)
        arc_raise_about(
            ARC_FAULT_PRIVATE_EDGE, object,
            "%s of a private %s %s. It is in %s.%s of a shared object: assign that field "
            "with arc_store",
            action, arc_name_of(object), threads, holder.type, holder.field);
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
    if (!arc_dbg_is_static(object))
        refuse_stranger(object, action);
    return NULL;
}

arc_dbg_record *arc_dbg_require_live(const arc_header *object, const char *action) {
    arc_dbg_record *record = require_record(object, action);
    if (record && !arc_shared(object) &&
        ARC_UNLIKELY(__atomic_load_n(&record->thread, __ATOMIC_RELAXED) != arc_dbg_thread()))
        take_over(object, record, action);
    return record;
}

void arc_debug_touch(const arc_header *object, const char *action) {
    arc_dbg_require_live(object, action);
}

/* Under the mutex, so that the old thread's analysis is not reading the object's buffers. */
void arc_debug_adopt(arc_header *object) {
    arc_dbg_record *record = require_record(object, "arc_adopt");
    uint32_t me = arc_dbg_thread();
    arc_dbg_lock();
    if (record)
        __atomic_store_n(&record->thread, me, __ATOMIC_RELAXED);
    arc_dbg_unlock();
}

void arc_dbg_require_target(const arc_header *owner, const arc_field *field,
                            const arc_header *value) {
    if (field->target && !arc_is_a(value, field->target))
        arc_raise_about(ARC_FAULT_WRONG_TYPE, owner,
                        "%s.%s is declared to own a %s, but was given a %s", arc_name_of(owner),
                        field->name ? field->name : "(unnamed)", arc_type_name(field->target),
                        arc_name_of(value));
}
