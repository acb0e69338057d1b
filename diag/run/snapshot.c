/* arc_diag_snapshot, in both profiles. The frozen copy sends the snapshot, and the caller passes it
 * on to the file a piece at a time, so that its own memory hardly grows. */
#include "arc/os/tools.h"
#include "diag/capture/globals.h"
#include "diag/capture/inside.h"
#include "diag/capture/rows.h"
#include "diag/os/control.h"
#include "diag/os/mappings.h"
#include "diag/snapshot/file.h"

#if ARC_DEBUG
#include "diag/track/symbols.h"
#endif

#include <errno.h>

enum {
    PATIENCE_SECONDS = 600
};

typedef struct job {
    const char *path;
    const char *failure; /* what could not be done, or NULL */
    int cause;           /* an errno */
} job;

typedef struct saving {
    arc_dbg_inquiry inquiry; /* first, so that its functions can find the rest */
    job *job;
} saving;

static bool fail(job *self, const char *failure, int cause) {
    self->failure = failure;
    self->cause = cause;
    return false;
}

#if ARC_DEBUG
/* Finding functions and lines takes malloc, which the copy cannot use. So the copy sends its call
 * stacks, as a snapshot with no objects, and the program sends that back with their frames. */
static bool ask_for_frames(arc_dbg_snapshot *snapshot, int channel) {
    arc_dbg_snapshot stacks = {.text = snapshot->text,
                               .sites = snapshot->sites,
                               .calls = snapshot->calls,
                               .modules = snapshot->modules};
    arc_dbg_snapshot named = {.arena.memory = snapshot->arena.memory};
    if (!arc_dbg_encode(&stacks, channel, arc_os_send) ||
        arc_dbg_decode(&named, channel, arc_os_receive, UINT64_MAX))
        return false;
    snapshot->text = named.text;
    snapshot->sites = named.sites;
    snapshot->frames = named.frames;
    snapshot->summary.no_lines = named.summary.no_lines;
    return true;
}

static bool give_frames(job *self, int channel) {
    arc_dbg_snapshot stacks = {0};
    arc_dbg_symbols symbols = {0};
    bool given = !arc_dbg_decode(&stacks, channel, arc_os_receive, UINT64_MAX);
    for (uint32_t i = 0; given && i < stacks.sites.count && !stacks.failed; i++)
        arc_dbg_symbolize(&symbols, &stacks, i);
    arc_dbg_symbols_close(&symbols);
    given = stacks.failed ? fail(self, "the snapshot does not fit", ENOMEM)
                          : given && arc_dbg_encode(&stacks, channel, arc_os_send);
    arc_dbg_snapshot_free(&stacks);
    return given;
}
#else
#define ask_for_frames(snapshot, channel) true
#define give_frames(self, channel) true
#endif

static int open_own_module(const arc_dbg_module *module, void *unused) {
    (void)unused;
    return arc_os_open_mapped_file("/proc/self", module->path);
}

static bool send_with_names(arc_dbg_captured *captured, int channel) {
    arc_dbg_name_globals(&captured->snapshot, open_own_module, NULL);
    return ask_for_frames(&captured->snapshot, channel) && arc_dbg_send_snapshot(captured, channel);
}

static bool receive_into_file(arc_dbg_inquiry *inquiry, int channel) {
    job *self = ((saving *)inquiry)->job;
    return give_frames(self, channel) &&
           (arc_dbg_save_stream(channel, arc_os_receive, self->path) ||
            (errno && fail(self, "the file cannot be written", errno)));
}

static ARC_NOINLINE void take_and_save(const arc_os_thread *caller, void *context) {
    job *self = context;
    bool has_threads = arc_os_other_threads_exist(false);
    saving work = {.inquiry = {.options = {.has_threads = has_threads,
                                           .others_run = has_threads,
                                           .any_instant = true,
                                           .scan = true,
                                           .details = true,
                                           .watched = arc_tools_watch_malloc(),
                                           .summary.pid = arc_os_process_id()},
                               .caller = caller,
                               .patience = PATIENCE_SECONDS,
                               .send = send_with_names,
                               .receive = receive_into_file},
                   .job = self};
    arc_dbg_note_process(&work.inquiry.options.summary, "/proc/self/statm");
    arc_dbg_outcome outcome = arc_dbg_inquire(&work.inquiry, arc_dbg_capture_copy);
    if (outcome == ARC_DBG_COPY_REFUSED)
        fail(self, "the system refused a copy of the process", errno);
    else if (outcome == ARC_DBG_OUT_OF_MEMORY)
        fail(self, "the snapshot does not fit", ENOMEM);
    else if (outcome == ARC_DBG_COPY_LOST && !self->failure)
        fail(self, "the copy of the process was killed, or a hook ended it", EIO);
}

bool arc_diag_snapshot(const char *path) {
    int saved_errno = errno;
    int cancellation = arc_os_forbid_cancellation();
    job self = {.path = path};
    arc_tools_hide_begin();
    if (!path || !*path)
        fail(&self, "the path is empty", EINVAL);
    else if (!ARC_DEBUG && arc_tools_watch_malloc())
        fail(&self, "Release cannot find its objects under a sanitizer or Valgrind", ENOTSUP);
    else
        arc_os_from_here(take_and_save, &self);
    arc_tools_hide_end();
    if (self.failure)
        (void)fprintf(stderr, "arcrt: no snapshot in %s: %s (%s)\n", path ? path : "NULL",
                      self.failure, strerror(self.cause));
    arc_os_restore_cancellation(cancellation);
    errno = self.failure ? self.cause : saved_errno;
    return !self.failure;
}
