#include "diag/capture/runtime.h"

#include "arc/heap/area_map.h"
#include "arc/os/linux/libc.h"
#include "arc/os/process.h"
#include "diag/os/inspect.h"
#include "weak/attached/map.h"

#if ARC_DEBUG
#include "diag/track/areas.h"
#include "diag/track/live.h"
#include "diag/track/modules.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#endif

#include <malloc.h>

#define VARIABLE(name)                                                                             \
    { &(name), sizeof(name) }

__attribute__((used)) const arc_dbg_runtime arc_dbg_this_runtime = {
    .debug = ARC_DEBUG,
    .musl = ARC_MUSL,
    .in_use = &arc_os_in_use,
    .single_threaded = ARC_DBG_SINGLE_THREADED,
    .sanitizers = &arc_os_sanitizers,
    .allocate = malloc,
    .usable_size = malloc_usable_size,
    .variables = {
        VARIABLE(arc_fork_state),
        VARIABLE(arc_area_sheets), /* NOLINT(bugprone-sizeof-expression) */
        VARIABLE(arc_impl_registry),
        VARIABLE(arc_weak_map_type_in_use), /* NOLINT(bugprone-sizeof-expression) */
#if ARC_DEBUG
        VARIABLE(arc_dbg_areas),
        VARIABLE(arc_dbg_branches),
        VARIABLE(arc_dbg_gates),
        VARIABLE(arc_dbg_leaves), /* NOLINT(bugprone-sizeof-expression) */
        VARIABLE(arc_dbg_modules),
        VARIABLE(arc_dbg_objects_moving),
        VARIABLE(arc_dbg_settings),
        VARIABLE(arc_dbg_sites),
        VARIABLE(arc_dbg_totals),
#endif
    }};

ARC_DBG_DEFINE_NOTE();
