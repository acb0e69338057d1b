#include "diag/capture/whole.h"

#include "arc/os/tools.h"
#include "diag/capture/frozen.h"
#include "diag/snapshot/file.h"

#define SYMBOLS_PATIENCE INT64_C(10000000000) /* nanoseconds */

/* A label takes more memory than its object's row, so not every object gets one: a report shows
 * few. Large and unreached objects do not count against their site's share. */
enum {
    LABELS_A_SITE = 1000,
    MOST_NOTABLE_LABELS = 100000,
    LARGE_BYTES = 16 << 10
};

static void add_labels(arc_dbg_captured *self) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    /* For each site: how many of its ordinary objects have been described, and of its notable. */
    uint32_t(*described)[2] =
        arc_dbg_arena_new(&snapshot->arena, snapshot->sites.count, sizeof *described);
    snapshot->failed |= !described;
    size_t failures = 0;
    for (uint32_t i = 0, extra = 0; described && i < snapshot->objects.count; i++) {
        arc_dbg_object *object = &snapshot->objects.items[i];
        uint64_t bytes = object->size;
        if (extra < snapshot->extras.count && snapshot->extras.items[extra].object == i)
            bytes += snapshot->extras.items[extra++].bytes;
        bool notable = bytes >= LARGE_BYTES || !(object->flags & ARC_DBG_IS_REACHED);
        char label[ARC_DBG_LABEL_SIZE];
        label[0] = '\0';
        if (object->flags & ARC_DBG_IS_DESCRIBABLE &&
            described[object->site][notable]++ < (notable ? MOST_NOTABLE_LABELS : LABELS_A_SITE))
            arc_dbg_describe_in_copy(self, i, label, &failures);
        object->label = label[0] ? arc_dbg_add_string(snapshot, label) : 0;
        object->flags &= ~(unsigned)ARC_DBG_IS_DESCRIBABLE;
    }
}

typedef struct namer {
    arc_dbg_snapshot *snapshot;
    const arc_os_surveyed_module *module;
    arc_dbg_string *names; /* for each word of the module */
} namer;

/* In `names`: a chain of pointers starts at this word. */
#define UNNAMED UINT32_MAX

/* gcc puts a number after the name of a function's static variable, and a version may follow too.
 */
static void name_words(const char *name, uintptr_t start, size_t size, void *context) {
    const namer *self = context;
    const arc_os_surveyed_module *module = self->module;
    arc_dbg_string added = 0;
    for (uintptr_t at = arc_max(start, module->start); at < arc_min(start + size, module->end);
         at += sizeof(void *)) {
        arc_dbg_string *word = &self->names[(at - module->start) / sizeof(void *)];
        if (*word != UNNAMED)
            continue;
        if (!added) {
            char bare[256] = "";
            const char *dot = strrchr(name, '.');
            bool numbered = dot && dot[1] >= '0' && dot[1] <= '9';
            size_t length = numbered ? (size_t)(dot - name) : strcspn(name, "@");
            memcpy(bare, name, arc_min(length, sizeof bare - 1));
            added = arc_dbg_add_string(self->snapshot, bare);
        }
        *word = added;
    }
}

static void read_symbols(void *context) {
    arc_os_each_variable(((const namer *)context)->module, name_words, context);
}

static arc_dbg_string *word_of(const namer *self, uint64_t address) {
    return address >= self->module->start && address < self->module->end
               ? &self->names[(address - self->module->start) / sizeof(void *)]
               : NULL;
}

/* A global with no symbol is shown as an offset in its module. */
static void add_module(arc_dbg_snapshot *snapshot, const arc_os_surveyed_module *module) {
    for (size_t i = 0; i < snapshot->modules.count; i++)
        if (!snapshot->modules.items[i].unloaded &&
            snapshot->modules.items[i].start == module->start)
            return;
    arc_dbg_module *row = ARC_DBG_APPEND(&snapshot->arena, snapshot->modules);
    snapshot->failed |= !row;
    if (!row)
        return;
    row->bias = module->bias;
    row->start = module->start;
    row->end = module->end;
    memcpy(row->path, module->path, strnlen(module->path, sizeof row->path - 1));
}

static void name_globals(arc_dbg_snapshot *snapshot, const arc_os_surveyed_module *module) {
    namer self = {snapshot, module, NULL};
    arc_dbg_holder_row *rows = snapshot->holders.items;
    for (size_t i = 0; i < snapshot->holders.count; i++) {
        if (rows[i].address < module->start || rows[i].address >= module->end)
            continue;
        if (!self.names)
            self.names = arc_dbg_arena_new(&snapshot->arena,
                                           (module->end - module->start) / sizeof(void *) + 1,
                                           sizeof *self.names);
        snapshot->failed |= !self.names;
        if (!self.names)
            return;
        *word_of(&self, rows[i].address) = UNNAMED;
    }
    if (!self.names)
        return;
    add_module(snapshot, module);
    arc_os_guarded(read_symbols, &self, SYMBOLS_PATIENCE);
    for (size_t i = 0; i < snapshot->holders.count; i++) {
        const arc_dbg_string *word = word_of(&self, rows[i].address);
        if (word && *word != UNNAMED)
            rows[i].symbol = *word;
    }
    arc_dbg_arena_free(&snapshot->arena, self.names);
}

bool arc_dbg_can_snapshot(void) {
    return ARC_DEBUG || !arc_tools_watch_malloc();
}

bool arc_dbg_snapshot_copy(const arc_os_threads *threads, int descriptor) {
    uint64_t note = 0;
    arc_dbg_captured self = {
        .options = {.has_threads = true, .others_run = true, .any_instant = true, .scan = true},
        .copy.note = &note};
    arc_os_survey survey = {0};
    if (!arc_dbg_can_snapshot() || !arc_dbg_capture_in_copy(&self, *threads, &survey))
        return false;
    arc_dbg_snapshot *snapshot = &self.snapshot;
    snapshot->summary.pid = arc_os_original_process();
    /* With no scan, nothing says which objects the threads were using. */
    for (size_t i = 0; !snapshot->summary.scanned && i < snapshot->objects.count; i++)
        snapshot->objects.items[i].flags |= ARC_DBG_IS_IN_USE;
    for (const arc_os_surveyed_module *module = survey.modules; module; module = module->next)
        name_globals(snapshot, module);
    add_labels(&self);
    arc_dbg_arena_free(&snapshot->arena, self.directory.addresses.items);
    return !snapshot->failed && arc_dbg_encode(snapshot, descriptor, arc_os_send);
}
