/* Where `arc-leaks --pid` enters a frozen copy that it has made from outside. */
#include "diag/capture/whole.h"
#include "diag/os/attach.h"

void arc_dbg_attach_entry(arc_attach_request *request);

__attribute__((used)) void arc_dbg_attach_entry(arc_attach_request *request) {
    arc_os_serve_request(request, arc_dbg_snapshot_copy);
}

ARC_ATTACH_NOTE(arc_dbg_attach_entry);
