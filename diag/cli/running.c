/* --pid: the snapshot of a running process. */
#include "diag/cli/attach/attach.h"
#include "diag/cli/snapshot.h"
#include "diag/snapshot/file.h"

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

static bool load_taken(arc_dbg_snapshot *snapshot, int file, int pid) {
    const char *refusal =
        lseek(file, 0, SEEK_SET) == 0 ? arc_dbg_load(snapshot, file) : "it is lost";
    if (refusal)
        warnx("cannot read the snapshot of process %d: %s", pid, refusal);
    /* In a container, the process knows itself by another number. */
    snapshot->summary.pid = pid;
    return !refusal;
}

bool take_snapshot(const invocation *self, arc_dbg_snapshot *snapshot, bool *whole,
                   const char *directory) {
    int file = memfd_create("snapshot", MFD_CLOEXEC);
    if (file < 0)
        err(STATUS_UNCHECKED, "cannot make room for a snapshot");
    int ending = 0;
    attach_result taken = attach_snapshot(self->pid, self->module, file, &ending);
    if (ending) {
        rmdir(directory);
        (void)raise(ending);
    }
    bool loaded = taken != ATTACH_FAILED && load_taken(snapshot, file, self->pid);
    close(file);
    *whole = taken == ATTACH_WHOLE;
    if (loaded) {
        arc_dbg_note_process(snapshot, text_of("/proc/%d/statm", self->pid));
        name_calls(snapshot, self->pid);
    }
    return loaded;
}
