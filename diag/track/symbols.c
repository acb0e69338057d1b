#include "diag/track/symbols.h"

#include "diag/os/control.h"
#include "diag/track/modules.h"

#include <inttypes.h>
#include <string.h>

typedef struct job {
    arc_dbg_symbols *symbols;
    arc_dbg_snapshot *snapshot;
    uint32_t site;
} job;

static void resolve(void *context) {
    const job *self = context;
    arc_dbg_resolve_site(self->symbols, self->snapshot, self->site);
}

void arc_dbg_symbolize(arc_dbg_symbols *symbols, arc_dbg_snapshot *snapshot, uint32_t site) {
    if (!arc_os_run_with_stack(ARC_DBG_SYMBOLS_STACK, resolve, &(job){symbols, snapshot, site}))
        snapshot->failed = true;
}

static void append_frame(const arc_dbg_snapshot *names, const char *verb, arc_dbg_frame_row frame,
                         char *text, size_t size) {
    char place[24] = "";
    if (frame.line)
        (void)snprintf(place, sizeof place, ":%d", frame.line);
    else if (frame.path == frame.module)
        (void)snprintf(place, sizeof place, "+0x%" PRIx64, frame.offset);
    size_t used = strlen(text);
    (void)snprintf(text + used, size - used, "\n  %9s %s, %s%s", verb,
                   arc_dbg_string_at(names, frame.function),
                   arc_dbg_file_name(arc_dbg_string_at(names, frame.path)), place);
}

void arc_dbg_append_stacks(const arc_dbg_shown_stack *stacks, size_t count, char *text,
                           size_t size) {
    arc_dbg_snapshot names = {0};
    arc_dbg_symbols symbols = {.open_module = arc_dbg_open_module};
    arc_dbg_add_modules(&names);
    for (uint32_t i = 0; i < count && !names.failed; i++) {
        const arc_dbg_site *site = arc_dbg_site_at(stacks[i].site);
        ARC_DBG_ADD_ROW(&names, sites,
                        {.calls = {(uint32_t)names.calls.count, (uint32_t)site->depth}});
        for (size_t k = 0; k < site->depth; k++)
            ARC_DBG_ADD_ROW(&names, calls, site->frames[k]);
        size_t first = names.frames.count;
        if (!names.failed)
            arc_dbg_symbolize(&symbols, &names, i);
        for (size_t k = 0; first + k < names.frames.count && k < stacks[i].frames; k++)
            append_frame(&names, k ? "from" : stacks[i].verb, names.frames.items[first + k], text,
                         size);
    }
    arc_dbg_symbols_close(&symbols);
    arc_dbg_snapshot_free(&names);
}
