/* arc_spin_lock and arc_lock. How a waiter passes the time does not matter to safety. */
inline lock(held) {
    atomic { !held -> held = true }
}

inline unlock(held) {
    held = false
}
