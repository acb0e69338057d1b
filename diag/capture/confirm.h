/* Confirming leaks while other threads run. A reference that a thread is moving by plain assignment
 * is in two places for a moment, so a live cycle can look unreachable; one that is passing through
 * a pipe is in none, so its object can look lost. A real leak never changes. So an object that
 * another thread could be using is only a *suspect* until it has been the same in several captures.
 */
#ifndef ARC_DBG_CAPTURE_CONFIRM_H
#define ARC_DBG_CAPTURE_CONFIRM_H

#include "diag/capture/capture.h"

/* What one capture passes on to the next. All zero is before the first. */
typedef struct arc_dbg_evidence {
    uint32_t captures;
    uint32_t retakes; /* of captures that caught a thread in a change */
    bool busy;        /* some other thread has been seen at work */
    bool slow;        /* the captures have taken long already */

    /* A hash table of the fingerprints of those that were suspects in every capture so far. */
    uint32_t capacity;
    uint32_t *prints;
} arc_dbg_evidence;

/* Returns true if this capture is the last that is needed. A cycle that is not confirmed is then
 * doubtful in it, and a lost object that is not confirmed is reached. Otherwise it updates the
 * evidence, whose table may then be in the capture's arena. Sets `failed` for want of memory. */
bool arc_dbg_confirm(arc_dbg_captured *captured, arc_dbg_evidence *evidence);

#endif
