#include "diag/capture/frozen.h"

#include "arc/os/tools.h"
#include "diag/capture/scan.h"
#include "diag/capture/set.h"

enum {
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
    arc_os_survey *survey;
    const arc_os_threads *threads;
    bool taken;
} survey_job;

static void take_survey(void *context) {
    survey_job *self = context;
    self->taken = arc_os_take_survey(self->survey, self->threads);
}

bool arc_dbg_capture_in_copy(arc_dbg_captured *self, arc_os_threads threads,
                             arc_os_survey *survey) {
    const arc_dbg_capture_options *options = &self->options;
    self->in_copy = true;
    arc_tools_peek_begin();
    threads.complete |= !options->has_threads;
    survey_job job = {.survey = survey, .threads = &threads};
    if (options->scan && !arc_tools_watch_malloc())
        arc_os_guarded(take_survey, &job, INT64_MAX);
    self->snapshot.arena.memory = &scratch;
    /* With `quiescent` no object is foreign, so none would be spared for want of registers. */
    self->will_scan = job.taken && (threads.complete || !options->quiescent);
    if (!arc_dbg_read_live_set(self))
        return false;
    arc_dbg_summary *summary = &self->snapshot.summary;
    if (self->will_scan)
        arc_dbg_scan(self, survey, &threads);
    summary->disturbed |= self->partial || (self->will_scan && survey->disturbed);
    summary->obstacle = !options->scan      ? ARC_DBG_NO_OBSTACLE
                        : !job.taken        ? ARC_DBG_NO_SCAN
                        : !threads.complete ? ARC_DBG_NO_REGISTERS
                        : self->partial     ? ARC_DBG_HEAP_CHANGING
                                            : ARC_DBG_NO_OBSTACLE;
    summary->settled = summary->obstacle == ARC_DBG_NO_OBSTACLE;
    if (options->scan)
        arc_dbg_add_recorded(self);
    return !self->snapshot.failed;
}

typedef struct label_job {
    const arc_dbg_captured *captured;
    uint32_t index;
    char *text;
} label_job;

static void describe(void *context) {
    const label_job *self = context;
    arc_dbg_describe(self->captured, self->index, self->text);
}

void arc_dbg_describe_in_copy(const arc_dbg_captured *self, uint32_t index,
                              char label[ARC_DBG_LABEL_SIZE], size_t *failures) {
    if (*failures < MOST_FAILED_LABELS &&
        !arc_os_guarded(describe, &(label_job){self, index, label}, LABEL_PATIENCE_NANOSECONDS)) {
        label[0] = '\0';
        ++*failures;
    }
}
