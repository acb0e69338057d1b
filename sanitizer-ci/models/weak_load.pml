/* Weak loads of a shared target against its last release, while its entry is recycled for another
 * object: resolve, hold_unless_zero and arc_registry_invalidate in weak/registry/registry.c.
 *
 * A load touches no freed memory and gives its own target or NULL, never an object after a NULL.
 * The target is finalized once. */
#include "spin_lock.inc"

#define TARGET 0
#define STRANGER 1
#define NONE 2
#define SHARED_TARGET 1
#define GENERATION 0 /* of the observer that the loaders hold */

byte count[2] = 1;
bool freed[2];
byte finalized;
bool seen_null;

byte entry_state = GENERATION + SHARED_TARGET;
byte entry_target = TARGET;
bool entry_lock;
bool entry_free;

inline release() {
    atomic { assert(!freed[TARGET]); count[TARGET]--; n = count[TARGET] }
    if
    :: n == 0 ->
#ifdef BROKEN_INVALIDATE_WITHOUT_THE_LOCK
        entry_state = GENERATION + 2;
#else
        lock(entry_lock);
        entry_state = GENERATION + 2;
        unlock(entry_lock);
#endif
        entry_target = NONE; /* the free list's link */
        entry_free = true;
        count[TARGET] = 1; /* arc_death_begin */
        finalized++;
        freed[TARGET] = true
    :: else
    fi
}

inline hold_unless_zero() {
    do
    :: atomic { assert(got != NONE && !freed[got]); n = count[got] }
        if
#ifndef BROKEN_HOLD_FROM_ZERO
        :: n == 0 -> got = NONE; break
#endif
        :: else
        fi;
        atomic {
            assert(!freed[got]);
            if
            :: count[got] == n -> count[got]++; break
            :: else
            fi
        }
    od
}

active [3] proctype loader() {
    byte got, n;
    bool after_null;
    atomic { got = NONE; after_null = seen_null }
    if
    :: entry_state == GENERATION + SHARED_TARGET ->
        lock(entry_lock);
        if
#ifdef BROKEN_NO_RECHECK
        :: true ->
#else
        :: entry_state == GENERATION + SHARED_TARGET ->
#endif
            got = entry_target;
            hold_unless_zero()
        :: else
        fi;
        unlock(entry_lock)
    :: else
    fi;
    if
    :: got == NONE -> seen_null = true
    :: else ->
        assert(got == TARGET && !after_null && finalized == 0);
        release()
    fi
}

active proctype owner() {
    byte n;
    release()
}

/* enrol, which takes no lock. */
active proctype recycler() {
    entry_free;
    entry_target = STRANGER;
    entry_state = entry_state + SHARED_TARGET
}

active proctype at_the_end() {
    timeout;
    assert(finalized == 1 && count[STRANGER] == 1)
}
