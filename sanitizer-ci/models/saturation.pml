/* Retains and weak loads push a shared count over the limit while its owners let go: arc_hold in
 * arc/count.c and hold_unless_zero in weak/registry/registry.c.
 *
 * The count is exact until it sticks, never wraps, and is never stuck after it has reached zero. */
#include "count_word.inc"

#define OWNERS 2

proctype owner() {
    byte n;
    if
    :: retain(); assert(!dead); release()
    :: skip
    fi;
    release()
}

/* It has no reference until its compare-exchange succeeds, and may stick the count only then. The
 * entry's lock, which keeps the memory valid meanwhile, is the subject of weak_load.pml. */
proctype weak_loader() {
    byte n;
    do
    :: n = count;
        if
        :: n == 0 -> goto done
        :: n >= BAND -> pinned = true; break
#ifdef BROKEN_LOADER_STICKS_WITHOUT_A_REFERENCE
        :: n >= LIMIT && n < BAND -> break
#endif
        :: else ->
            atomic {
                if
                :: count == n -> count++; break
                :: else
                fi
            }
        fi
    od;
    if
    :: n >= LIMIT && n < BAND -> stick()
    :: else
    fi;
    assert(!dead);
    release();
done:
    skip
}

active proctype at_all_times() {
    atomic { count = OWNERS; run owner(); run owner(); run weak_loader() }
    if
    :: !COUNT_IS_SOUND -> assert(false)
    :: timeout -> assert(pinned || (dead && count == 0))
    fi
}

/* Also refuted: BROKEN_NO_GUARD_ZONE. */
