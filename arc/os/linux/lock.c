#include "arc/os/lock.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* arc_fork_state is  pid << 32 | forks << 16 | epoch.  `forks` counts the forks under way in the
 * process `pid`, and both are zero when there is none. A child inherits its parent's pid there, so
 * whichever of its threads first wants a lock notices the fork, even in a handler that runs before
 * after_fork_in_child. */
#define ONE_FORK ((uint64_t)1 << 16)

uint64_t arc_fork_state = 1;

static ARC_THREAD_LOCAL uint16_t epoch_at_fork;

static uint64_t load_state(void) {
    return __atomic_load_n(&arc_fork_state, __ATOMIC_RELAXED);
}

static bool replace_state(uint64_t before, uint64_t after) {
    return __atomic_compare_exchange_n(&arc_fork_state, &before, after, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

static uint64_t next_epoch(uint64_t state) {
    return (uint16_t)state % UINT16_MAX + 1U;
}

/* The state, once any fork that made this process has been noticed. */
static uint64_t settled_state(void) {
    for (;;) {
        uint64_t state = load_state();
        if (state < ONE_FORK || state >> 32 == (uint64_t)getpid())
            return state;
        replace_state(state, next_epoch(state));
    }
}

static ARC_COLD void before_fork(void) {
    uint64_t state = 0;
    do
        state = settled_state();
    while (!replace_state(state, (uint64_t)getpid() << 32 | (uint32_t)(state + ONE_FORK)));
    epoch_at_fork = (uint16_t)state;
}

static ARC_COLD void after_fork_in_parent(void) {
    uint64_t state = 0;
    do
        state = load_state();
    while (
        !replace_state(state, (uint32_t)state < 2 * ONE_FORK ? (uint16_t)state : state - ONE_FORK));
}

/* This does not go by the pid, which a child in a new namespace may share with its parent. */
static ARC_COLD void after_fork_in_child(void) {
    uint64_t state = load_state();
    if ((uint16_t)state == epoch_at_fork)
        replace_state(state, next_epoch(state));
}

bool arc_spin_follow_forks(void) {
    return pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

void arc_spin_forget_holders(void) {
    __atomic_store_n(&arc_fork_state, next_epoch(load_state()), __ATOMIC_RELAXED);
}

/* Spins briefly, then yields, then sleeps: a holder of lower real-time priority runs only if this
 * thread sleeps. The raw call keeps a weak load from being a cancellation point. It takes
 * seconds and nanoseconds as two longs, whatever the size of time_t. */
bool arc_spin_lock_slow(arc_spin *lock) {
    enum {
        SPINS = 200,
        YIELDS = 20
    };
    arc_spin epoch = (arc_spin)settled_state();
    for (unsigned tries = 0;; tries += tries < SPINS + YIELDS) {
        arc_spin before = __atomic_load_n(lock, __ATOMIC_RELAXED);
        if (before != epoch)
            before = __atomic_exchange_n(lock, epoch, __ATOMIC_ACQUIRE);
        if (before != epoch)
            return before != 0;
        if (tries == SPINS + YIELDS)
            syscall(SYS_nanosleep, (const long[]){0, 50000}, NULL);
        else if (tries >= SPINS)
            sched_yield();
    }
}
