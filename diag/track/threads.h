/* The threads that have used the runtime. Debug numbers them, to record whose a private object is.
 */
#ifndef ARC_DBG_THREADS_H
#define ARC_DBG_THREADS_H

#include "arc/base/core.h"

ARC_HIDDEN ARC_THREAD_LOCAL uint32_t arc_dbg_my_number;
uint32_t arc_dbg_enrol_thread(void);

/* The calling thread's number, from 1; or 0 if there is no memory to record it. */
ARC_INLINE uint32_t arc_dbg_thread(void) {
    return ARC_LIKELY(arc_dbg_my_number) ? arc_dbg_my_number : arc_dbg_enrol_thread();
}

void arc_dbg_mark_thread_ended(void);

/* Under the mutex. */
bool arc_dbg_thread_has_ended(uint32_t number);
int arc_dbg_thread_tid(uint32_t number);

/* In a forked child: returns whether threads that used the runtime were left behind. */
bool arc_dbg_threads_after_fork(void);

/* Whether any other thread is running, including those that never called the runtime. */
bool arc_dbg_other_threads_run(void);

#endif
