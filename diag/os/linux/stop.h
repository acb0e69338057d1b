/* Stopping the other threads of this process. */
#ifndef DIAG_OS_LINUX_STOP_H
#define DIAG_OS_LINUX_STOP_H

#include "diag/os/linux/tracer.h"

/* All zero is no stop. */
typedef struct arc_stopped_threads {
    arc_tracer *tracer; /* has the threads */
    struct arc_stopper *stopper;
} arc_stopped_threads;

/* Stops all other threads and reads their registers. If the system refuses for any of them, none
 * is stopped and the result is false. The caller has blocked its signals. */
bool arc_stop_others(arc_stopped_threads *stop);

/* Lets them go on, and empties `stop`. */
void arc_resume_others(arc_stopped_threads *stop);

/* How many system call filters the calling thread has. Without /proc, 1 stands for any number. */
unsigned arc_count_filters(void);

#endif
