/* The index and the list are used inside a gate, so a pause may rebuild them. A child that is
 * forked in mid-pause finds both whole, though perhaps short of some copies. */
#include "diag/track/copies.h"

#include "diag/track/gates.h"
#include "diag/track/quarantine.h"
#include "diag/track/threads.h"

enum {
    LEAST_PIECE = 1024
};

/* A copy is at the start of its first piece. */
typedef struct arc_dbg_piece {
    struct arc_dbg_piece *earlier;
    size_t order; /* its size is LEAST_PIECE << order */
    size_t used;
    _Alignas(16) char bytes[];
} piece;

static arc_dbg_pool unused[sizeof(size_t) * 8];
static arc_dbg_index by_address; /* no two addresses have the same hash */

/* All atomic. */
static arc_dbg_copy *all;
static size_t count;
static arc_atomic_u64 last_key = UINT64_C(1) << 62;

static size_t room_in(size_t order) {
    return ((size_t)LEAST_PIECE << order) - sizeof(piece);
}

static void *allocate(piece **pieces, size_t size) {
    size = (size + 15) / 16 * 16;
    piece *from = *pieces;
    if (!from || size > room_in(from->order) - from->used) {
        size_t order = 0;
        while (room_in(order) < size)
            order++;
        if (!(from = arc_dbg_pool_take(&unused[order], (size_t)LEAST_PIECE << order)))
            return NULL;
        *from = (piece){*pieces, order, 0};
        *pieces = from;
        arc_dbg_charge_quarantine((size_t)LEAST_PIECE << order);
    }
    from->used += size;
    return memset(from->bytes + from->used - size, 0, size);
}

arc_dbg_type *arc_dbg_new_copy(void) {
    piece *pieces = NULL;
    arc_dbg_copy *copy = allocate(&pieces, sizeof *copy);
    if (!copy)
        return NULL;
    copy->pieces = pieces;
    copy->key = __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED);
    return &copy->type;
}

void *arc_dbg_copy_allocate(arc_dbg_type *type, size_t size) {
    return size <= PTRDIFF_MAX / 2 ? allocate(&arc_dbg_copy_of(type)->pieces, size) : NULL;
}

void arc_dbg_free_copy(arc_dbg_type *type) {
    for (piece *next = arc_dbg_copy_of(type)->pieces, *freed = NULL; (freed = next);) {
        next = freed->earlier;
        arc_dbg_pool_give(&unused[freed->order], freed);
    }
}

/* The entry for an address. If there is none, `added` becomes it, unless that is NULL too. */
static arc_dbg_copy *entry_for(const arc_type *original, arc_dbg_copy *added) {
    char *link = arc_dbg_index_find(&by_address, arc_dbg_mix(0, (uintptr_t)original), NULL, NULL,
                                    added ? &added->link : NULL);
    return link ? (arc_dbg_copy *)(void *)(link - offsetof(arc_dbg_copy, link)) : NULL;
}

const arc_dbg_type *arc_dbg_find_copy(const arc_type *original) {
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    const arc_dbg_copy *entry = entry_for(original, NULL);
    const arc_dbg_type *type =
        entry ? &__atomic_load_n(&entry->latest, __ATOMIC_ACQUIRE)->type : NULL;
    arc_dbg_self->protected_type = type;
    arc_dbg_leave_gate(gate);
    return type;
}

static void add_to_index(arc_dbg_copy *copy) {
    copy->latest = copy;
    arc_dbg_copy *entry = entry_for(copy->type.original, copy);
    if (entry != copy)
        __atomic_store_n(&__atomic_exchange_n(&entry->latest, copy, __ATOMIC_ACQ_REL)->superseded,
                         true, __ATOMIC_RELAXED);
}

void arc_dbg_publish_copy(arc_dbg_type *type) {
    arc_dbg_copy *copy = arc_dbg_copy_of(type);
    arc_dbg_gate *gate = arc_dbg_enter_gate();
    copy->next = __atomic_load_n(&all, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&all, &copy->next, copy, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    add_to_index(copy);
    arc_dbg_self->protected_type = type;
    arc_dbg_leave_gate(gate);
}

size_t arc_dbg_copy_count(void) {
    return __atomic_load_n(&count, __ATOMIC_RELAXED);
}

void arc_dbg_mark_copy(const arc_dbg_type *type) {
    for (; type && !type->is_constant; type = type->base)
        arc_dbg_copy_of(type)->marked = true;
}

void arc_dbg_free_unmarked_copies(void (*forget)(const arc_dbg_type *)) {
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next)
        arc_dbg_mark_copy(thread->protected_type);
    for (size_t i = 0; i < sizeof by_address.buckets / sizeof(void *); i++)
        __atomic_store_n(&by_address.buckets[i], NULL, __ATOMIC_RELEASE);
    size_t kept = 0;
    for (arc_dbg_copy **link = &all, *copy = NULL; (copy = *link);) {
        if (copy->marked || copy->type.is_constant) {
            copy->marked = false;
            if (!copy->superseded)
                add_to_index(copy);
            link = &copy->next;
            kept++;
        } else {
            __atomic_store_n(link, copy->next, __ATOMIC_RELEASE);
            forget(&copy->type);
            arc_dbg_free_copy(&copy->type);
        }
    }
    __atomic_store_n(&count, kept, __ATOMIC_RELAXED);
}
