/* A *seat* is an object's place in a cycle collector (weak/collector/seats.h). Seats come in
 * blocks, and have numbers that are unique in the process. This is the part that a death needs.
 *
 * A small, private, unobserved object is *seated*: its info is ARC_SEATED plus the number, and the
 * seat has its address and its shape. Its death zeroes the seat. Any other object has a registry
 * entry, and its seats hold an observer's bits, which its death leaves to go stale. */
#ifndef ARC_BASE_SEAT_H
#define ARC_BASE_SEAT_H

#include "arc/base/core.h"

#define ARC_BLOCK_SEATS 512U
#define ARC_SEAT_LIMIT (sizeof(void *) == 8 ? 1U << 27 : 1U << 26)

#define ARC_SEAT_OBSERVER ((uint64_t)ARC_IMPL_WEAK_ENTRY)
#define ARC_SEAT_FOUND ((uint64_t)2) /* the object is no candidate, but was reached from one */
#define ARC_SEAT_SHAPE_SHIFT 48
#define ARC_SEAT_ADDRESS (((uint64_t)1 << ARC_SEAT_SHAPE_SHIFT) - ARC_IMPL_GRAIN)

typedef struct arc_seat_block {
    uint64_t seats[ARC_BLOCK_SEATS];
    uint32_t vacated; /* seats below `count` that have been zeroed */
    /* A pointer, so that a program with no collector links none of it. */
    bool (*to_entry)(arc_header *object);

    /* The rest is the collector's own. */
    uint32_t count;
    uint32_t first; /* the number of seats[0] */
    bool mixed;     /* false only if no seat has a flag */
    struct arc_seats *owner;
    struct arc_seat_block *next;          /* in its list */
    struct arc_seat_block *older, *newer; /* among all of the owner's */
    const void *graph;                    /* that its seats are nodes of, or NULL */
    struct arc_node *nodes;
    uintptr_t node_zero; /* where the node of seat number 0 would be, in that array */
    uint32_t *edges;
    uint32_t live; /* nodes that have been marked */
} arc_seat_block;

/* Atomic. Every block by its number. NULL until the first is made. */
ARC_HIDDEN arc_seat_block **arc_seat_blocks;

ARC_INLINE arc_seat_block *arc_block_of_seat(size_t number) {
    return __atomic_load_n(&arc_seat_blocks, __ATOMIC_ACQUIRE)[number / ARC_BLOCK_SEATS];
}

ARC_INLINE uint64_t *arc_seat_at(uint32_t number) {
    return &arc_block_of_seat(number)->seats[number % ARC_BLOCK_SEATS];
}

/* Only an address that has 48 bits fits in a seat. */
ARC_INLINE bool arc_fits_seat(const arc_header *object) {
    return (uint64_t)(uintptr_t)object >> ARC_SEAT_SHAPE_SHIFT == 0;
}

/* Zeroes a seat, and returns what it held. */
ARC_INLINE uint64_t arc_vacate(uint32_t number) {
    arc_seat_block *block = arc_block_of_seat(number);
    uint64_t seat = block->seats[number % ARC_BLOCK_SEATS];
    block->seats[number % ARC_BLOCK_SEATS] = 0;
    block->vacated++;
    return seat;
}

/* Takes a seated object's seat away. Returns its shape, for the caller to store in its info. */
ARC_INLINE uint32_t arc_unseat(uint32_t info) {
    return (uint32_t)(arc_vacate(info - ARC_SEATED) >> ARC_SEAT_SHAPE_SHIFT);
}

#endif
