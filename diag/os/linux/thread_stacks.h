/* The threads' stacks in a frozen process. The list of mappings cannot tell where one ends: the
 * kernel splits a stack for advice about its pages, and joins it to its neighbours. So the bounds
 * come from the C library's *record* of the thread, which is beside the thread pointer. */
#ifndef DIAG_OS_LINUX_THREAD_STACKS_H
#define DIAG_OS_LINUX_THREAD_STACKS_H

#include "diag/os/roots.h"

enum {
    /* A record is no larger, and nor are the gaps in thread-local storage. */
    ARC_THREAD_RECORD_SIZE = 4096
};

/* The caller is number 0. */
static inline const arc_os_thread *arc_thread_at(const arc_os_roots *self, size_t index) {
    return index ? &self->process->threads.others[index - 1] : self->process->threads.caller;
}

/* Bounds that hold the thread's record and its static thread-local variables. */
static inline arc_os_bounds arc_thread_locals(const arc_os_roots *self,
                                              const arc_os_thread *thread) {
    size_t reach = self->thread_local_size + ARC_THREAD_RECORD_SIZE;
    return thread->storage > reach
               ? (arc_os_bounds){thread->storage - reach, thread->storage + reach}
               : (arc_os_bounds){0, 0};
}

/* Fills `stacks`, and adds the live part of each as a root. The first thread's is not among them.
 */
void arc_find_stacks(arc_os_roots *self);

/* Adds anonymous memory that no allocator's reader claims, less the stacks in it, as blocks. */
void arc_add_stretch(arc_os_roots *self, uintptr_t start, uintptr_t end);

#endif
