#include "weak/collector/seats.h"

#include "arc/heap/large.h"
#include "arc/os/lock.h"
#include "arc/os/memory.h"

#include <string.h>

enum {
    MOST_SPARES = 8,
    DENSE = ARC_BLOCK_SEATS / 8 * 7, /* a block with this many candidates is left as it is */
    LEAF_BITS = 10,                  /* of the radix tree, whose nodes are blocks */
    BRANCH_BITS = 9
};

/* ---- Blocks ---- */

/* Under the lock. The directory's word for a number that is free has the next such number. */
static arc_spin block_numbers_lock;
static uint32_t free_block_number;
static uint32_t last_block_number;

/* The directory is mapped twice at most: short, and then whole. Other threads may be reading the
 * short one, so it stays. */
static bool directory_has_room(uint32_t number) {
    const size_t short_size = 64 << 10;
    const size_t whole_size = ARC_SEAT_LIMIT / ARC_BLOCK_SEATS * sizeof(void *);
    if (number != 1 && number != short_size / sizeof(void *))
        return number < whole_size / sizeof(void *);
    size_t size = number == 1 ? short_size : whole_size;
    arc_seat_block **mapped = arc_os_map(size, arc_os_page_size());
    if (!mapped)
        return false;
    arc_os_set_huge_pages(mapped, size, false);
    if (arc_seat_blocks)
        memcpy(mapped, arc_seat_blocks, arc_min(size, short_size));
    __atomic_store_n(&arc_seat_blocks, mapped, __ATOMIC_RELEASE);
    return true;
}

static bool move_seat_to_entry(arc_header *object);

arc_seat_block *arc_seat_block_new(void) {
    arc_seat_block *block = arc_scratch_new(sizeof *block);
    if (!block)
        return NULL;
    arc_scratch_conceal(block);
    arc_spin_lock(&block_numbers_lock);
    uint32_t number = free_block_number;
    if (number)
        free_block_number = (uint32_t)(uintptr_t)arc_seat_blocks[number];
    else if (directory_has_room(last_block_number + 1))
        number = ++last_block_number;
    if (number) {
        memset(&block->vacated, 0, sizeof *block - offsetof(arc_seat_block, vacated));
        block->first = number * ARC_BLOCK_SEATS;
        block->to_entry = move_seat_to_entry;
        __atomic_store_n(&arc_seat_blocks[number], block, __ATOMIC_RELEASE);
    }
    arc_spin_unlock(&block_numbers_lock);
    if (!number)
        arc_scratch_free(block);
    return number ? block : NULL;
}

static void free_seat_block(arc_seat_block *block) {
    arc_seats *seats = block->owner;
    *(block->newer ? &block->newer->older : &seats->newest) = block->older;
    if (block->older)
        block->older->newer = block->newer;
    seats->blocks--;
    arc_spin_lock(&block_numbers_lock);
    arc_seat_blocks[block->first / ARC_BLOCK_SEATS] = (void *)(uintptr_t)free_block_number;
    __atomic_store_n(&free_block_number, block->first / ARC_BLOCK_SEATS, __ATOMIC_RELEASE);
    arc_spin_unlock(&block_numbers_lock);
    arc_scratch_free(block);
}

static void keep_as_spare(arc_seat_block *block) {
    block->next = block->owner->spares;
    __atomic_store_n(&block->owner->spares, block, __ATOMIC_RELEASE);
    block->owner->spare_count++;
}

void arc_seats_add_spare(arc_seats *seats, arc_seat_block *block) {
    block->owner = seats;
    block->older = seats->newest;
    if (block->older)
        block->older->newer = block;
    __atomic_store_n(&seats->newest, block, __ATOMIC_RELEASE);
    seats->blocks++;
    keep_as_spare(block);
}

static arc_seat_block *take_seat_block(arc_seats *seats) {
    arc_seat_block *block = seats->spares || seats->locked ? NULL : arc_seat_block_new();
    if (block)
        arc_seats_add_spare(seats, block);
    if ((block = seats->spares)) {
        seats->spares = block->next;
        seats->spare_count--;
    }
    return block;
}

