#include "arc/heap/idle.h"

#include "arc/os/lock.h"

static arc_spin keepers_lock;
static arc_keeper *keepers; /* under the lock, as is the next */
static uint16_t keepers_epoch;
static size_t last_idle; /* atomic */

/* A lock that is held has the epoch in it (arc/os/lock.h). */
static void lock_keepers(void) {
    arc_spin_lock(&keepers_lock);
    uint16_t epoch = __atomic_load_n(&keepers_lock, __ATOMIC_RELAXED);
    keepers = epoch == keepers_epoch ? keepers : NULL;
    keepers_epoch = epoch;
}

ARC_COLD void arc_keeper_join(arc_keeper *keeper, size_t (*kept)(const arc_thread_state *thread)) {
    lock_keepers();
    *keeper = (arc_keeper){keepers, &keepers, arc_this_thread(), kept, keepers_epoch};
    if (keepers)
        keepers->link = &keeper->next;
    keepers = keeper;
    arc_spin_unlock(&keepers_lock);
}

ARC_COLD void arc_keeper_leave(arc_keeper *keeper) {
    lock_keepers();
    if (keeper->epoch == keepers_epoch && (*keeper->link = keeper->next))
        keeper->next->link = keeper->link;
    __atomic_store_n(&last_idle, 0, __ATOMIC_RELAXED);
    arc_spin_unlock(&keepers_lock);
}

ARC_COLD size_t arc_idle_measure(void) {
    size_t bytes = 0;
    lock_keepers();
    for (const arc_keeper *keeper = keepers; keeper; keeper = keeper->next)
        bytes += keeper->thread != arc_this_thread() ? keeper->kept(keeper->thread) : 0;
    __atomic_store_n(&last_idle, bytes, __ATOMIC_RELAXED);
    arc_spin_unlock(&keepers_lock);
    return bytes;
}

size_t arc_idle_bytes(void) {
    return __atomic_load_n(&last_idle, __ATOMIC_RELAXED);
}

ARC_COLD void arc_idle_wait(void) {
    arc_spin_lock(&keepers_lock);
    arc_spin_unlock(&keepers_lock);
}
