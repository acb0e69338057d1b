/* Debug's process-wide state: its settings, its mutex, and the threads that it knows. */
#ifndef DIAG_STATE_H
#define DIAG_STATE_H

#include "arc/debug.h"
#include "diag/options.h"
#include "diag/suppress.h"

/* Set once by diag_start, with paths made absolute. */
ARC_HIDDEN diag_options diag_settings;
ARC_HIDDEN diag_suppressions diag_suppressed;

/* Under the mutex. The arena holds what lasts as long as the process. */
ARC_HIDDEN diag_arena diag_lasting;
ARC_HIDDEN uint64_t diag_last_serial; /* objects are numbered from 1, in order of birth */
ARC_HIDDEN uint64_t diag_fork_serial; /* the last one made before this process was forked */
ARC_HIDDEN bool diag_forked;

void diag_start(void);

/* The mutex over all of Debug's tables. It is recursive, since the analysis calls hooks under it.
 * TSan sees neither it nor what is done under it. */
void diag_lock(void);
void diag_unlock(void);

ARC_HIDDEN ARC_THREAD_LOCAL uint32_t diag_my_number;
uint32_t diag_enrol_thread(void);

/* The calling thread's number, from 1; or 0 if there is no memory to record it. */
ARC_INLINE uint32_t diag_thread(void) {
    return ARC_LIKELY(diag_my_number) ? diag_my_number : diag_enrol_thread();
}

void diag_mark_thread_ended(void);

/* Under the mutex. */
bool diag_thread_has_ended(uint32_t number);
int diag_thread_tid(uint32_t number);

/* Whether any other thread is running, including those that never called the runtime. */
bool diag_other_threads_run(void);

/* The calling thread's stack, or all of memory if that cannot be found out. */
typedef struct diag_bounds {
    uintptr_t low;
    uintptr_t high;
} diag_bounds;

diag_bounds diag_stack_bounds(void);

#endif
