/* Confirming cycles while other threads run. A snapshot is read a word at a time, so a reference
 * that is being moved can be seen twice, and a live cycle can look unreachable. A real leak never
 * changes, so an object that another thread could reach counts as unreachable only if it stays the
 * same while the other threads run. */
#ifndef ARC_DBG_CAPTURE_CONFIRM_H
#define ARC_DBG_CAPTURE_CONFIRM_H

#include "diag/capture/capture.h"

/* Under the mutex, which this may give up for a while; it then takes the snapshot afresh. Each
 * unconfirmed object is marked doubtful, so whatever it holds becomes unexamined too. False for
 * want of memory. */
bool arc_dbg_confirm(arc_dbg_captured *captured);

#endif
