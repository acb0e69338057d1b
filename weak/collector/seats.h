/* A collector's seats (arc/base/seat.h): its blocks, the lists that they are in, and the way from
 * an object to its seat. An object has at most one seat in each collector. */
#ifndef WEAK_COLLECTOR_SEATS_H
#define WEAK_COLLECTOR_SEATS_H

#include "weak/registry/registry.h"

#define ARC_NO_SEAT 0U /* the first block's numbers are never issued */

typedef struct arc_seat_list {
    arc_seat_block *first, *last;
    size_t before_last; /* the seats, vacant ones too, of the other blocks */
} arc_seat_list;

typedef struct arc_seats {
    arc_seat_block *newest; /* of all that it owns, in a list or not */
    size_t blocks;
    arc_seat_block *spares;
    size_t spare_count;
    arc_seat_block *by_entry; /* the root of a radix tree from registry indices to seat numbers */
    bool locked;              /* so the heap must not be called, and only spares will serve */
} arc_seats;

ARC_INLINE size_t arc_list_length(const arc_seat_list *list) {
    return list->last ? list->before_last + list->last->count : 0;
}

ARC_INLINE bool arc_list_has_room(const arc_seat_list *list) {
    return list->last && list->last->count < ARC_BLOCK_SEATS;
}

/* Moves all of `more` to the end of `list`. */
void arc_list_join(arc_seat_list *list, arc_seat_list *more);
void arc_list_append(arc_seat_list *list, arc_seat_block *block);
arc_seat_block *arc_list_pop(arc_seat_list *list);

/* An empty block that has no owner. NULL for want of memory, or at the limit on seats. */
arc_seat_block *arc_seat_block_new(void);
void arc_seats_add_spare(arc_seats *seats, arc_seat_block *block);

/* Adds an empty block to the list, or fails as arc_seat_block_new does. */
bool arc_list_extend(arc_seats *seats, arc_seat_list *list);

/* Whether a live object can be seated, and so needs no registry entry. */
ARC_INLINE bool arc_can_be_seated(const arc_header *object, uint32_t info) {
    return ARC_LIKELY(info < ARC_IMPL_DYING) && ARC_LIKELY(arc_impl_is_plain(object)) &&
           ARC_LIKELY(arc_fits_seat(object));
}

/* Seats such an object, whose info is `shape`, in a block that has room, and returns the number. */
ARC_INLINE uint32_t arc_seat_in(arc_seat_block *block, arc_header *object, uint64_t shape,
                                uint64_t flag) {
    size_t index = block->count;
    block->seats[index] = (uintptr_t)object | flag | shape << ARC_SEAT_SHAPE_SHIFT;
    block->count++;
    uint32_t number = block->first + (uint32_t)index;
    object->info = ARC_SEATED + number;
    return number;
}

/* Gives a seat in the list to a live heap object that has none in `seats`. `flag` is 0 or
 * ARC_SEAT_FOUND. Returns the number, or ARC_NO_SEAT. */
uint32_t arc_seats_add(arc_seats *seats, arc_seat_list *list, arc_header *object, uint64_t flag);

/* The seat of the live object that has this info, or this registry entry; or ARC_NO_SEAT. */
uint32_t arc_seat_of(const arc_seats *seats, uint32_t info);
uint32_t arc_seat_of_entry(const arc_seats *seats, uint32_t index);

ARC_INLINE uint64_t arc_seat_bits(uint64_t seat) {
    return seat & ~ARC_SEAT_FOUND;
}

ARC_INLINE bool arc_seat_is_taken(uint64_t seat) {
    return seat & ARC_SEAT_OBSERVER ? arc_bits_are_current(arc_seat_bits(seat)) : seat != 0;
}

/* A seat's object, or NULL. A shared one may be dying on another thread, so unless `shared_too`
 * only its entry is read. */
ARC_INLINE arc_header *arc_seat_object(uint64_t seat, bool shared_too) {
    if (ARC_LIKELY(!(seat & ARC_SEAT_OBSERVER)))
        return (arc_header *)(uintptr_t)(seat & ARC_SEAT_ADDRESS);
    const arc_impl_entry *entry = arc_impl_entry_at(arc_bits_index(seat));
    uint32_t state = arc_impl_entry_state(entry) & ~(shared_too ? ARC_SHARED_TARGET : 0);
    return state == seat >> 32 ? entry->target : NULL;
}

ARC_INLINE uint32_t arc_seat_shape(uint64_t seat) {
    return ARC_UNLIKELY(seat & ARC_SEAT_OBSERVER)
               ? arc_entry_shape(arc_impl_entry_at(arc_bits_index(seat)))
               : (uint32_t)(seat >> ARC_SEAT_SHAPE_SHIFT);
}

/* How many of the block's seats are no longer taken. */
size_t arc_seats_emptied(const arc_seat_block *block);

/* Tells the radix tree that a seat which holds an observer has moved, or gone to ARC_NO_SEAT. */
void arc_renumber_entry(arc_seats *seats, uint64_t seat, uint32_t from, uint32_t to);

/* Puts what seat `from` held in a block that has room. */
ARC_INLINE void arc_put_seat(uint64_t seat, uint32_t from, arc_seat_block *block) {
    uint32_t number = block->first + block->count;
    block->seats[block->count++] = seat;
    if (ARC_UNLIKELY(seat & ARC_SEAT_OBSERVER)) {
        block->mixed = true;
        arc_renumber_entry(block->owner, seat, from, number);
    } else if (number != from) {
        arc_seat_object(seat, false)->info = ARC_SEATED + number;
    }
}

/* Moves a seat that is taken to the end of a list that has room. */
ARC_INLINE void arc_seat_move(uint32_t number, arc_seat_list *to) {
    to->last->mixed = true;
    arc_put_seat(arc_vacate(number), number, to->last);
}

/* Vacates a seat. If it has a candidate, that moves to the end of `to`; or else this returns false,
 * for want of memory. */
bool arc_seat_sift(arc_seat_block *block, uint32_t index, arc_seat_list *to);

/* Takes a block that is in no list, and moves the candidates that it still has to the end of `to`.
 * Found objects lose their seats. This needs no memory. */
void arc_seats_sift_block(arc_seat_block *block, arc_seat_list *to);

/* The same for every block of `from`, which may be `to`. */
void arc_seats_sift(arc_seat_list *from, arc_seat_list *to);

/* Unseats every object, and frees every block. */
void arc_seats_free(arc_seats *seats);

#endif
