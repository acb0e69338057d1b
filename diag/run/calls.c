/* The arc_diag_ calls that look at the live set while the program runs. */
#include "arc/base/fault.h"
#include "diag/report/report.h"
#include "diag/run/examine.h"
#include "diag/run/exit.h"
#include "diag/support/map.h"
#include "diag/track/live.h"
#include "diag/track/state.h"

#include <string.h>

bool arc_diag_enabled(void) {
    return true;
}

uint64_t arc_diag_checkpoint(void) {
    return arc_dbg_checkpoint();
}

arc_diag_result arc_diag_check(const arc_diag_options *options, arc_diag_counts *counts) {
    arc_diag_options given = options ? *options : (arc_diag_options){0};
    if ((unsigned)given.format > ARC_FORMAT_PPROF)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_diag_check: unknown format %d",
                  (int)given.format);
    arc_dbg_report *report = arc_dbg_examine(
        (arc_dbg_request){.occasion = ARC_DBG_CHECK,
                          .detailed = given.out != NULL,
                          .view = given.out ? arc_dbg_view_for(given.format) : ARC_DBG_VIEW_NONE,
                          .since = given.since},
        (arc_dbg_setting){.quiescent = given.quiescent});
    if (counts)
        *counts = report ? report->counts : (arc_diag_counts){0};
    if (!report)
        return ARC_DIAG_UNAVAILABLE;
    if (given.out)
        arc_dbg_deliver(report, given.format, given.out, "the stream given to arc_diag_check");
    bool leaks = report->has_leaks;
    arc_dbg_report_free(report);
    return leaks ? ARC_DIAG_LEAKS : ARC_DIAG_CLEAN;
}

/* The counts alone settle the usual case, and cost much less than findings. */
static bool is_plainly_clean(uint64_t since) {
    arc_dbg_report *report = arc_dbg_examine(
        (arc_dbg_request){.occasion = ARC_DBG_CHECK, .since = since}, (arc_dbg_setting){0});
    bool rooted = report &&
                  report->counts.live == report->counts.rooted + report->counts.collectable &&
                  !report->problems.count;
    arc_dbg_report_free(report);
    return rooted;
}

bool arc_diag_expect_no_leaks(uint64_t since) {
    if (is_plainly_clean(since))
        return true;
    arc_dbg_report *report = arc_dbg_examine(
        (arc_dbg_request){.occasion = ARC_DBG_VERDICT, .detailed = true, .since = since},
        (arc_dbg_setting){0});
    if (!report) {
        (void)fputs(ARC_DBG_NO_MEMORY, stderr);
        return false;
    }
    bool clean = !report->has_leaks && !report->counts.unexamined && !report->problems.count;
    if (!clean)
        arc_dbg_write(report, ARC_FORMAT_TEXT, arc_dbg_settings.color, stderr);
    arc_dbg_report_free(report);
    return clean;
}

bool arc_diag_expect_dead(arc_weak observer) {
    ARC_ENTRY();
    arc_dbg_entered.unrecorded = true;
    ARC_AUTO const arc_header *subject = arc_weak_load(&observer);
    if (!subject)
        return true;
    arc_dbg_report *report = arc_dbg_examine(
        (arc_dbg_request){.occasion = ARC_DBG_VERDICT, .detailed = true, .since = 0},
        (arc_dbg_setting){.subject = subject});
    if (report)
        arc_dbg_write_holder(report, arc_dbg_settings.color, stderr);
    else
        (void)fputs(ARC_DBG_NO_MEMORY, stderr);
    arc_dbg_report_free(report);
    return false;
}

typedef struct census {
    arc_dbg_arena arena;
    arc_dbg_atoms names; /* the value of each is its row */
    arc_dbg_map by_type; /* the same rows */
    uint64_t since;
    bool failed;
} census;

static arc_diag_usage *row_for(census *self, const arc_dbg_type *type) {
    arc_diag_usage *row = arc_dbg_map_get(&self->by_type, (uintptr_t)type);
    if (row)
        return row;
    arc_dbg_atom *name = arc_dbg_intern(&self->arena, &self->names, type->name, strlen(type->name));
    if (name && !name->value)
        name->value = arc_dbg_arena_new(&self->arena, 1, sizeof *row);
    if (!name || !(row = name->value))
        return NULL;
    row->type = name->bytes;
    return arc_dbg_map_put(&self->arena, &self->by_type, (uintptr_t)type, row) ? row : NULL;
}

static void count_object(arc_header *object, arc_dbg_record *record, void *context) {
    (void)object;
    census *self = context;
    if (record->serial < self->since || record->serial <= arc_dbg_fork_serial)
        return;
    arc_diag_usage *row = row_for(self, arc_dbg_record_type(record));
    self->failed |= !row;
    if (row)
        *row = (arc_diag_usage){row->type, row->objects + 1, row->bytes + arc_dbg_size(record)};
}

static int by_bytes(const void *first, const void *second) {
    const arc_diag_usage *a = (*(arc_dbg_atom *const *)first)->value;
    const arc_diag_usage *b = (*(arc_dbg_atom *const *)second)->value;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->type, b->type);
}

/* Under arc_dbg_lock. A name that the program is given lasts as long as the process. */
static const char *lasting_name(const char *name) {
    static arc_dbg_atoms given;
    const arc_dbg_atom *kept = arc_dbg_intern(&arc_dbg_lasting, &given, name, strlen(name));
    return kept ? kept->bytes : NULL;
}

ptrdiff_t arc_diag_census(uint64_t since, arc_diag_usage *rows, size_t capacity) {
    census self = {.since = since};
    arc_dbg_lock();
    arc_dbg_live_each(count_object, &self);
    arc_dbg_atom **found = self.names.all.items;
    size_t count = self.names.all.count;
    if (count && !self.failed)
        qsort(found, count, sizeof(void *), by_bytes);
    for (size_t i = 0; !self.failed && i < count && i < capacity; i++) {
        rows[i] = *(arc_diag_usage *)found[i]->value;
        self.failed = !(rows[i].type = lasting_name(rows[i].type));
    }
    arc_dbg_unlock();
    arc_dbg_arena_free_all(&self.arena);
    return self.failed ? -1 : (ptrdiff_t)count;
}
