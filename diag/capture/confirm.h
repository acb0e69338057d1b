/* Confirming leaks while other threads run. A reference that a thread is moving by plain assignment
 * is in two places for a moment, so a live cycle can look unreachable; one that is passing through
 * a pipe is in none, so its object can look lost. A real leak never changes. So an object that
 * another thread could be using counts as leaked only if it is the same in several looks. */
#ifndef ARC_DBG_CAPTURE_CONFIRM_H
#define ARC_DBG_CAPTURE_CONFIRM_H

#include "diag/capture/look.h"

/* Takes as many looks as it needs, and leaves the last. There, a cycle that is not confirmed is
 * doubtful, and a lost object that is not confirmed is reached. False for want of memory. */
bool arc_dbg_look_until_sure(arc_dbg_captured *captured);

#endif