/* ---- Lists ---- */

void arc_list_join(arc_seat_list *list, arc_seat_list *more) {
    if (!more->first)
        return;
    list->before_last = arc_list_length(list) + more->before_last;
    *(list->last ? &list->last->next : &list->first) = more->first;
    list->last = more->last;
    *more = (arc_seat_list){0};
}

void arc_list_append(arc_seat_list *list, arc_seat_block *block) {
    block->next = NULL;
    arc_list_join(list, &(arc_seat_list){block, block, 0});
}

arc_seat_block *arc_list_pop(arc_seat_list *list) {
    arc_seat_block *block = list->first;
    if (block == list->last)
        *list = (arc_seat_list){0};
    else
        *list = (arc_seat_list){block->next, list->last, list->before_last - block->count};
    return block;
}

bool arc_list_extend(arc_seats *seats, arc_seat_list *list) {
    arc_seat_block *block = take_seat_block(seats);
    if (block)
        arc_list_append(list, block);
    return block != NULL;
}

/* ---- Objects that have a registry entry ---- */

typedef arc_seat_block *__attribute__((may_alias)) tree_branch;
typedef uint32_t __attribute__((may_alias)) tree_leaf;

/* The tree's word for an entry. It may be stale. With `grower`, missing nodes are added. */
static tree_leaf *word_of_entry(tree_branch *link, uint32_t index, arc_seats *grower) {
    for (unsigned shift = LEAF_BITS + BRANCH_BITS;; shift -= BRANCH_BITS) {
        arc_seat_block *node = *link || !grower ? *link : take_seat_block(grower);
        if (!node)
            return NULL;
        if (!*link) {
            memset(node->seats, 0, sizeof node->seats);
            *link = node;
        }
        if (shift < LEAF_BITS)
            return (tree_leaf *)node->seats + index % (1U << LEAF_BITS);
        link = (tree_branch *)node->seats + (index >> shift) % (1U << BRANCH_BITS);
    }
}

/* A word is zeroed or changed whenever its seat goes, so it never names another owner's block. */
uint32_t arc_seat_of_entry(const arc_seats *seats, uint32_t index) {
    const tree_leaf *word = word_of_entry(&(tree_branch){seats->by_entry}, index, NULL);
    return word && *word && arc_seat_is_taken(*arc_seat_at(*word)) ? *word : ARC_NO_SEAT;
}

uint32_t arc_seat_of(const arc_seats *seats, uint32_t info) {
    if (arc_info_is_seated(info))
        return arc_block_of_seat(info - ARC_SEATED)->owner == seats ? info - ARC_SEATED
                                                                    : ARC_NO_SEAT;
    return arc_info_has_entry(info) ? arc_seat_of_entry(seats, arc_info_index(info)) : ARC_NO_SEAT;
}

/* Makes seat `number` hold an observer of the object, which is not seated. */
static bool observe_from_seat(uint32_t number, arc_header *object, uint64_t flag) {
    arc_seat_block *block = arc_block_of_seat(number);
    uint32_t index = arc_registry_next_index(object);
    if (!index || !word_of_entry(&block->owner->by_entry, index, block->owner))
        return false;
    uint64_t bits = arc_registry_track(object);
    /* Another thread may have given a shared object another entry. */
    tree_leaf *word = word_of_entry(&block->owner->by_entry, arc_bits_index(bits), block->owner);
    if (!word)
        return false;
    block->mixed = true;
    *arc_seat_at(number) = bits | flag;
    __atomic_store_n(word, number, __ATOMIC_RELEASE);
    return true;
}

static bool move_seat_to_entry(arc_header *object) {
    uint32_t info = object->info;
    uint64_t seat = *arc_seat_at(info - ARC_SEATED);
    object->info = arc_seat_shape(seat);
    if (observe_from_seat(info - ARC_SEATED, object, seat & ARC_SEAT_FOUND))
        return true;
    object->info = info;
    return false;
}

