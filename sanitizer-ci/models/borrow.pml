/* Borrowing from an arc_atomic (arc/object/hazard_pointers.h). Two readers borrow, and a writer replaces the
 * value twice. Objects are 1, 2 and 3, and each starts with the slot's reference.
 *
 * A reader never uses a dead object, and in the end every replaced object has died exactly once. */
#define READERS 2
#define PAID 10

byte slot = 1;
byte count[4] = 1;
byte mark[READERS];

inline release(object) {
    atomic { assert(count[object] > 0); count[object]-- }
}

inline clear_mark() {
    atomic { paid = mark[_pid] > PAID; mark[_pid] = 0 }
    if
    :: paid -> release(value)
    :: else
    fi
}

active [READERS] proctype reader() {
    byte value;
    bool paid;
    value = slot;
    mark[_pid] = value;
    if
#ifdef BROKEN_SLOT_NOT_READ_AGAIN
    :: true ->
#else
    :: slot == value ->
#endif
        assert(count[value] > 0);
        clear_mark()
    :: else -> clear_mark()
    fi
}

inline pay() {
    i = 0;
    do
    :: i == READERS -> break
    :: else ->
        if
        :: mark[i] == old ->
#ifndef BROKEN_TAGGED_BEFORE_COUNTED
            count[old]++;
#endif
            atomic {
                tagged = mark[i] == old;
                if
                :: tagged -> mark[i] = old + PAID
                :: else
                fi
            }
#ifdef BROKEN_TAGGED_BEFORE_COUNTED
            atomic { assert(count[old] > 0); count[old]++ }
#endif
            if
            :: tagged
            :: else -> release(old)
            fi
        :: else
        fi;
        i++
    od
}

active proctype writer() {
    byte old, i;
    bool tagged;
    do
    :: slot == 3 -> break
    :: else ->
        atomic { old = slot; slot++ }
        pay();
        release(old)
    od
}

active proctype at_the_end() {
    timeout;
    assert(count[1] == 0 && count[2] == 0 && count[3] == 1)
}
