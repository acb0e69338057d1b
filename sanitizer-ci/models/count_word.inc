/* The number in a shared count word (arcrt/inline/layout.h), with its ranges scaled down. Each gap
 * is just wide enough for the threads of a model. Every operation tests, and updates later. */
#define LIMIT 3
#ifdef BROKEN_NO_GUARD_ZONE
#define BAND LIMIT
#else
#define BAND 7
#endif
#ifdef BROKEN_STUCK_AT_THE_EDGE_OF_THE_BAND
#define STUCK BAND
#else
#define STUCK (BAND + 4)
#endif
#define WRAP (BAND + 8)

byte count;
bool dead;   /* some release has found the last reference */
bool pinned; /* STUCK has been stored, or some operation was skipped on that belief */

inline stick() {
    atomic { count = STUCK; pinned = true }
}

inline retain() {
    n = count;
    if
    :: n >= BAND -> pinned = true
    :: n >= LIMIT && n < BAND -> stick()
    :: n < LIMIT -> count++
    fi
}

inline release() {
    n = count;
    if
    :: n >= BAND -> pinned = true
    :: else -> atomic { assert(count > 0); count--; dead = dead || count == 0 }
    fi
}

/* Checked in every state: a pinned count stays in the band, and its object alive. */
#define COUNT_IS_SOUND (count < WRAP && (!pinned || (count >= BAND && !dead)))
