/* The dying state: arc_death_begin in arc/death.c and observe in weak/registry/registry.c. The finalizer
 * retains, releases and observes its object, while two threads load an older observer and another
 * takes over the registry entry.
 *
 * The finalizer runs once, no load succeeds once the count has reached zero, and an observer made
 * of the dying object names nobody else. */
#include "spin_lock.inc"

#define SELF 0
#define STRANGER 1
#define EMPTY 255

byte count = 1;
bool observed = true; /* the info holds the entry's index */
bool dying;
bool reached_zero;
byte finalized;

byte generation;
byte entry_target = SELF;
bool entry_lock;
bool entry_free;

inline arc_death_begin() {
#ifdef BROKEN_COUNT_RESTORED_BEFORE_INVALIDATION
    count = 1;
#endif
    lock(entry_lock);
    generation++;
    unlock(entry_lock);
    entry_free = true;
#ifndef BROKEN_COUNT_LEFT_AT_ZERO
    count = 1;
#endif
#ifndef BROKEN_INDEX_KEPT_WHILE_DYING
    atomic { observed = false; dying = true }
#endif
}

inline finalize() {
    finalized++;
    count++;
    atomic { count--; assert(count != 0) } /* at zero, a second death would begin */
    made = (dying && !observed -> EMPTY : generation);
    atomic { assert(made != generation || entry_target == SELF) }
    assert(count == 1) /* arc_require_unreferenced */
}

inline release() {
    atomic { count--; last = (count == 0); reached_zero = reached_zero || last }
    if
    :: last -> arc_death_begin(); finalize()
    :: else
    fi
}

active proctype owner() {
    bool last;
    byte made;
    release()
}

active [2] proctype loader() {
    bool got, last;
    byte made;
    lock(entry_lock);
    if
    :: generation == 0 ->
        atomic { got = (count != 0); count = count + got; assert(!got || !reached_zero) }
    :: else
    fi;
    unlock(entry_lock);
    if
    :: got -> release()
    :: else
    fi
}

active proctype recycler() {
    entry_free;
    entry_target = STRANGER
}

active proctype at_the_end() {
    timeout;
    assert(finalized == 1)
}
