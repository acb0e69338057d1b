/* One page through its whole life: arc/heap/arena.c, and age_oldest in arc/heap/pool.c. Two threads
 * take and give its blocks, a third thins it, and a fourth discards it while it is a free chunk.
 * Both discards are made with no lock held. Each block stands for a system page.
 *
 * A block that is out has one holder and is never discarded. The page goes to the pool once, when
 * it is empty and nobody is thinning it, and is never stranded off the lists. */
#include "spin_lock.inc"

#define CAPACITY 4
#define ALL 15
#define CROWDED_FREE 1 /* with no more free blocks than this, a page does not become roomy */
#define SPARSE_AT 2

mtype = { page, in_hand, kept, ageing, discarded };
mtype chunk = discarded;
bool arena_lock, pool_lock;

byte free_blocks; /* a mask */
byte out;
bool roomy, sparse, thinning;
byte intact; /* the blocks that hold what their holders wrote */

inline file() {
    d_step {
        assert(chunk == page && (roomy || !sparse));
        if
#if defined(BROKEN_FREE_WHILE_THINNING)
        :: thinning && out > 0
#elif defined(BROKEN_LIST_WHILE_THINNING)
        :: thinning && out == 0
#else
        :: thinning
#endif
        :: else ->
            if
            :: out == 0 ->
                sparse = false;
#ifndef BROKEN_EMPTY_STAYS_LISTED
                roomy = false;
#endif
                chunk = in_hand;
                emptied = true
            :: out > 0 && CAPACITY - out > CROWDED_FREE -> roomy = true; sparse = out <= SPARSE_AT
            :: else
            fi
        fi
    }
}

inline leave() {
    assert(chunk != page || thinning || (out > 0 && (roomy || CAPACITY - out <= CROWDED_FREE)));
    unlock(arena_lock);
    if
    :: emptied ->
        lock(pool_lock);
        d_step { assert(chunk == in_hand); chunk = kept; emptied = false }
        unlock(pool_lock)
    :: else
    fi
}

inline take_lowest() {
    d_step {
        block = free_blocks & -free_blocks;
        assert(block != 0 && !(intact & block));
        free_blocks = free_blocks & ~block;
        out++;
        held = held | block;
        intact = intact | block;
        block = 0
    }
}

active [2] proctype user() {
    byte held, block;
    bool emptied, taken;
    do
    :: lock(arena_lock); /* take_from_arena */
        if
        :: roomy ->
            assert(chunk == page);
            take_lowest();
            sparse = false;
            roomy = out < CAPACITY
        :: else
        fi;
        leave()
    :: lock(pool_lock); /* take_from_new_page */
        d_step {
            taken = chunk == kept || chunk == discarded;
            chunk = (taken -> in_hand : chunk)
        }
        unlock(pool_lock);
        if
        :: taken ->
            d_step { taken = false; free_blocks = ALL; out = 0; thinning = false }
            take_lowest();
            lock(arena_lock);
            chunk = page;
            roomy = true;
            leave()
        :: else
        fi
    :: held -> /* arc_arenas_give */
        lock(arena_lock);
        if
        :: held & 1 -> block = 1
        :: held & 2 -> block = 2
        :: held & 4 -> block = 4
        :: held & 8 -> block = 8
        fi;
        d_step {
            assert(intact & block);
            intact = intact & ~block;
            held = held & ~block;
            free_blocks = free_blocks | block;
            out--;
            block = 0
        }
        file();
        leave()
    od
}

/* thin_oldest */
active proctype thinner() {
    byte hollow;
    bool emptied;
    do
    :: lock(arena_lock);
        if
        :: sparse ->
            hollow = free_blocks;
            sparse = false;
#ifndef BROKEN_THIN_A_LISTED_PAGE
            roomy = false;
#endif
            thinning = true;
            leave();
            d_step { assert(chunk == page); intact = intact & ~hollow; hollow = 0 }
            lock(arena_lock);
            thinning = false;
#ifndef BROKEN_NOT_FILED_AFTER_THINNING
            file()
#endif
        :: else
        fi;
        leave()
    od
}

/* age_oldest */
active proctype ager() {
    do
    :: lock(pool_lock);
        if
        :: chunk == kept ->
#ifdef BROKEN_DISCARD_A_SHELVED_CHUNK
            chunk = discarded;
#else
            chunk = ageing;
#endif
            unlock(pool_lock);
            intact = 0;
            lock(pool_lock);
            chunk = (chunk == ageing -> discarded : chunk)
        :: else
        fi;
        unlock(pool_lock)
    od
}
