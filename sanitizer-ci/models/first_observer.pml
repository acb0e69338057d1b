/* Owners of a shared object observe it for the first time at once, while another asks whether it
 * is unique and lets go: observe and enrol in weak/registry/registry.c, arc_is_unique and arc_drop in arc/.
 *
 * Death invalidates every observer, no entry is lost, and neither "unique" nor the release that
 * skips the decrement is chosen while a weak load could add an owner. */
#define OBSERVERS 2
#define UNOBSERVED 255

byte count = OBSERVERS + 1;
byte index = UNOBSERVED; /* in the object's info */
byte finalized;

/* Thread i draws entry i from its own cache. A state is a generation, plus one if shared. */
byte state[OBSERVERS];
bool taken[OBSERVERS];

byte weak_index[OBSERVERS] = UNOBSERVED;
byte weak_generation[OBSERVERS];

#define LOADABLE(i) (weak_index[i] != UNOBSERVED && state[weak_index[i]] == weak_generation[i] + 1)

/* Whether the count is 1 and the object unobserved: two reads, whose order matters. */
inline sole_owner() {
#ifdef BROKEN_OBSERVED_READ_BEFORE_THE_COUNT
    seen = index;
    n = count;
#else
    n = count;
    seen = index;
#endif
    sole = (n == 1 && seen == UNOBSERVED);
    assert(!sole || (!LOADABLE(0) && !LOADABLE(1)))
}

inline drop() {
    sole_owner();
    if
    :: sole -> n = 0
    :: else -> atomic { count--; n = count }
    fi;
    if
    :: n == 0 ->
        seen = index;
        if
        :: seen != UNOBSERVED -> state[seen] = (state[seen] | 1) + 1; taken[seen] = false
        :: else
        fi;
        finalized++
    :: else
    fi
}

active [OBSERVERS] proctype observer() {
    byte n, seen;
    bool sole;
    seen = index;
    if
    :: seen == UNOBSERVED ->
        taken[_pid] = true;
        state[_pid] = state[_pid] | 1;
#ifdef BROKEN_PLAIN_STORE_OF_THE_INDEX
        index = _pid;
        seen = _pid;
#else
        atomic {
            index = (index == UNOBSERVED -> _pid : index);
            seen = index
        }
#endif
        if
        :: seen != _pid -> state[_pid] = state[_pid] & 254; taken[_pid] = false
        :: else
        fi
    :: else
    fi;
    atomic { weak_index[_pid] = seen; weak_generation[_pid] = state[seen] & 254 }
    assert(LOADABLE(_pid));
    drop()
}

active proctype asker() {
    byte n, seen;
    bool sole;
    sole_owner();
    drop()
}

active proctype at_the_end() {
    timeout;
    assert(finalized == 1 && !LOADABLE(0) && !LOADABLE(1) && !taken[0] && !taken[1]);
    assert(weak_index[0] == weak_index[1])
}
