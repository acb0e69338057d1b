/* The states of a page, which change only under its arena's lock:
 *
 *   crowded    too few blocks are free to be worth a visit. It is on no list.
 *   roomy      it is listed under its class, until its last free block is taken.
 *   sparse     it is roomy, so few blocks are out that whole system pages may be free, and it waits
 *              on the arena's sparse list to be thinned.
 *   thinning   one thread is discarding those system pages, with the arena unlocked. The page is
 *              on no list, so blocks come back but none leaves. Only that thread may free it.
 *   empty      no block is out. Whoever finds it so takes it off the lists, for the pool.
 *
 * Model: sanitizer-ci/models/page_states.pml. */
#include "arc/heap/arena.h"

#include "arc/heap/reserve.h"
#include "arc/heap/usage.h"
#include "arc/os/lock.h"

#include <string.h>

enum {
    ROOMY_FRACTION = 16, /* of the blocks, which are free */
    SPARSE_FRACTION = 4, /* of the blocks, which are out */
    SPARSE_ESTIMATE = ARC_PAGE_SIZE * 3 / 4
};

typedef struct arena {
    arc_spin lock;
    uint32_t generation;
    size_t sparse_count; /* atomic */
    arc_list sparse;
    arc_list roomy[ARC_CLASSES];
} __attribute__((aligned(64))) arena;

static arena arenas[ARC_SHARDS];

/* Atomic. For each class, the arenas that have a roomy page; a stale bit costs only a visit. */
static uint32_t stocked[ARC_CLASSES];

/* An arena that is locked, and what must be done once it is not. */
typedef struct arena_visit {
    arena *arena;
    size_t sparse_count;
    arc_page *emptied; /* linked through `among_roomy` */
} arena_visit;

/* After a fork that caught another thread in the middle of a change, the child leaves the arena's
 * pages alone, as a pool does its areas. */
static arena_visit enter_arena(unsigned index) {
    arena *self = &arenas[index];
    bool damaged = arc_spin_lock(&self->lock);
    arena_visit at = {self, self->sparse_count, NULL};
    if (ARC_UNLIKELY(damaged)) {
        memset(self->roomy, 0, sizeof self->roomy);
        self->sparse = (arc_list){0};
        __atomic_store_n(&self->sparse_count, 0, __ATOMIC_RELAXED);
        self->generation++;
    }
    return at;
}

static void leave_arena(arena_visit at) {
    ptrdiff_t change = (ptrdiff_t)(at.arena->sparse_count - at.sparse_count);
    arc_spin_unlock(&at.arena->lock);
    arc_total_add(&arc_total.sparse, change * SPARSE_ESTIMATE);
    for (arc_page *page = at.emptied; page; page = at.emptied) {
        at.emptied = (arc_page *)page->among_roomy.older;
        /* The pool takes a chunk for wholly resident until it discards it. */
        arc_total_add(&arc_total.resident, (ptrdiff_t)arc_eighths_size(page->absent));
        arc_pool_give(&page->chunk);
    }
}

static void set_sparse(arena *self, arc_page *page, bool sparse) {
    if (page->sparse == sparse)
        return;
    page->sparse = sparse;
    (sparse ? arc_list_push : arc_list_remove)(&self->sparse, &page->among_sparse);
    __atomic_store_n(&self->sparse_count, self->sparse_count + (sparse ? 1 : SIZE_MAX),
                     __ATOMIC_RELAXED);
}

static void set_roomy(arena *self, arc_page *page, bool roomy) {
    if (page->roomy == roomy)
        return;
    page->roomy = roomy;
    (roomy ? arc_list_push : arc_list_remove)(&self->roomy[page->size_class], &page->among_roomy);
    uint32_t *mask = &stocked[page->size_class];
    if (roomy && !(__atomic_load_n(mask, __ATOMIC_RELAXED) >> page->arena & 1))
        __atomic_fetch_or(mask, 1U << page->arena, __ATOMIC_RELAXED);
}

/* Puts a page that has gained free blocks where it now belongs. */
static void file(arena_visit *at, arc_page *page) {
    ARC_ASSERT(page->out <= page->capacity && (page->roomy || !page->sparse));
    ARC_ASSERT(!page->thinning || !page->roomy);
    if (ARC_UNLIKELY(page->thinning))
        return;
    if (page->out == 0) {
        set_sparse(at->arena, page, false);
        set_roomy(at->arena, page, false);
        page->among_roomy.older = (arc_link *)at->emptied;
        at->emptied = page;
    } else if (page->capacity - page->out > page->capacity / ROOMY_FRACTION) {
        set_roomy(at->arena, page, true);
        set_sparse(at->arena, page, page->out <= page->sparse_at);
    }
}

