#include "weak/collector/candidates.h"

#include "arc/heap/large.h"
#include "weak/attached/attachments.h"

#include <string.h>

enum {
    FEWEST_CANDIDATES = 256
};

static size_t candidate_block_size(size_t capacity) {
    return sizeof(arc_candidate_block) + capacity * sizeof(uint64_t);
}

static arc_candidate_block *new_candidate_block(size_t capacity) {
    arc_candidate_block *block = arc_scratch_new(candidate_block_size(capacity));
    if (!block)
        return NULL;
    arc_scratch_conceal(block);
    *block = (arc_candidate_block){.capacity = capacity};
    return block;
}

/* Adds an entry's index to a hash set that has room. False if it was there. */
static bool note_candidate_index(uint32_t *set, size_t size, uint32_t index) {
    size_t at = (size_t)((uint64_t)(index * 0x9E3779B9U) * size >> 32);
    while (set[at] && set[at] != index)
        at = at + 1 < size ? at + 1 : 0;
    bool added = !set[at];
    set[at] = index;
    return added;
}

/* Copies the current items to `to`, which may be the same block.
 * `seen` is NULL, or an empty set by which to leave out repeats. */
static void sift_candidates(arc_candidate_block *to, const arc_candidate_block *from,
                            uint32_t *seen) {
    size_t kept = 0;
    size_t old = 0;
    for (size_t i = 0; i < from->count; i++) {
        uint64_t bits = from->items[i];
        if (!arc_bits_are_current(bits) ||
            (seen && !note_candidate_index(seen, 2 * from->capacity, arc_bits_index(bits))))
            continue;
        to->items[kept++] = bits;
        old += i < from->old;
    }
    to->old = old;
    to->count = kept;
}

static void lock_candidates(arc_candidates *list, bool shared) {
    if (shared)
        arc_lock_in_sight(&list->lock);
}

static void unlock_candidates(arc_candidates *list, bool shared) {
    if (shared)
        arc_unlock_in_sight(&list->lock);
}

/* Sifts a full block of this capacity, and doubles it unless that frees half. Memory is asked for
 * with no lock held, and another thread may then have got there first. Sifting in place only ever
 * repeats an item, so a fork may split it. Returns false for want of memory. */
static ARC_NOINLINE bool make_candidate_room(arc_candidates *list, size_t capacity, bool repeats,
                                             bool shared) {
    uint32_t *seen = repeats ? arc_scratch_new(2 * capacity * sizeof *seen) : NULL;
    if (seen)
        memset(seen, 0, 2 * capacity * sizeof *seen);
    lock_candidates(list, shared);
    arc_candidate_block *block = list->block;
    if (block && block->capacity == capacity) {
        sift_candidates(block, block, seen);
        list->doubtful = seen ? 0 : list->doubtful;
    }
    bool enough = block && 2 * block->count < block->capacity;
    unlock_candidates(list, shared);
    if (seen)
        arc_scratch_free(seen);
    if (enough)
        return true;

    arc_candidate_block *larger = new_candidate_block(arc_max(2 * capacity, FEWEST_CANDIDATES));
    if (!larger)
        return false;
    lock_candidates(list, shared);
    arc_candidate_block *unwanted = larger;
    if (!list->block || list->block->capacity < larger->capacity) {
        unwanted = list->block;
        if (unwanted)
            sift_candidates(larger, unwanted, NULL);
        __atomic_store_n(&list->block, larger, __ATOMIC_RELEASE);
        unwanted = unwanted == list->lender ? NULL : unwanted;
    }
    unlock_candidates(list, shared);
    if (unwanted)
        arc_scratch_free(unwanted);
    return true;
}

bool arc_candidates_add(arc_candidates *list, uint64_t bits, bool may_repeat, bool shared) {
    for (;;) {
        lock_candidates(list, shared);
        arc_candidate_block *block = list->block;
        size_t capacity = block ? block->capacity : 0;
        if (ARC_LIKELY(block && block->count < capacity)) {
            block->items[block->count] = bits;
            __atomic_store_n(&block->count, block->count + 1, __ATOMIC_RELEASE);
            list->added++;
            list->doubtful += may_repeat;
            unlock_candidates(list, shared);
            return true;
        }
        bool repeats = capacity && list->doubtful > capacity / 4;
        unlock_candidates(list, shared);
        if (!make_candidate_room(list, capacity, repeats, shared))
            return false;
    }
}

/* A few items move to the end of the block, so that adding need not copy many. */
uint64_t *arc_candidates_lend(arc_candidates *list, size_t count) {
    arc_candidate_block *block = list->lender = list->block;
    block->old = block->count -= count;
    size_t place = count < block->count ? block->capacity - count : block->count;
    if (place != block->count)
        memmove(block->items + place, block->items + block->count, count * sizeof(uint64_t));
    list->lent = block->capacity - place;
    block->capacity = place;
    return block->items + place;
}

void arc_candidates_take_back(arc_candidates *list, bool shared) {
    lock_candidates(list, shared);
    arc_candidate_block *lender = arc_impl_take(&list->lender);
    bool replaced = lender != list->block;
    lender->capacity += list->lent;
    unlock_candidates(list, shared);
    if (replaced)
        arc_scratch_free(lender);
}

void arc_candidates_shrink(arc_candidates *list, size_t expected) {
    arc_candidate_block *block = list->block;
    size_t wanted = arc_max(2 * (block->count + expected), FEWEST_CANDIDATES);
    arc_candidate_block *smaller =
        wanted < block->capacity / 2 ? new_candidate_block(wanted) : NULL;
    if (!smaller)
        return;
    sift_candidates(smaller, block, NULL);
    list->block = smaller;
    arc_scratch_free(block);
}

size_t arc_candidates_size(const arc_candidates *list) {
    return list->block ? candidate_block_size(list->block->capacity) : 0;
}

void arc_candidates_free(arc_candidates *list) {
    if (list->block)
        arc_scratch_free(list->block);
    *list = (arc_candidates){0};
}
