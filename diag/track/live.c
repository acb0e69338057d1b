/* Heap objects are bits in a three-level map of the address space, one for each 16 bytes. Its nodes
 * are never freed, so that retains and releases can read it without the mutex. */
#include "diag/track/live.h"

#include "arc/base/assert.h"
#include "diag/support/map.h"
#include "diag/track/state.h"

enum {
    LEAF_SHIFT = 20,
    BRANCH_SHIFT = 34,
    ADDRESS_BITS = 48,
    GRAIN = 16
};
enum {
    FANOUT = 1 << (BRANCH_SHIFT - LEAF_SHIFT),
    LEAF_WORDS = (1 << LEAF_SHIFT) / GRAIN / 64
};

typedef struct leaf {
    struct leaf *next;
    uint64_t hidden_start;
    size_t count;
    uint64_t words[LEAF_WORDS];
} leaf;

typedef struct branch {
    leaf *leaves[FANOUT];
} branch;

static branch *branches[1 << (ADDRESS_BITS - BRANCH_SHIFT)];
static leaf *all_leaves;
static leaf *spare_leaf;
static branch *spare_branch;
static size_t heap_count;
static arc_dbg_map table; /* objects in the program's own storage */

ARC_INLINE leaf *leaf_of(uintptr_t address) {
    if (address >> ADDRESS_BITS || address % GRAIN)
        return NULL;
    branch *parent = __atomic_load_n(&branches[address >> BRANCH_SHIFT], __ATOMIC_ACQUIRE);
    return parent ? __atomic_load_n(&parent->leaves[(address >> LEAF_SHIFT) % FANOUT],
                                    __ATOMIC_ACQUIRE)
                  : NULL;
}

ARC_INLINE uint64_t *word_of(leaf *bits, uintptr_t address) {
    return &bits->words[address / GRAIN / 64 % LEAF_WORDS];
}

ARC_INLINE uint64_t bit_of(uintptr_t address) {
    return (uint64_t)1 << (address / GRAIN % 64);
}

arc_dbg_record *arc_dbg_find_in_heap(const void *address) {
    uintptr_t number = (uintptr_t)address;
    leaf *bits = leaf_of(number);
    if (ARC_LIKELY(bits &&
                   __atomic_load_n(word_of(bits, number), __ATOMIC_RELAXED) & bit_of(number)))
        return arc_dbg_record_before(address);
    return NULL;
}

arc_dbg_record *arc_dbg_find(const void *address) {
    arc_dbg_record *record = arc_dbg_find_in_heap(address);
    if (ARC_LIKELY(record))
        return record;
    arc_dbg_lock();
    record = arc_dbg_map_get(&table, arc_dbg_hide(address));
    arc_dbg_unlock();
    return record;
}

bool arc_dbg_live_reserve(void) {
    if (!spare_leaf)
        spare_leaf = arc_dbg_arena_new(&arc_dbg_lasting, 1, sizeof(leaf));
    if (!spare_branch)
        spare_branch = arc_dbg_arena_new(&arc_dbg_lasting, 1, sizeof(branch));
    return spare_leaf && spare_branch;
}

static leaf *add_leaf(uintptr_t address) {
    if (address >> ADDRESS_BITS || address % GRAIN || !arc_dbg_live_reserve())
        return NULL;
    branch **parent = &branches[address >> BRANCH_SHIFT];
    if (!*parent)
        __atomic_store_n(parent, arc_take(&spare_branch), __ATOMIC_RELEASE);
    leaf *added = arc_take(&spare_leaf);
    added->hidden_start = arc_dbg_hide((void *)(address >> LEAF_SHIFT << LEAF_SHIFT));
    added->next = all_leaves;
    all_leaves = added;
    __atomic_store_n(&(*parent)->leaves[(address >> LEAF_SHIFT) % FANOUT], added, __ATOMIC_RELEASE);
    return added;
}

static void flip(leaf *bits, uintptr_t address, int change) {
    uint64_t *word = word_of(bits, address);
    ARC_ASSERT(!(*word & bit_of(address)) == (change > 0));
    __atomic_store_n(word, *word ^ bit_of(address), __ATOMIC_RELAXED);
    bits->count += (size_t)change;
    heap_count += (size_t)change;
}

arc_dbg_record *arc_dbg_live_add(const arc_header *object, bool in_table) {
    uintptr_t address = (uintptr_t)object;
    if (!in_table) {
        leaf *bits = leaf_of(address);
        if (!bits && !(bits = add_leaf(address)))
            return NULL;
        flip(bits, address, +1);
        return arc_dbg_record_before(object);
    }
    /* There may be one already, left by a longjmp or by storage that was dropped while in use. */
    arc_dbg_record *record = arc_dbg_map_get(&table, arc_dbg_hide(object));
    if (record)
        return record;
    record = arc_dbg_arena_new(&arc_dbg_lasting, 1, sizeof *record);
    if (record && arc_dbg_map_put(&arc_dbg_lasting, &table, arc_dbg_hide(object), record))
        return record;
    arc_dbg_arena_free(&arc_dbg_lasting, record);
    return NULL;
}

void arc_dbg_live_remove(const arc_header *object, arc_dbg_record *record) {
    if (record != arc_dbg_record_before(object))
        arc_dbg_arena_free(&arc_dbg_lasting, arc_dbg_map_remove(&table, arc_dbg_hide(object)));
    else
        flip(leaf_of((uintptr_t)object), (uintptr_t)object, -1);
}

size_t arc_dbg_live_count(void) {
    return heap_count + table.count;
}

void arc_dbg_live_each(void (*action)(arc_header *, arc_dbg_record *, void *), void *context) {
    for (const leaf *bits = all_leaves; bits; bits = bits->next) {
        char *start = arc_dbg_unhide(bits->hidden_start);
        for (size_t i = 0; bits->count && i < LEAF_WORDS; i++) {
            for (uint64_t word = bits->words[i]; word; word &= word - 1) {
                char *object = start + (i * 64 + (size_t)__builtin_ctzll(word)) * GRAIN;
                action((arc_header *)object, arc_dbg_record_before(object), context);
            }
        }
    }
    for (size_t i = 0; i < table.capacity; i++)
        if (table.pairs[i].value)
            action(arc_dbg_unhide(table.pairs[i].key), table.pairs[i].value, context);
}
