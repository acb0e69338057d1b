#include "diag/checks/misuse.h"

#include "arc/base/fault.h"
#include "arc/os/tools.h"
#include "diag/analysis/graph.h"
#include "diag/track/state.h"
#include "diag/track/symbols.h"
#include "diag/track/threads.h"

#include <string.h>

enum {
    GRAVES = 1 << 16,
    FRAMES_SHOWN = 5
};

typedef struct grave {
    uint64_t hidden_address;
    uint32_t site;
    uint32_t death_site;
} grave;

static grave graves[GRAVES];
static size_t buried;

void arc_dbg_bury(const arc_header *object, const arc_dbg_record *record) {
    graves[buried++ % GRAVES] = (grave){arc_dbg_hide(object), record->site, record->death_site};
}

static const grave *grave_of(const arc_header *object) {
    for (size_t age = 1; age <= GRAVES && age <= buried; age++)
        if (graves[(buried - age) % GRAVES].hidden_address == arc_dbg_hide(object))
            return &graves[(buried - age) % GRAVES];
    return NULL;
}

static void append_site(arc_dbg_symbols *symbols, const char *verb, const arc_dbg_site *site,
                        char *text, size_t size) {
    arc_dbg_frames frames;
    arc_dbg_symbolize(symbols, site, &frames);
    for (size_t i = 0; i < frames.count && i < FRAMES_SHOWN; i++) {
        const arc_dbg_frame *frame = &frames.items[i];
        size_t used = strlen(text);
        (void)snprintf(text + used, size - used, "\n  %9s %s, %s%s%.0d", i ? "from" : verb,
                       frame->function, frame->file, frame->line ? ":" : "", frame->line);
    }
}

static void append_life(uint32_t site, uint32_t death_site, char *text, size_t size) {
    arc_dbg_arena arena = {0};
    arc_dbg_symbols symbols = {.arena = &arena};
    arc_dbg_site here;
    arc_dbg_capture(&here, arc_dbg_settings.stack_depth);
    append_site(&symbols, "in", &here, text, size);
    append_site(&symbols, "made in", arc_dbg_site_at(site), text, size);
    append_site(&symbols, "died in", arc_dbg_site_at(death_site), text, size);
    arc_dbg_symbols_close(&symbols);
    arc_dbg_arena_free_all(&arena);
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

static ARC_NOINLINE _Noreturn void refuse_stranger(const arc_header *object, const char *action) {
    char life[3072] = "";
    arc_dbg_lock();
    const grave *dead = grave_of(object);
    const arc_dbg_type *type = dead ? arc_dbg_site_at(dead->site)->type : NULL;
    append_life(dead ? dead->site : 0, dead ? dead->death_site : 0, life, sizeof life);
    arc_dbg_probe probe = {0};
    const arc_type *original =
        type && arc_dbg_descriptor_remains(&probe, type) ? type->original : NULL;
    arc_dbg_probe_close(&probe);
    arc_dbg_unlock();
    if (type)
        arc_raise(ARC_FAULT_USE_AFTER_DEATH, original,
                  "%s of a dead %s: too many releases, or a missing retain%s", action, type->name,
                  life);
    arc_raise(ARC_FAULT_NOT_AN_OBJECT, NULL, "%s of %p, which is not an object, or died long ago%s",
              action, (const void *)object, life);
}

typedef struct search {
    const arc_header *wanted;
    const char *type;
    const char *field;
} search;

static void find_shared_holder(arc_header *object, arc_dbg_record *record, void *context) {
    search *self = context;
    if (record->flags & ARC_DBG_IN_TABLE || !arc_shared(object))
        return;
    const arc_dbg_type *type = arc_dbg_record_type(record);
    for (const arc_field *field = type->fields; field < type->fields + type->field_count; field++) {
        arc_slots slots = arc_dbg_inline_slots(object, record, field);
        for (size_t i = 0; i < slots.count; i++)
            if (slots.first[i] == self->wanted)
                *self = (search){self->wanted, type->name, field->name};
    }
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
