#include "diag/capture/frozen.h"

#include "arc/os/tools.h"
#include "diag/capture/garbage.h"
#include "diag/capture/hidden_edges.h"
#include "diag/capture/scan.h"
#include "diag/capture/set.h"

enum {
    SCRATCH_CHUNK = 1 << 20,
    SCRATCH_HEADER = 16
};

/* The capture's memory. Small blocks are cut from chunks, and stay. A large one is a mapping, with
 * its size in front. */
static void *take_scratch(size_t size) {
    static char *next;
    static size_t left;
    size = (size + 2 * (size_t)SCRATCH_HEADER - 1) / SCRATCH_HEADER * SCRATCH_HEADER;
    if (size > SCRATCH_CHUNK / 16) {
        size_t *mapping = arc_os_scratch_new(size);
        if (mapping)
            *mapping = size;
        return mapping ? (char *)mapping + SCRATCH_HEADER : NULL;
    }
    if (size > left) {
        next = arc_os_scratch_new(SCRATCH_CHUNK);
        left = next ? SCRATCH_CHUNK : 0;
    }
    if (size > left)
        return NULL;
    left -= size;
    return next + left + SCRATCH_HEADER;
}

static void give_scratch(void *block) {
    size_t *header = (size_t *)((char *)block - SCRATCH_HEADER);
    if (*header)
        arc_os_scratch_free(header, *header);
}

static void *grow_scratch(void *block, size_t size) {
    size_t *header = (size_t *)((char *)block - SCRATCH_HEADER);
    size_t *moved = *header ? arc_os_scratch_grow(header, *header, size + SCRATCH_HEADER) : NULL;
    if (moved)
        *moved = size + SCRATCH_HEADER;
    return moved ? (char *)moved + SCRATCH_HEADER : NULL;
}

static const arc_dbg_memory scratch = {take_scratch, give_scratch, grow_scratch};

typedef struct roots_job {
    arc_os_roots roots;
    const arc_os_frozen *process;
    bool found;
} roots_job;

static void find_roots(void *context) {
    roots_job *self = context;
    self->found = arc_os_find_roots(&self->roots, self->process);
}

/* If the process's malloc disagrees with what was read, that is thrown away. */
static void map_out_memory(const arc_dbg_captured *self, roots_job *job) {
    const arc_os_malloc calls = {self->runtime->allocate, self->runtime->usable_size};
    arc_os_guarded(find_roots, job, INT64_MAX);
    if (job->found && arc_os_malloc_agrees(&job->roots, self->options.no_hooks ? NULL : &calls))
        return;
    *job = (roots_job){.roots.unknown_malloc = true, .process = job->process};
    arc_os_guarded(find_roots, job, INT64_MAX);
}

static bool holds_objects(const arc_dbg_snapshot *snapshot, const arc_os_found_module *module) {
    for (size_t i = 0; i < snapshot->holders.count; i++)
        if (snapshot->holders.items[i].address >= module->start &&
            snapshot->holders.items[i].address < module->end)
            return true;
    return false;
}

/* Debug lists the modules that its stacks have passed through. This notes which of those are still
 * loaded, and adds the others whose globals hold objects. */
static void add_found_modules(arc_dbg_snapshot *snapshot, const arc_os_found_module *module) {
    size_t recorded = snapshot->modules.count;
    for (size_t i = 0; i < recorded; i++)
        snapshot->modules.items[i].unloaded = true;
    for (; module; module = module->next) {
        arc_dbg_module *row = NULL;
        for (size_t i = 0; i < recorded; i++)
            if (snapshot->modules.items[i].start == module->start &&
                !memcmp(snapshot->modules.items[i].build_id, module->build_id,
                        sizeof row->build_id))
                row = &snapshot->modules.items[i];
        if (row) {
            row->unloaded = false;
        } else if (holds_objects(snapshot, module)) {
            snapshot->failed |= !(row = ARC_DBG_APPEND(&snapshot->arena, snapshot->modules));
            if (!row)
                return;
            row->bias = module->bias;
            row->start = module->start;
            row->end = module->end;
            row->build_id_size = module->build_id_size;
            memcpy(row->build_id, module->build_id, sizeof row->build_id);
            memcpy(row->path, module->path, strnlen(module->path, sizeof row->path - 1));
        }
    }
}

