/* What the formats share. */
#include "diag/report/report.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

const char *const arc_dbg_tier_names[ARC_TIERS] = {
    [ARC_TIER_HEAP] = "heap",
    [ARC_TIER_REUSED] = "reused",
    [ARC_TIER_STACK] = "stack",
    [ARC_TIER_REGION] = "region",
};

const char *const arc_dbg_event_names[ARC_EVENTS] = {
    [ARC_EVENT_PRIVATE_COUNT] = "private_counts",
    [ARC_EVENT_ATOMIC_COUNT] = "atomic_counts",
    [ARC_EVENT_PUBLICATION_VISIT] = "publication_visits",
    [ARC_EVENT_WEAK_REGISTRATION] = "weak_registrations",
    [ARC_EVENT_WEAK_LOAD] = "weak_loads",
    [ARC_EVENT_WEAK_INVALIDATION] = "weak_invalidations",
    [ARC_EVENT_DEFERRED] = "deferred_objects",
};

static void write_in(arc_diag_format format, const arc_dbg_report *report, bool color, FILE *out) {
    if (format == ARC_FORMAT_JSON)
        arc_dbg_write_json(report, out);
    else if (format == ARC_FORMAT_DOT)
        arc_dbg_write_dot(report, out);
    else if (format == ARC_FORMAT_GITHUB)
        arc_dbg_write_github(report, out);
    else
        arc_dbg_write_text(report, color, out);
}

/* Not open_memstream: musl's drops what it has no memory for, and reports no error. */
typedef struct draft {
    char *text;
    size_t size;
    size_t capacity;
    bool failed;
} draft;

static ssize_t add_to_draft(void *context, const char *more, size_t size) {
    draft *self = context;
    if (!self->failed && size > self->capacity - self->size) {
        self->capacity = 2 * (self->size + size);
        char *larger =
            self->capacity > self->size + size ? realloc(self->text, self->capacity) : NULL;
        self->failed = !larger;
        self->text = larger ? larger : self->text;
    }
    if (!self->failed && size) {
        memcpy(self->text + self->size, more, size);
        self->size += size;
    }
    return (ssize_t)size;
}

/* The report is written in one call if there is memory: stderr has no buffer, and other processes
 * may share it. The viewers' formats are too large for that. */
void arc_dbg_write(const arc_dbg_report *report, arc_diag_format format, arc_dbg_color color,
                   FILE *out) {
    if (format == ARC_FORMAT_HEAPSNAPSHOT) {
        arc_dbg_write_heapsnapshot(report->devtools, out);
        return;
    }
    if (format == ARC_FORMAT_PPROF) {
        arc_dbg_write_pprof(report->profile, out);
        return;
    }
    bool colored = arc_dbg_wants_color(color, out);
    draft whole = {0};
    FILE *memory = fopencookie(&whole, "w", (cookie_io_functions_t){.write = add_to_draft});
    if (memory)
        write_in(format, report, colored, memory);
    if (memory && fclose(memory) == 0 && !whole.failed && whole.text)
        (void)fwrite(whole.text, 1, whole.size, out);
    else
        write_in(format, report, colored, out);
    free(whole.text);
}

bool arc_dbg_wants_color(arc_dbg_color color, FILE *out) {
    if (color != ARC_DBG_COLOR_AUTO)
        return color == ARC_DBG_COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    return !(no_color && *no_color) && isatty(fileno(out));
}

const char *arc_dbg_heading(const arc_dbg_finding *finding, const arc_dbg_reach *reach) {
    return !finding->outside  ? "strong cycle"
           : !reach->lost     ? "held from outside"
           : reach->reachable ? "lost, or held from outside"
                              : "lost";
}

/* An object with a pointer for each of its references has lost none to the optimizer. */
bool arc_dbg_blames_exit(const arc_dbg_report *report) {
    for (size_t i = 0; report->skipped_scopes && i < report->shown.count; i++) {
        const arc_dbg_finding *finding = report->shown.items[i];
        if (finding->is_leak && finding->outside &&
            finding->reach.reachable - finding->reach.over_retained < finding->instances)
            return true;
    }
    return false;
}

arc_dbg_size_text arc_dbg_format_size(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 10240 && unit < 3; unit++)
        bytes = (bytes + 512) / 1024;
    arc_dbg_size_text size;
    (void)snprintf(size.text, sizeof size.text, "%" PRIu64 " %s", bytes, units[unit]);
    return size;
}

static const char *sign_of(int64_t number, bool sign) {
    return number < 0 ? "-" : sign ? "+" : "";
}

arc_dbg_size_text arc_dbg_format_count(int64_t count, bool sign) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%jd", imaxabs(count));
    arc_dbg_size_text result;
    char *end = stpcpy(result.text, sign_of(count, sign));
    for (int i = 0; i <= length; i++) {
        if (i && i < length && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

arc_dbg_size_text arc_dbg_format_bytes(int64_t bytes, bool sign) {
    arc_dbg_size_text result;
    (void)snprintf(result.text, sizeof result.text, "%s%.30s", sign_of(bytes, sign),
                   arc_dbg_format_size((size_t)imaxabs(bytes)).text);
    return result;
}

arc_dbg_size_text arc_dbg_format_place(const arc_dbg_frame *frame) {
    arc_dbg_size_text place = {""};
    if (frame->line)
        (void)snprintf(place.text, sizeof place.text, ":%d", frame->line);
    else if (frame->module && strcmp(frame->module, frame->path) == 0)
        (void)snprintf(place.text, sizeof place.text, "+0x%" PRIx64, frame->offset);
    return place;
}
