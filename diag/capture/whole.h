/* A *whole* snapshot has its labels and the names of its globals in it, so it needs no source. Only
 * Debug's sites are left as calls, which the modules' files resolve. Both profiles have this. */
#ifndef ARC_DBG_CAPTURE_WHOLE_H
#define ARC_DBG_CAPTURE_WHOLE_H

#include "diag/os/freeze.h"

/* In a frozen copy that was made at any instant: writes a snapshot file to the descriptor, with no
 * malloc, stdio or lock. False for want of memory, if the write fails, or if !arc_dbg_can_snapshot.
 */
bool arc_dbg_snapshot_copy(const arc_os_threads *threads, int descriptor);

/* False in Release while a sanitizer or Valgrind has objects come from malloc, where no census
 * finds them. */
bool arc_dbg_can_snapshot(void);

#endif
