#include "weak/candidates.h"

#include "arc/heap/large.h"
#include "weak/ties.h"

#include <string.h>

enum {
    FEWEST_CANDIDATES = 256
};

static size_t candidate_block_size(size_t capacity) {
    return sizeof(arc_candidate_block) + capacity * sizeof(uint64_t);
}

static arc_candidate_block *new_candidate_block(size_t capacity) {
    arc_candidate_block *block = arc_scratch_new(candidate_block_size(capacity));
    if (block)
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

/* Copies the current items from `first` on to the same place in `to`, which may be the same block.
 * `seen` is NULL, or an empty set by which to leave out repeats. */
static void sift_candidates(arc_candidate_block *to, const arc_candidate_block *from, size_t first,
                            uint32_t *seen) {
    size_t kept = first;
    size_t old = arc_min(first, from->old);
    for (size_t i = first; i < from->count; i++) {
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
        sift_candidates(block, block, 0, seen);
        list->doubtful = seen ? 0 : list->doubtful;
    }
    bool enough = block && block->count <= block->capacity / 2;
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
            sift_candidates(larger, unwanted, 0, NULL);
        __atomic_store_n(&list->block, larger, __ATOMIC_RELEASE);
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
        bool repeats = list->doubtful > capacity / 4;
        unlock_candidates(list, shared);
        if (!make_candidate_room(list, capacity, repeats, shared))
            return false;
    }
}

void arc_candidates_promote(arc_candidates *list, size_t first) {
    arc_candidate_block *block = list->block;
    sift_candidates(block, block, first, NULL);
    block->old = block->count;
    /* Room for as many as were just added is kept, so that a steady program never resizes. */
    size_t wanted = arc_max(2 * (block->count + list->added), FEWEST_CANDIDATES);
    arc_candidate_block *smaller =
        !first && wanted < block->capacity / 2 ? new_candidate_block(wanted) : NULL;
    if (!smaller)
        return;
    sift_candidates(smaller, block, 0, NULL);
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
