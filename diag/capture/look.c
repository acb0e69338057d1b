/* The copy sends its snapshot, and then stays to answer for labels: each request is an object's
 * index, and each answer a label of fixed size. */
#include "diag/capture/look.h"

#include "arc/os/tools.h"
#include "diag/capture/scan.h"
#include "diag/snapshot/file.h"
#include "diag/track/areas.h"
#include "diag/track/modules.h"
#include "diag/track/state.h"

enum {
    /* For a copy that hangs where its own guard cannot tell. */
    PATIENCE_SECONDS = 20,
    OBJECTS_A_SECOND = 50000,
    LABEL_PATIENCE_NANOSECONDS = 250000000,
    MOST_FAILED_LABELS = 8,

    SCRATCH_CHUNK = 1 << 20,
    SCRATCH_HEADER = 16
};

/* The copy's memory. Small blocks are cut from chunks, and stay. A large one is a mapping, with its
 * size in front. */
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

static const arc_dbg_memory scratch = {take_scratch, give_scratch};

typedef struct survey_job {
    arc_os_survey survey;
    const arc_os_threads *threads;
    bool taken;
} survey_job;

static void take_survey(void *context) {
    survey_job *self = context;
    self->taken = arc_os_take_survey(&self->survey, self->threads);
}

static void scan(arc_dbg_captured *self, arc_os_survey *survey) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    arc_os_bounds *areas = arc_dbg_arena_new(&snapshot->arena, ARC_DBG_MOST_AREAS, sizeof *areas);
    snapshot->failed |= !areas;
    if (areas)
        arc_dbg_scan(snapshot, self->addresses, survey, areas, arc_dbg_list_areas(areas));
    snapshot->summary.disturbed |= survey->disturbed;
}

static bool capture_in_copy(arc_dbg_captured *self, arc_os_threads threads) {
    const arc_dbg_capture_options *options = &self->options;
    threads.complete |= !options->has_threads;
    survey_job job = {.threads = &threads};
    if (options->scan && !arc_tools_watch_malloc())
        arc_os_guarded(take_survey, &job, INT64_MAX);
    self->snapshot.arena.memory = &scratch;
    /* With `quiescent` no object is foreign, so none would be spared for want of registers. */
    self->will_scan = job.taken && (threads.complete || !options->quiescent);
    if (!arc_dbg_read_live_set(self))
        return false;
    arc_dbg_summary *summary = &self->snapshot.summary;
    if (self->will_scan)
        scan(self, &job.survey);
    summary->obstacle = !options->scan      ? ARC_DBG_NO_OBSTACLE
                        : !job.taken        ? ARC_DBG_NO_SCAN
                        : !threads.complete ? ARC_DBG_NO_REGISTERS
                                            : ARC_DBG_NO_OBSTACLE;
    summary->settled = summary->obstacle == ARC_DBG_NO_OBSTACLE;
    for (uint32_t i = 0; options->scan && i < self->snapshot.objects.count; i++) {
        arc_dbg_object *object = &self->snapshot.objects.items[i];
        if (object->flags & ARC_DBG_IS_TRACED)
            arc_dbg_live_source.add_history(&self->source, i);
        object->flags &= ~(unsigned)ARC_DBG_IS_TRACED;
    }
    return !self->snapshot.failed;
}

typedef struct label_job {
    const arc_header *object;
    char text[ARC_DBG_LABEL_SIZE];
} label_job;

static void describe(void *context) {
    label_job *self = context;
    arc_dbg_describe(self->object, self->text);
}

static void serve_labels(const arc_dbg_captured *self, int channel) {
    uint32_t index = 0;
    for (size_t failures = 0;
         arc_os_receive(channel, &index, sizeof index) && index < self->snapshot.objects.count;) {
        label_job job = {self->addresses[index], ""};
        if (failures < MOST_FAILED_LABELS &&
            !arc_os_guarded(describe, &job, LABEL_PATIENCE_NANOSECONDS)) {
            job.text[0] = '\0';
            failures++;
        }
        arc_os_send(channel, job.text, sizeof job.text);
    }
}

static void work_in_copy(const arc_os_copy *copy, const arc_os_threads *threads, void *context) {
    arc_dbg_captured *self = context;
    self->in_copy = true;
    arc_tools_peek_begin();
    bool whole = capture_in_copy(self, *threads);
    if (arc_os_send(copy->channel, &whole, sizeof whole) && whole &&
        arc_dbg_encode(&self->snapshot, copy->channel, arc_os_send))
        serve_labels(self, copy->channel);
}

static void add_label_from_copy(arc_dbg_source *source, uint32_t object) {
    arc_dbg_captured *self = (arc_dbg_captured *)source;
    char label[ARC_DBG_LABEL_SIZE] = "";
    if (!self->copy.process || !arc_os_send(self->copy.channel, &object, sizeof object) ||
        !arc_os_receive(self->copy.channel, label, sizeof label))
        arc_os_copy_end(&self->copy);
    else if (label[0])
        self->snapshot.objects.items[object].label = arc_dbg_add_string(&self->snapshot, label);
}

/* False if there is no copy to be had. A hook that ends the copy is not called in the next. */
static bool look_at_copy(arc_dbg_captured *self) {
    arc_dbg_capture_options *options = &self->options;
    bool stop = options->scan && options->has_threads && !arc_tools_watch_malloc();
    for (;;) {
        arc_dbg_lock();
        int patience = PATIENCE_SECONDS + (int)(arc_dbg_live_count() / OBJECTS_A_SECOND);
        bool started =
            arc_os_copy_start(&self->copy, options->caller, stop, patience, work_in_copy, self);
        arc_dbg_unlock();
        bool whole = false;
        if (started && arc_os_receive(self->copy.channel, &whole, sizeof whole) && whole &&
            !arc_dbg_decode(&self->snapshot, self->copy.channel, arc_os_receive, UINT64_MAX))
            return true;
        uint64_t culprit = arc_os_copy_end(&self->copy);
        arc_dbg_snapshot_free(&self->snapshot);
        if (!culprit || options->shunned_count == ARC_DBG_MOST_SHUNNED)
            return false;
        options->shunned[options->shunned_count++] = culprit;
    }
}

bool arc_dbg_look(arc_dbg_captured *self) {
    arc_dbg_end_look(self);
    bool copied = self->options.copy && look_at_copy(self);
    self->options.copy = copied;
    self->source = arc_dbg_live_source;
    arc_dbg_lock();
    if (copied) {
        self->source.add_label = add_label_from_copy;
    } else {
        arc_dbg_read_live_set(self);
        bool unscanned = self->options.scan && arc_tools_watch_malloc();
        self->snapshot.summary.obstacle = unscanned ? ARC_DBG_NO_SCAN
                                          : self->options.scan || self->options.others_run
                                              ? ARC_DBG_NO_COPY
                                              : ARC_DBG_NO_OBSTACLE;
    }
    self->snapshot.summary.pid = arc_os_process_id();
    arc_dbg_add_modules(&self->snapshot);
    self->locked = !copied;
    if (copied)
        arc_dbg_unlock();
    return !self->snapshot.failed;
}

void arc_dbg_end_look(arc_dbg_captured *self) {
    arc_os_copy_end(&self->copy);
    arc_dbg_symbols_close(&self->symbols);
    arc_dbg_snapshot_free(&self->snapshot);
    if (self->locked)
        arc_dbg_unlock();
    *self = (arc_dbg_captured){.options = self->options, .symbols = self->symbols};
}
