/* arc_make_immortal of a shared object while other threads retain and release it: arc_stick,
 * arc_hold and arc_drop_checked in arc/count.c, and their inline forms.
 *
 * Threads that tested the count before it was pinned cannot move it out of the band, so the object
 * is never finalized. */
#include "count_word.inc"

#define USERS 3

proctype user() {
    byte n;
    if
    :: retain(); release()
    :: skip
    fi;
    release()
}

/* Its caller lends it a reference. */
proctype pinner() {
    byte n;
    n = count;
#ifdef BROKEN_PIN_WITHOUT_A_REFERENCE
    release();
#endif
    if
    :: n < BAND -> stick()
    :: else
    fi;
    release()
}

active proctype at_all_times() {
    atomic { count = USERS + 1; run user(); run user(); run user(); run pinner() }
    if
    :: !COUNT_IS_SOUND -> assert(false)
    :: timeout -> assert(pinned)
    fi
}

/* Also refuted: BROKEN_STUCK_AT_THE_EDGE_OF_THE_BAND. */
