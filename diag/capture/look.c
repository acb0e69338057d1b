/* The copy sends its snapshot, and then stays to answer for labels: each request is an object's
 * index, and each answer a label of fixed size. */
#include "diag/capture/look.h"

#include "arc/os/tools.h"
#include "diag/capture/frozen.h"
#include "diag/snapshot/file.h"
#include "diag/track/modules.h"
#include "diag/track/state.h"

enum {
    /* For a copy that hangs where its own guard cannot tell. */
    PATIENCE_SECONDS = 20,
    OBJECTS_A_SECOND = 50000
};

static void serve_labels(const arc_dbg_captured *self, int channel) {
    uint32_t index = 0;
    for (size_t failures = 0;
         arc_os_receive(channel, &index, sizeof index) && index < self->snapshot.objects.count;) {
        char label[ARC_DBG_LABEL_SIZE] = "";
        arc_dbg_describe_in_copy(self, index, label, &failures);
        arc_os_send(channel, label, sizeof label);
    }
}

static void work_in_copy(const arc_os_copy *copy, const arc_os_threads *threads, void *context) {
    arc_dbg_captured *self = context;
    bool whole = arc_dbg_capture_in_copy(self, *threads, &(arc_os_survey){0});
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
    bool copied =
        ARC_OS_MAKES_COPIES && self->options.copy && !arc_os_is_filtered() && look_at_copy(self);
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
