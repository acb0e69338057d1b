/* Operations that move the heap's pages, chunks and registry entries through their states while the
 * other workers use them. */
#include "stress.h"

enum {
    SCATTERED = 4000,
    SURVIVAL = 200,
    SPIKE = 3000,
    STRIDE = 509
};

typedef struct Filler {
    arc_header arc;
    struct Filler *next;
    size_t length;
    unsigned char bytes[];
} Filler;

static unsigned char pattern_of(const Filler *filler) {
    return (unsigned char)((uintptr_t)filler >> 4 | 1);
}

/* A discard or a second use of the memory would have spoiled the pattern. */
static void filler_finalize(void *object) {
    const Filler *filler = object;
    for (size_t i = 0; i < filler->length; i += STRIDE)
        REQUIRE(filler->bytes[i] == pattern_of(filler));
}

static ARC_TYPE(Filler, ARC_FIELDS(ARC_STRONG(Filler, next)), .finalize = filler_finalize);

static Filler *new_filler(size_t length, Filler *next) {
    Filler *filler = arc_new_flex(Filler, bytes, length);
    for (size_t i = 0; i < length; i += STRIDE) {
        REQUIRE(filler->bytes[i] == 0);
        filler->bytes[i] = pattern_of(filler);
    }
    filler->length = length;
    filler->next = next;
    return filler;
}

typedef struct Holder {
    Item item;
    Filler *fillers;
} Holder;

static ARC_SUBTYPE(Holder, Item, ARC_FIELDS(ARC_STRONG(Holder, fillers)));

static Item *hold(Filler *fillers) {
    Holder *holder = arc_new(Holder);
    holder->fillers = fillers;
    return enter_in_ledger(holder, below(RANKS));
}

Item *new_large_item(void) {
    return hold(new_filler(below(2048U << below(below(32) ? 6 : 11)), NULL));
}

/* Leaves sparse pages, for a trim here or elsewhere to thin. */
Item *new_scattered_survivors(void) {
    size_t length = 1 + below(400);
    Filler *lists[2] = {NULL, NULL};
    for (unsigned i = 0; i < SCATTERED; i++) {
        Filler **list = &lists[below(SURVIVAL) == 0];
        *list = new_filler(length, *list);
    }
    arc_release(lists[0]);
    if (below(2))
        arc_heap_trim();
    return hold(lists[1]);
}

/* The limit is one that the workers never reach, so only the request that is over it fails. */
Item *use_the_controls(void) {
    const size_t limit = (size_t)1 << 30;
    arc_heap_usage usage = arc_heap_stats();
    REQUIRE(usage.live < limit && usage.resident < 2 * limit);
    if (below(4) == 0)
        arc_heap_trim();
    arc_heap_set_limit(limit + below(1 << 20));
    REQUIRE(!arc_try_new_flex(Filler, bytes, 2 * limit));
    return NULL;
}

/* Whole groups of registry entries come free, and are discarded under their dead observers. */
Item *observe_a_spike(void) {
    arc_weak observers[SPIKE];
    Filler *list = NULL;
    for (unsigned i = 0; i < SPIKE; i++) {
        list = new_filler(0, list);
        observers[i] = arc_weak_make(list);
    }
    arc_release(below(2) ? arc_publish(list) : list);
    arc_defer_drain(SIZE_MAX);
    arc_heap_trim();
    for (unsigned i = 0; i < SPIKE; i++)
        REQUIRE(!arc_weak_load(&observers[i]));
    return NULL;
}
