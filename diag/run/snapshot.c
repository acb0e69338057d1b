/* arc_diag_snapshot, in both profiles. The frozen copy sends the snapshot, and the caller saves it.
 */
#include "arc/os/tools.h"
#include "diag/capture/whole.h"
#include "diag/os/control.h"
#include "diag/snapshot/file.h"
#include "diag/track/symbols.h"

#include <errno.h>

enum {
    PATIENCE_SECONDS = 600,
    MOST_RETAKES = 3,
    FEWEST_COPIES_TO_CONFIRM = 3,
    MOST_COPIES_TO_CONFIRM = 24
};

#define SLOW_NANOSECONDS INT64_C(3000000000)

typedef struct job {
    const char *path;
    const arc_os_thread *caller;
    int64_t deadline;    /* after which it takes no copy that it can do without */
    const char *failure; /* what could not be done, or NULL */
    int cause;           /* an errno */
} job;

static bool fail(job *self, const char *failure, int cause) {
    self->failure = failure;
    self->cause = cause;
    return false;
}

static void work_in_copy(const arc_os_copy *copy, const arc_os_threads *threads, void *unused) {
    (void)unused;
    if (!arc_dbg_snapshot_copy(threads, copy->channel))
        *copy->note = ENOMEM;
}

static bool take_snapshot(job *self, arc_dbg_snapshot *snapshot) {
    arc_dbg_snapshot_free(snapshot);
    arc_os_copy copy = {0};
    if (!arc_os_copy_start(&copy, self->caller, !arc_tools_watch_malloc(), PATIENCE_SECONDS,
                           work_in_copy, NULL))
        return fail(self, "the system refused a copy of the process", errno);
    bool whole = !arc_dbg_decode(snapshot, copy.channel, arc_os_receive, UINT64_MAX);
    if (arc_os_copy_end(&copy) == ENOMEM || snapshot->failed)
        return fail(self, "the snapshot does not fit", ENOMEM);
    return whole || fail(self, "the copy of the process was killed, or a hook ended it", EIO);
}

static bool is_suspect(const arc_dbg_object *object) {
    return !(object->flags & (ARC_DBG_IS_REACHED | ARC_DBG_IS_IN_USE));
}

static void *fingerprint(const arc_dbg_snapshot *snapshot, uint32_t index) {
    const arc_dbg_object *object = &snapshot->objects.items[index];
    uint64_t hash = arc_dbg_mix(0, object->references);
    for (uint32_t i = object->first_edge; i < arc_dbg_edges_end(snapshot, index); i++)
        hash = arc_dbg_mix(hash, snapshot->objects.items[snapshot->edges.items[i].target].serial);
    return (void *)(uintptr_t)(hash | 1);
}

/* Marks each suspect as in use unless the later snapshot has it unchanged. Returns how many remain.
 */
static size_t compare(arc_dbg_snapshot *snapshot, arc_dbg_snapshot *later) {
    arc_dbg_map prints = {0};
    for (uint32_t i = 0; i < later->objects.count; i++)
        if (is_suspect(&later->objects.items[i]))
            snapshot->failed |= !arc_dbg_map_put(
                &later->arena, &prints, later->objects.items[i].serial, fingerprint(later, i));
    size_t remaining = 0;
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        arc_dbg_object *object = &snapshot->objects.items[i];
        if (is_suspect(object) &&
            arc_dbg_map_get(&prints, object->serial) != fingerprint(snapshot, i))
            object->flags |= ARC_DBG_IS_IN_USE;
        remaining += is_suspect(object);
    }
    return remaining;
}

/* Without the other threads' registers, an object that no memory points to is only a *suspect*: it
 * may be in a thread's hands. A real leak never changes, so later copies tell the two apart. */
static bool confirm(job *self, arc_dbg_snapshot *snapshot) {
    arc_dbg_snapshot later = {0};
    bool any = false;
    for (size_t i = 0; i < snapshot->objects.count && !any; i++)
        any = is_suspect(&snapshot->objects.items[i]);
    for (int copies = 1;
         any && copies < (arc_os_nanoseconds() < self->deadline ? MOST_COPIES_TO_CONFIRM
                                                                : FEWEST_COPIES_TO_CONFIRM);
         copies++)
        any = take_snapshot(self, &later) && compare(snapshot, &later);
    arc_dbg_snapshot_free(&later);
    return !self->failure;
}

static void resolve_sites(arc_dbg_snapshot *snapshot) {
#if ARC_DEBUG
    arc_dbg_symbols symbols = {0};
    for (uint32_t i = 0; i < snapshot->sites.count && !snapshot->failed; i++)
        arc_dbg_symbolize(&symbols, snapshot, i);
    arc_dbg_symbols_close(&symbols);
#else
    (void)snapshot;
#endif
}

static ARC_NOINLINE void take_and_save(const arc_os_thread *caller, void *context) {
    job *self = context;
    self->caller = caller;
    arc_dbg_snapshot snapshot = {0};
    /* Before the snapshot itself adds to the process's memory. */
    arc_dbg_note_process(&snapshot, "/proc/self/statm");
    uint64_t time_taken = snapshot.summary.taken;
    uint64_t resident = snapshot.summary.resident;
    bool taken = take_snapshot(self, &snapshot);
    for (int retakes = 0; taken && snapshot.summary.disturbed && retakes < MOST_RETAKES &&
                          arc_os_nanoseconds() < self->deadline;
         retakes++)
        taken = take_snapshot(self, &snapshot);
    if (taken && (snapshot.summary.obstacle != ARC_DBG_NO_REGISTERS || confirm(self, &snapshot))) {
        snapshot.summary.taken = time_taken;
        snapshot.summary.resident = resident;
        resolve_sites(&snapshot);
        if (snapshot.failed)
            fail(self, "the snapshot does not fit", ENOMEM);
        else if (!arc_dbg_save(&snapshot, self->path))
            fail(self, "the file cannot be written", errno);
    }
    arc_dbg_snapshot_free(&snapshot);
}

bool arc_diag_snapshot(const char *path) {
    int saved_errno = errno;
    int cancellation = arc_os_forbid_cancellation();
    job self = {.path = path, .deadline = arc_os_nanoseconds() + SLOW_NANOSECONDS};
    arc_tools_hide_begin();
    if (!path || !*path)
        fail(&self, "the path is empty", EINVAL);
    else if (!arc_dbg_can_snapshot())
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