static bool is_unexplained(const arc_dbg_captured *self, uint32_t index) {
    return (*arc_dbg_flags_of(self, index) & (ARC_DBG_HAS_SURPLUS | ARC_DBG_IS_REACHED)) ==
           ARC_DBG_HAS_SURPLUS;
}

/* Memory that could not be read matters only if something looks lost. */
static bool looks_lost(const arc_dbg_captured *self) {
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++)
        if (is_unexplained(self, i))
            return true;
    return false;
}

/* An object that is reached but has no holder is not judged. Returns whether there is any. */
static bool leave_lost_unjudged(arc_dbg_captured *self) {
    bool any = false;
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++) {
        if (is_unexplained(self, i)) {
            *arc_dbg_flags_of(self, i) |= ARC_DBG_IS_REACHED;
            any = true;
        }
    }
    return any;
}

bool arc_dbg_capture_frozen(arc_dbg_captured *self, const arc_os_frozen *process) {
    const arc_dbg_capture_options *options = &self->options;
    bool complete = process->threads.complete;
    arc_tools_peek_begin();
    roots_job job = {.process = process};
    if (options->scan && !options->watched && process->mappings.count)
        map_out_memory(self, &job);
    self->snapshot.arena.memory = &scratch;
    self->probe.refused = true;
    /* With `quiescent` no object is foreign, so none would be spared for want of registers. */
    self->will_scan = job.found && (complete || !options->quiescent);
    if (!arc_dbg_read_live_set(self))
        return false;
    arc_dbg_scan_gaps gaps =
        self->will_scan ? arc_dbg_scan(self, &job.roots) : (arc_dbg_scan_gaps){0};
    bool missing = gaps.missing || (self->will_scan && job.roots.incomplete);
    bool scanned = self->snapshot.summary.scanned;
    self->knows_all_roots = scanned && complete && !missing && !process->epoll.unknown;
    if (arc_dbg_find_collectable(self) && scanned)
        arc_dbg_add_edges_of_garbage(self, &job.roots);
#if ARC_DEBUG
    if (scanned && looks_lost(self))
        arc_dbg_add_edges_of_the_lost(self, &job.roots);
#endif
    missing = missing && looks_lost(self);
    bool no_epoll = scanned && process->epoll.unknown && leave_lost_unjudged(self);
    /* With no scan, nothing says which objects the threads were using. */
    for (uint32_t i = 0; options->any_instant && !self->will_scan && i < arc_dbg_object_count(self);
         i++)
        *arc_dbg_flags_of(self, i) |= ARC_DBG_IS_IN_USE;
    arc_dbg_summary *summary = &self->snapshot.summary;
    summary->disturbed |= self->partial || (self->will_scan && job.roots.disturbed);
    summary->obstacle = !options->scan  ? ARC_DBG_NO_OBSTACLE
                        : !job.found    ? ARC_DBG_NO_SCAN
                        : !complete     ? ARC_DBG_NO_REGISTERS
                        : self->partial ? ARC_DBG_HEAP_CHANGING
                        : missing       ? ARC_DBG_MEMORY_MISSING
                        : no_epoll      ? ARC_DBG_NO_EPOLL
                        : gaps.unknown  ? ARC_DBG_UNKNOWN_MEMORY
                                        : ARC_DBG_NO_OBSTACLE;
    summary->settled = summary->obstacle == ARC_DBG_NO_OBSTACLE ||
                       summary->obstacle == ARC_DBG_UNKNOWN_MEMORY ||
                       summary->obstacle == ARC_DBG_NO_EPOLL;
    if (arc_dbg_add_details(self) && job.found)
        add_found_modules(&self->snapshot, job.roots.modules);
    return !self->snapshot.failed;
}
