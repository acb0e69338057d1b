#include "diag/capture/inside.h"

#include "diag/capture/frozen.h"
#include "diag/capture/garbage.h"
#include "diag/capture/rows.h"

#if ARC_DEBUG
#include "arc/os/tools.h"
#include "weak/attached/map.h"

#include <malloc.h>
#endif

#include <errno.h>

#define SLOW_NANOSECONDS INT64_C(3000000000)

arc_dbg_outcome arc_dbg_inquire(arc_dbg_inquiry *self,
                                arc_dbg_outcome (*capture)(arc_dbg_inquiry *)) {
    int64_t deadline = arc_os_nanoseconds() + SLOW_NANOSECONDS;
    arc_dbg_outcome outcome = ARC_DBG_CAPTURED;
    while ((outcome = capture(self)) == ARC_DBG_NEEDS_ANOTHER) {
        self->evidence.busy |= arc_os_let_others_run();
        self->evidence.slow = arc_os_nanoseconds() > deadline;
    }
    int cause = errno;
    free(self->evidence.prints);
    errno = cause;
    return outcome;
}

static arc_dbg_outcome judge(arc_dbg_captured *captured, arc_dbg_evidence *evidence) {
    bool is_last = captured->snapshot.failed || arc_dbg_confirm(captured, evidence);
    return captured->snapshot.failed ? ARC_DBG_OUT_OF_MEMORY
           : is_last                 ? ARC_DBG_CAPTURED
                                     : ARC_DBG_NEEDS_ANOTHER;
}

/* Takes over later evidence, with room for its table, which the caller fills. */
static bool adopt_evidence(arc_dbg_inquiry *self, arc_dbg_evidence later) {
    later.prints = malloc((later.capacity + (size_t)1) * sizeof *later.prints);
    self->evidence = later;
    return later.prints != NULL;
}

#if ARC_DEBUG
arc_dbg_outcome arc_dbg_capture_in_place(arc_dbg_inquiry *self, arc_dbg_snapshot *snapshot) {
    static const arc_dbg_runtime runtime = {.single_threaded = ARC_DBG_SINGLE_THREADED,
                                            .usable_size = malloc_usable_size};
    arc_dbg_captured captured = {.options = self->options, .runtime = &runtime};
    captured.probe.refused = ARC_OS_MAKES_COPIES && arc_os_is_filtered(); /* it might be fatal */
    arc_dbg_evidence evidence = self->evidence;
    arc_dbg_lock();
    arc_tools_peek_begin();
    if (arc_dbg_read_live_set(&captured)) {
        arc_dbg_find_collectable(&captured);
        arc_dbg_add_details(&captured);
    }
    captured.snapshot.summary.obstacle =
        self->options.scan && self->options.watched      ? ARC_DBG_NO_SCAN
        : self->options.scan || self->options.others_run ? ARC_DBG_NO_COPY
                                                         : ARC_DBG_NO_OBSTACLE;
    arc_dbg_outcome outcome = judge(&captured, &evidence);
    uint32_t count = arc_dbg_object_count(&captured);
    arc_dbg_object *rows =
        outcome == ARC_DBG_CAPTURED ? arc_dbg_capture_array(&captured, count, sizeof *rows) : NULL;
    for (uint32_t i = 0; rows && i < count; i++)
        rows[i] = arc_dbg_row_of(&captured, i);
    arc_tools_peek_end();
    arc_dbg_unlock();
    if (rows) {
        arc_dbg_arena_free(&captured.snapshot.arena, captured.directory.objects.items);
        *snapshot = captured.snapshot;
        snapshot->objects.items = rows;
        snapshot->objects.count = snapshot->objects.capacity = count;
        return outcome;
    }
    uint32_t *earlier = self->evidence.prints;
    bool kept = adopt_evidence(self, evidence) && outcome == ARC_DBG_NEEDS_ANOTHER;
    if (kept && evidence.capacity)
        memcpy(self->evidence.prints, evidence.prints, evidence.capacity * sizeof(uint32_t));
    free(earlier);
    arc_dbg_snapshot_free(&captured.snapshot);
    return kept ? outcome : ARC_DBG_OUT_OF_MEMORY;
}
#endif

#if ARC_OS_MAKES_COPIES

/* The copy's first message. The table of the evidence follows it, or else the snapshot. */
typedef struct copy_verdict {
    arc_dbg_outcome outcome;
    arc_dbg_evidence evidence;
} copy_verdict;

static void work_in_copy(const arc_os_copy *copy, const arc_os_threads *threads, void *context) {
    const arc_dbg_inquiry *self = context;
    arc_os_frozen process = {.threads = *threads, .epoll = copy->epoll};
    process.threads.complete |= !self->options.has_threads;
    if (self->options.scan && !self->options.watched)
        arc_os_describe_copy(&process);
    arc_os_copy_forbid_core();
    arc_dbg_captured captured = {
        .options = self->options, .runtime = &arc_dbg_this_runtime, .progress = copy->note};
    arc_dbg_capture_frozen(&captured, &process);
    copy_verdict verdict;
    memset(&verdict, 0, sizeof verdict); /* Valgrind looks at the padding too */
    verdict.evidence = self->evidence;
    verdict.outcome = judge(&captured, &verdict.evidence);
    if (!arc_os_send(copy->channel, &verdict, sizeof verdict))
        return;
    if (verdict.outcome == ARC_DBG_NEEDS_ANOTHER)
        arc_os_send(copy->channel, verdict.evidence.prints,
                    verdict.evidence.capacity * sizeof(uint32_t));
    else if (verdict.outcome == ARC_DBG_CAPTURED)
        self->send(&captured, copy->channel);
}

static arc_dbg_outcome hear_from_copy(arc_dbg_inquiry *self, int channel) {
    copy_verdict verdict;
    if (!arc_os_receive(channel, &verdict, sizeof verdict))
        return ARC_DBG_COPY_LOST;
    if (verdict.outcome == ARC_DBG_CAPTURED)
        return self->receive(self, channel) ? ARC_DBG_CAPTURED : ARC_DBG_COPY_LOST;
    free(self->evidence.prints);
    if (!adopt_evidence(self, verdict.evidence) || verdict.outcome != ARC_DBG_NEEDS_ANOTHER)
        return ARC_DBG_OUT_OF_MEMORY;
    if (arc_os_receive(channel, self->evidence.prints, self->evidence.capacity * sizeof(uint32_t)))
        return ARC_DBG_NEEDS_ANOTHER;
    self->evidence.captures = self->evidence.capacity = 0;
    return ARC_DBG_COPY_LOST;
}

arc_dbg_outcome arc_dbg_capture_copy(arc_dbg_inquiry *self) {
    arc_dbg_capture_options *options = &self->options;
    arc_os_copy copy = {0};
    if (self->pause)
        self->pause();
    bool started = arc_os_copy_start(&copy, self->caller,
                                     options->scan && options->has_threads && !options->watched,
                                     self->patience, work_in_copy, self);
    int cause = errno;
    if (self->resume)
        self->resume();
    errno = cause;
    if (!started)
        return ARC_DBG_COPY_REFUSED;
    arc_dbg_outcome outcome = hear_from_copy(self, copy.channel);
    uint64_t culprit = arc_os_copy_end(&copy);
    if (outcome != ARC_DBG_COPY_LOST || !culprit || options->shunned_count == ARC_DBG_MOST_SHUNNED)
        return outcome;
    options->no_labels |= culprit == ARC_DBG_IN_DESCRIBE;
    options->shunned[options->shunned_count++] = culprit;
    return ARC_DBG_NEEDS_ANOTHER;
}

#endif
