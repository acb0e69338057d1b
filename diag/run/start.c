#include "diag/run/start.h"

#include "diag/os/freeze.h"
#include "diag/run/baselines.h"
#include "diag/run/exit.h"
#include "diag/run/handover.h"
#include "diag/track/state.h"

arc_dbg_suppressions arc_dbg_suppressed;

static void start(void) {
    arc_dbg_start();
    arc_os_note_filters();
    if (arc_dbg_settings.suppressions[0])
        arc_dbg_suppressions_load(&arc_dbg_suppressed, arc_dbg_settings.suppressions, stderr);
    arc_dbg_baseline_start();
    if (arc_dbg_run_start())
        arc_dbg_prepare_for_endings();
}

__attribute__((constructor(102))) void arc_dbg_start_reporting(void) {
    static ARC_THREAD_LOCAL bool started;
    if (ARC_UNLIKELY(!started))
        arc_os_once(ARC_OS_SETUP_REPORTING, start);
    started = true;
}
