/* A spin lock for short sections, which fork does not need to visit.
 *
 * The *epoch* is a number that a forked child has different from its parent. A lock is zero when
 * free, and otherwise holds the epoch in which it was taken. So a child can tell a lock whose
 * holder did not come along, and simply takes it. No fork handler waits for anything, and other
 * libraries' handlers may use the runtime whether they run before or after its own.
 *
 * No hook, fault handler or allocator is called under these locks. TSan does not see them in an
 * uninstrumented library, so they do not hide the program's races. */
#ifndef ARC_OS_LOCK_H
#define ARC_OS_LOCK_H

#include "arc/base/core.h"

typedef uint16_t arc_spin;

#ifdef __wasm__
/* There is one thread, and no fork. */
ARC_INLINE bool arc_spin_lock(arc_spin *lock) {
    (void)lock;
    return false;
}

ARC_INLINE void arc_spin_unlock(arc_spin *lock) {
    (void)lock;
}

#define arc_spin_forget_holders() (void)0
#else
/* Atomic. The epoch; or, while a fork is under way, more, so that the epoch must be looked up. */
ARC_HIDDEN uint64_t arc_fork_state;

bool arc_spin_lock_slow(arc_spin *lock);

/* Returns true if the last holder vanished in a fork, perhaps half way through a change. */
ARC_INLINE bool arc_spin_lock(arc_spin *lock) {
    uint64_t epoch = __atomic_load_n(&arc_fork_state, __ATOMIC_RELAXED);
    if (ARC_LIKELY(epoch <= UINT16_MAX)) {
        arc_spin before = __atomic_exchange_n(lock, (arc_spin)epoch, __ATOMIC_ACQUIRE);
        if (ARC_LIKELY(before != epoch))
            return before != 0;
    }
    return arc_spin_lock_slow(lock);
}

ARC_INLINE void arc_spin_unlock(arc_spin *lock) {
    ARC_ASSERT(__atomic_load_n(lock, __ATOMIC_RELAXED) != 0);
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

/* Registers the fork handlers, once. False for want of memory. */
bool arc_spin_follow_forks(void);

/* Begins a new epoch, in a copy of the process that was made without fork's handlers. */
void arc_spin_forget_holders(void);
#endif

#endif