uint32_t arc_seats_add(arc_seats *seats, arc_seat_list *list, arc_header *object, uint64_t flag) {
    if (!arc_list_has_room(list) && !arc_list_extend(seats, list))
        return ARC_NO_SEAT;
    arc_seat_block *block = list->last;
    block->mixed |= flag != 0;
    uint32_t info = __atomic_load_n(&object->info, __ATOMIC_ACQUIRE);
    if (arc_can_be_seated(object, info))
        return arc_seat_in(block, object, info, flag);
    if ((arc_info_is_seated(info) && !arc_seat_to_entry(object)) ||
        !observe_from_seat(block->first + block->count, object, flag))
        return ARC_NO_SEAT;
    return block->first + block->count++;
}

/* ---- Moving ---- */

void arc_renumber_entry(arc_seats *seats, uint64_t seat, uint32_t from, uint32_t to) {
    tree_leaf *word = word_of_entry(&seats->by_entry, arc_bits_index(seat), NULL);
    if (*word == from)
        *word = to;
}

size_t arc_seats_emptied(const arc_seat_block *block) {
    if (!block->mixed || block->vacated == block->count)
        return block->vacated;
    size_t emptied = 0;
    for (uint32_t i = 0; i < block->count; i++)
        emptied += !arc_seat_is_taken(block->seats[i]);
    return emptied;
}

/* The seat did not keep LONGER, and it is always safe to have. */
ARC_INLINE void drop_seat(arc_seats *seats, uint64_t seat, uint32_t number) {
    if (seat & ARC_SEAT_OBSERVER)
        arc_renumber_entry(seats, seat, number, ARC_NO_SEAT);
    else if (seat)
        arc_seat_object(seat, false)->info = arc_seat_shape(seat) | ARC_IMPL_LONGER;
}

bool arc_seat_sift(arc_seat_block *block, uint32_t index, arc_seat_list *to) {
    uint64_t seat = block->seats[index];
    if (!seat)
        return true;
    if (seat & ARC_SEAT_FOUND || !arc_seat_is_taken(seat))
        drop_seat(block->owner, seat, block->first + index);
    else if (arc_list_has_room(to) || arc_list_extend(block->owner, to))
        arc_put_seat(seat, block->first + index, to->last);
    else
        return false;
    block->seats[index] = 0;
    block->vacated++;
    return true;
}

/* When the list's last block is full, the block being read becomes the next. */
void arc_seats_sift_block(arc_seat_block *block, arc_seat_list *to) {
    bool is_packed = block->count && !block->vacated && !arc_list_has_room(to);
    if (!block->mixed && (is_packed || block->count - block->vacated >= DENSE)) {
        arc_list_append(to, block);
        return;
    }
    uint32_t count = block->vacated == block->count ? 0 : block->count;
    block->count = block->vacated = 0;
    block->mixed = false;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t seat = block->seats[i];
        if (!seat)
            continue;
        if (seat & ARC_SEAT_FOUND || !arc_seat_is_taken(seat)) {
            drop_seat(block->owner, seat, block->first + i);
            continue;
        }
        if (ARC_UNLIKELY(!arc_list_has_room(to)))
            arc_list_append(to, block);
        arc_put_seat(seat, block->first + i, to->last);
    }
    if (to->last == block)
        return;
    if (block->owner->locked || block->owner->spare_count < MOST_SPARES)
        keep_as_spare(block);
    else
        free_seat_block(block);
}

void arc_seats_sift(arc_seat_list *from, arc_seat_list *to) {
    arc_seat_list rest = *from;
    *from = (arc_seat_list){0};
    while (rest.first)
        arc_seats_sift_block(arc_list_pop(&rest), to);
}

void arc_seats_free(arc_seats *seats) {
    while (seats->newest) {
        arc_seat_block *block = seats->newest;
        for (uint32_t i = 0; i < block->count; i++)
            if (!(block->seats[i] & ARC_SEAT_OBSERVER))
                drop_seat(seats, block->seats[i], ARC_NO_SEAT);
        free_seat_block(block);
    }
    *seats = (arc_seats){0};
}
