/* Loads, stores and compare-exchanges of one arc_atomic: arc/values/atomic.c.
 *
 * No load retains a value that has died, each value dies once, and no finalizer, which may use
 * the slot itself, runs under the lock. */
#include "spin_lock.inc"

#define VALUES 3

byte count[VALUES] = 1; /* the slot owns value 0, and each writer one of the others */
byte finalized[VALUES];
byte slot = 0;
bool slot_lock;
byte holder = 255;

inline enter() {
    atomic { lock(slot_lock); holder = _pid }
}

inline leave() {
    atomic { holder = 255; unlock(slot_lock) }
}

inline retain(value) {
    atomic { assert(count[value] > 0); count[value]++ }
}

inline release(value) {
    atomic {
        assert(count[value] > 0);
        count[value]--;
        if
        :: count[value] == 0 -> assert(holder != _pid); finalized[value]++
        :: else
        fi
    }
}

/* The first stores; the second stores only in place of value 0. */
active [2] proctype writer() {
    byte mine = _pid + 1;
    byte old;
    enter();
    old = slot;
    if
    :: _pid == 0 || old == 0 ->
        retain(mine);
        slot = mine;
#ifdef BROKEN_RELEASE_UNDER_THE_LOCK
        release(old);
        leave()
#else
        leave();
        release(old)
#endif
    :: else -> leave()
    fi;
    release(mine)
}

active [2] proctype reader() {
    byte value;
    enter();
    value = slot;
#ifdef BROKEN_RETAIN_AFTER_THE_UNLOCK
    leave();
    retain(value);
#else
    retain(value);
    leave();
#endif
    assert(finalized[value] == 0);
    release(value)
}

active proctype at_the_end() {
    timeout;
    assert(slot == 1 && count[1] == 1 && finalized[0] == 1 && finalized[2] == 1)
}
