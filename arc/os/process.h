/* The runtime's locks, and what happens when a thread ends or the process forks.
 *
 * Lock order: a spin lock, then Debug's mutex, then the core's. No hook runs under the core's mutex
 * or a spin lock. */
#ifndef ARC_PROCESS_H
#define ARC_PROCESS_H

#include "arc/base/core.h"

/* Arranges for the calling thread's end to be noticed, and gives it an id. */
void arc_thread_attach_slow(void);

ARC_INLINE void arc_thread_attach(void) {
    if (ARC_UNLIKELY(!arc_thread.attached))
        arc_thread_attach_slow();
}

/* The mutex over the page pool and the registry's free entries. */
void arc_lock(void);
void arc_unlock(void);

/* A lock for sections of a few instructions, each of which is complete after one store. It holds
 * zero, or the fork epoch in which it was taken: a child treats its parent's holders as gone, so
 * fork need not visit these locks. TSan does not see it in an uninstrumented library. */
ARC_HIDDEN uint16_t arc_fork_epoch;

void arc_spin_lock_slow(uint16_t *lock);

ARC_INLINE void arc_spin_lock(uint16_t *lock) {
    uint16_t epoch = arc_fork_epoch;
    if (ARC_UNLIKELY(__atomic_exchange_n(lock, epoch, __ATOMIC_ACQUIRE) == epoch))
        arc_spin_lock_slow(lock);
}

ARC_INLINE void arc_spin_unlock(uint16_t *lock) {
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

#endif
