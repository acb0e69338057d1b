/* A key and its map die at once on two threads: arc_attachments_come_due in weak/attached/attachments.c, and
 * clear_weak_map in weak/attached/map.c.
 *
 * The value is released once, and neither the pair nor the map is used after it is freed. */
#include "spin_lock.inc"

bool key_lock, map_lock;
bool key_alive = true;
bool listed = true; /* in the key's annex */
bool in_table = true;
bool map_freed;
byte released; /* the value, and the pair with it */

active proctype key_dies() {
    bool had, took;
    lock(key_lock);
    had = listed;
    listed = false;
    key_alive = false;
#ifdef BROKEN_KEY_UNLOCKED_BEFORE_LEAVING_THE_MAP
    unlock(key_lock);
#endif
    if
    :: had ->
        assert(released == 0 && !map_freed);
        lock(map_lock);
        took = in_table;
        in_table = false;
        assert(!map_freed);
        unlock(map_lock)
    :: else
    fi;
#ifndef BROKEN_KEY_UNLOCKED_BEFORE_LEAVING_THE_MAP
    unlock(key_lock);
#endif
    released = released + took
}

active proctype map_dies() {
    bool took;
    lock(map_lock);
    took = in_table;
    in_table = false;
    unlock(map_lock);
    if
#ifdef BROKEN_NO_LOCK_FOR_A_KEY_THAT_HAS_DIED
    :: took && !key_alive -> released++
#endif
    :: took ->
        lock(key_lock);
        listed = listed && !key_alive;
        unlock(key_lock);
        released++
    :: else
    fi;
    map_freed = true
}

active proctype at_the_end() {
    timeout;
    assert(released == 1 && !listed && map_freed)
}
