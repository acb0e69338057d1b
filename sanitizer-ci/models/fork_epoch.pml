/* A fork against the lock of arc/os/lock.h, as the child sees it. A thread of the parent vanishes
 * at any step. A child handler that is older than the runtime's starts a thread and takes the lock,
 * and then the runtime's own handler runs.
 *
 * The living exclude one another, never wait for the vanished thread, and are told when it may have
 * left a change half made. */
#define PARENT 1
#define CHILD 2

byte pid_now = PARENT;
byte epoch = 1;   /* these two are arc_fork_state, and change together */
byte forking_pid; /* or 0 */
byte lock_word;

byte inside; /* the living threads that hold the lock */
bool torn;

/* settled_state. With one fork, a compare-and-swap that fails finds the work done. */
inline settle() {
    d_step {
#ifndef BROKEN_ONLY_THE_HANDLER_NOTICES
        if
        :: forking_pid && forking_pid != pid_now -> epoch++; forking_pid = 0
        :: else
        fi;
#endif
        mine = epoch
    }
}

inline use_the_lock() {
    settle();
    do
    :: d_step {
            before = lock_word;
            lock_word = mine;
            assert(before != mine || inside > 0 || pid_now == PARENT);
            inside = inside + (before != mine)
        }
        if
        :: before != mine -> break
        :: else
        fi
    od;
#ifndef BROKEN_DAMAGE_IS_NOT_REPORTED
    torn = torn && before == 0;
#endif
    assert(inside == 1 && !torn);
    torn = true;
    torn = false;
    d_step { inside--; lock_word = 0 }
}

active proctype vanishing() provided (pid_now == PARENT) {
    byte mine, before;
    use_the_lock()
}

proctype started_in_child() {
    byte mine, before;
    use_the_lock()
}

active proctype forker() {
    byte mine, before, epoch_at_fork;
    d_step { forking_pid = pid_now; epoch_at_fork = epoch }
    d_step { pid_now = CHILD; inside = 0 }
    if
    :: run started_in_child(); use_the_lock()
    :: skip
    fi;
    d_step {
        if
#ifndef BROKEN_THE_HANDLER_ALWAYS_ADVANCES
        :: epoch != epoch_at_fork
#endif
        :: else -> epoch++; forking_pid = 0
        fi
    }
    use_the_lock();

    /* A thread that vanished is no deadlock, so the model ends by running for ever. */
    do
    :: mine = 1 - mine % 2
    od
}
