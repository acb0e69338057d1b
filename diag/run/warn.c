/* Warnings from arcrt-clang, which cannot name the program's lines itself. */
#include "arc/os/tools.h"
#include "diag/track/state.h"
#include "diag/track/symbols.h"

uint32_t arc_impl_diag_site(void) {
    ARC_ENTRY();
    return arc_dbg_current_site(arc_dbg_settings.stack_depth);
}

void arc_impl_diag_warn(const char *message, const char *verb, uint32_t site) {
    char stack[1024] = "";
    int cancellation = arc_os_forbid_cancellation();
    arc_tools_hide_begin();
    arc_dbg_append_stacks(&(arc_dbg_shown_stack){verb, site, ARC_DBG_FRAMES_SHOWN}, 1, stack,
                          sizeof stack);
    arc_tools_hide_end();
    (void)fprintf(stderr, "arcrt: %s%s\n", message, stack);
    arc_os_restore_cancellation(cancellation);
}
