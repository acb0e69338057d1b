/* One page of arc/heap.c. Its owner runs out of blocks or ends, two threads free a block each and
 * end, and another takes the page over if it is an orphan. Lists are their lengths.
 *
 * Only the thread that holds the page touches its private members, a page in the pool is not
 * touched at all, and when all threads have ended it is in the pool: no block was lost. */
#include "spin_lock.inc"

#define CAPACITY 2
#define FULL 100
#define ORPHAN 101
#define NOBODY 200
#define POOL 201
#define CURRENT 50 /* added to the owner's id */

byte owner = CURRENT;
byte remote;
byte free_blocks;
byte used = CAPACITY;
bool mutex;
bool among_orphans;

byte holder = 0; /* not in the code: who may touch the private members */

#define MINE assert(holder == _pid)
#define NOT_POOLED assert(holder != POOL)

inline set_owner(value) {
    atomic { MINE; owner = value }
}

inline collect(replacement) {
    atomic { MINE; head = remote; remote = replacement }
    atomic { MINE; free_blocks = free_blocks + head; used = used - head }
}

inline pool_give() {
    atomic { MINE; assert(free_blocks == CAPACITY); holder = POOL }
}

/* An empty page leaves at once, as it does when the thread has all the spares that it may. */
inline file() {
    if
    :: used == 0 -> pool_give()
    :: else -> MINE
    fi
}

inline orphan() {
    set_owner(NOBODY);
    lock(mutex);
#ifdef BROKEN_COLLECT_THEN_MARK
    collect(0);
    remote = ORPHAN;
#else
    collect(ORPHAN);
#endif
    if
    :: used == 0 -> unlock(mutex); pool_give()
    :: else -> atomic { among_orphans = true; holder = NOBODY }; unlock(mutex)
    fi
}

inline thread_ends() {
    if
    :: holder == _pid -> orphan()
    :: else
    fi
}

inline take() {
    assert(holder == NOBODY);
    holder = _pid;
    remote = 0
}

inline claim_orphan() {
    atomic { assert(among_orphans); among_orphans = false; take() }
}

/* The body of refill's loop, for a page with no free block. */
inline run_out() {
    set_owner(NOBODY);
    atomic {
#ifdef BROKEN_LET_GO_WITH_A_PLAIN_STORE
        head = 0;
#else
        head = remote;
#endif
        if
        :: head == 0 -> remote = FULL; holder = NOBODY
        :: else
        fi
    }
    if
    :: head != 0 ->
        collect(0);
#ifdef BROKEN_OWNER_SET_AFTER_FILING
        file();
        set_owner(_pid)
#else
        set_owner(_pid);
        file()
#endif
    :: else
    fi
}

active proctype first_owner() {
    byte head;
    if
    :: run_out();
        if
        :: holder == _pid && remote != 0 -> collect(0); file() /* sweep */
        :: true
        fi
    :: true
    fi;
    thread_ends()
}

/* arc_heap_free_foreign */
active [CAPACITY] proctype freer() {
    byte head;
    do
    :: atomic { NOT_POOLED; assert(owner != _pid); head = remote }
        if
        :: head == FULL ->
            atomic {
                if
                :: remote == FULL -> take(); break
                :: else
                fi
            }
        :: head == ORPHAN ->
            lock(mutex);
            if
#ifdef BROKEN_ORPHAN_CLAIMED_WITHOUT_A_RECHECK
            :: true ->
#else
            :: remote == ORPHAN ->
#endif
                claim_orphan();
                unlock(mutex);
                break
            :: else -> unlock(mutex)
            fi
        :: else ->
            atomic {
                NOT_POOLED;
                if
                :: remote == head -> remote++; goto done
                :: else
                fi
            }
        fi
    od;
    set_owner(_pid);
    atomic { MINE; free_blocks++; used-- }
    file();
    thread_ends();
done:
    skip
}

/* next_page and refill. An orphan may turn out to have no free block. */
active proctype adopter() {
    byte head;
    lock(mutex);
    if
    :: among_orphans -> claim_orphan()
    :: else
    fi;
    unlock(mutex);
    if
    :: holder == _pid && free_blocks == 0 -> run_out()
    :: holder == _pid && free_blocks > 0 -> set_owner(_pid + CURRENT)
    :: else
    fi;
    thread_ends()
}

active proctype at_the_end() {
    timeout;
    assert(holder == POOL && !among_orphans)
}