static arc_free_block *take_from(arena *self, arc_page *page, size_t count, arc_free_block *list,
                                 size_t *touched) {
    ARC_ASSERT(!page->thinning && page->generation == self->generation);
    list = arc_page_take(page, arc_min(count, page->capacity - page->out), list, touched);
    page->sparse_at = (uint16_t)arc_min(page->out / 2, page->capacity / SPARSE_FRACTION);
    set_sparse(self, page, false);
    set_roomy(self, page, page->out < page->capacity);
    return list;
}

static arc_free_block *take_from_arena(unsigned index, unsigned size_class, size_t count) {
    arena_visit at = enter_arena(index);
    arc_free_block *list = NULL;
    size_t touched = 0;
    const arc_list *roomy = &at.arena->roomy[size_class];
    for (size_t taken = 0; taken <= count / 2 && roomy->newest; taken = list->depth)
        list = take_from(at.arena, ARC_HOLDER(roomy->newest, arc_page, among_roomy), count - taken,
                         list, &touched);
    if (!list)
        __atomic_fetch_and(&stocked[size_class], ~(1U << index), __ATOMIC_RELAXED);
    leave_arena(at);
    if (touched) {
        arc_reserve_missed(touched);
        arc_total_add(&arc_total.resident, (ptrdiff_t)touched);
    }
    return list;
}

static arc_free_block *take_from_new_page(unsigned index, unsigned size_class, size_t count) {
    bool untouched = false;
    arc_page *page = (arc_page *)arc_pool_take_page(ARC_PAGE_SIZE, &untouched);
    if (!page)
        return NULL;
    arc_page_divide(page, size_class, untouched);
    page->arena = (uint8_t)index;
    /* No other thread knows the page yet, so the faults that this takes hold no lock. */
    size_t touched = 0;
    arc_free_block *list = arc_page_take(page, arc_min(count, page->capacity), NULL, &touched);
    page->sparse_at = (uint16_t)arc_min(page->out / 2, page->capacity / SPARSE_FRACTION);
    arc_total_add(&arc_total.resident, -(ptrdiff_t)arc_eighths_size(page->absent));
    arena_visit at = enter_arena(index);
    page->generation = at.arena->generation;
    set_roomy(at.arena, page, page->out < page->capacity);
    leave_arena(at);
    return list;
}

/* The thread's own arena comes first, and any other before a new page. */
arc_free_block *arc_arenas_take(unsigned size_class, size_t count) {
    unsigned own = arc_shard();
    for (uint32_t mask = __atomic_load_n(&stocked[size_class], __ATOMIC_RELAXED); mask;) {
        unsigned index = own + (unsigned)__builtin_ctz((mask | mask << ARC_SHARDS) >> own);
        arc_free_block *list = take_from_arena(index % ARC_SHARDS, size_class, count);
        if (list)
            return list;
        mask &= ~(1U << index % ARC_SHARDS);
    }
    return take_from_new_page(own, size_class, count);
}

/* Each pass takes one arena's lock, and leaves the other arenas' runs at the front. */
size_t arc_arenas_give(arc_run *runs, size_t count) {
    size_t emptied = 0;
    for (size_t left = 0; count > 0; count = left, left = 0) {
        unsigned index = arc_page_of(runs[0].newest)->arena;
        arena_visit at = enter_arena(index);
        for (size_t i = 0; i < count; i++) {
            arc_page *page = arc_page_of(runs[i].newest);
            if (page->arena != index) {
                runs[left++] = runs[i];
            } else if (ARC_LIKELY(page->generation == at.arena->generation)) {
                arc_page_put(page, runs[i]);
                emptied += page->out == 0;
                file(&at, page);
            }
        }
        leave_arena(at);
    }
    return emptied;
}

static bool thin_oldest(unsigned index) {
    arena_visit at = enter_arena(index);
    arc_link *link = at.arena->sparse.oldest;
    arc_page *page = link ? ARC_HOLDER(link, arc_page, among_sparse) : NULL;
    unsigned hollow = page ? arc_page_hollow(page) : 0;
    if (page) {
        page->sparse_at = page->out / 2;
        set_sparse(at.arena, page, false);
    }
    if (hollow) {
        set_roomy(at.arena, page, false);
        page->thinning = true;
        leave_arena(at);
        arc_page_discard(page, hollow);
        arc_total_add(&arc_total.resident, -(ptrdiff_t)arc_eighths_size(hollow));
        at = enter_arena(index);
        page->absent |= (uint8_t)hollow;
        page->thinning = false;
        if (page->generation == at.arena->generation)
            file(&at, page);
    }
    leave_arena(at);
    return page != NULL;
}

ARC_COLD size_t arc_arenas_thin(size_t bytes) {
    size_t done = 0;
    for (unsigned i = 0, own = arc_shard(); i < ARC_SHARDS; i++) {
        unsigned index = (own + i) % ARC_SHARDS;
        size_t left = __atomic_load_n(&arenas[index].sparse_count, __ATOMIC_RELAXED);
        for (; left > 0 && done < bytes && thin_oldest(index); left--)
            done += SPARSE_ESTIMATE;
    }
    return done;
}
