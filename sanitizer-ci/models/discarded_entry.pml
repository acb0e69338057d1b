/* A registry entry is discarded and used again, while loads of its first target are still under
 * way: discard and populate in weak/registry/supply.c, against resolve in weak/registry/registry.c. A discard makes
 * the whole entry zero, its lock included.
 *
 * A load gives its own target or NULL, and touches no freed memory. */
#include "spin_lock.inc"

#define NONE 0
#define OLD 1
#define NEW 2
#define SHARED_TARGET 1
#ifdef BROKEN_GENERATION_ZERO_IS_GIVEN_OUT
#define FIRST_GENERATION 0
#else
#define FIRST_GENERATION 2
#endif

byte entry_state = FIRST_GENERATION + SHARED_TARGET;
byte entry_target = OLD;
bool entry_lock;

bool freed[3];
byte new_generation;
bool new_is_observed;

inline resolve(generation, own) {
    state = entry_state;
    assert(state != generation); /* that would be taken for a live private target */
    if
    :: state == generation + SHARED_TARGET ->
        lock(entry_lock);
        if
        :: entry_state == state ->
            target = entry_target;
            assert(target == own && !freed[target])
        :: else
        fi;
        unlock(entry_lock)
    :: else
    fi
}

inline die(target) {
    lock(entry_lock);
    entry_state++;
    unlock(entry_lock);
    entry_target = NONE;
    freed[target] = true
}

active [2] proctype late_loader() {
    byte state, target;
    resolve(FIRST_GENERATION, OLD)
}

active proctype new_loader() {
    byte state, target;
    new_is_observed;
    resolve(new_generation, NEW)
}

active proctype owner() {
    byte generation;
    die(OLD);

#ifndef BROKEN_DISCARD_WITHOUT_THE_LOCK
    lock(entry_lock);
#endif
    generation = entry_state;
    if
    :: d_step { entry_state = 0; entry_target = NONE; entry_lock = false }
#ifndef BROKEN_DISCARD_WITHOUT_THE_LOCK
    :: unlock(entry_lock) /* the kernel refused */
#endif
    fi;

#ifdef BROKEN_GENERATIONS_START_AGAIN
    generation = FIRST_GENERATION;
#endif
    entry_state = generation;

    entry_target = NEW;
    entry_state = generation + SHARED_TARGET;
    new_generation = generation;
    new_is_observed = true;
    die(NEW)
}
