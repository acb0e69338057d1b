/* Only a page's owner touches its free list and counts. Ownership follows use:
 *
 *   current   the owner allocates from it, one page for each class
 *   full      it ran out, and nobody owns it. The first thread to free a block in it claims it, so
 *             a consumer frees a producer's objects with no atomic operation for each.
 *   crowded   owned, with too few free blocks to be worth making current
 *   roomy     owned, and listed under its class
 *   orphan    its owner ended; a thread claims it, under the mutex, to free or to allocate
 *
 * Other threads push onto an owned page's remote list. The owner collects that when the page runs
 * out, and sweeps a few of its other pages whenever it takes one on.
 *
 * Model: sanitizer-ci/models/remote_free.pml. */
#include "arc/heap/heap.h"

#include "arc/heap/memory.h"
#include "arc/os/process.h"

#include <stdlib.h>

#define ARC_NO_OWNER UINT64_MAX

/* Values of `remote` that are not lists. */
enum {
    FULL = 1,
    ORPHAN = 2
};

enum {
    SPARE_PAGES = 16,
    SWEPT_PER_PAGE_TAKEN = 3,
    ROOMY_FRACTION = 16
};

typedef struct arc_heap {
    arc_page *current[ARC_IMPL_CLASSES];
    arc_page *roomy[ARC_IMPL_CLASSES];
    arc_page *owned;      /* crowded and roomy */
    arc_page *sweep_next; /* one of those, or NULL to start over */
    arc_page *spare[SPARE_PAGES];
    size_t spare_count;
    bool shrinking; /* the spares overflowed, and no page has been needed since */
} arc_heap;

static arc_page *orphans[ARC_IMPL_CLASSES];

static void set_owner(arc_page *page, uint64_t owner) {
    __atomic_store_n(&page->owner, owner, __ATOMIC_RELAXED);
}

/* A thread that has ended, or has no memory for a heap, borrows `loan` for the one call. */
static arc_heap *open_heap(arc_heap *loan) {
    arc_at_thread_end(ARC_CLEANUP_HEAP, arc_heap_abandon);
    if (!arc_thread.heap && !arc_thread.ended)
        arc_thread.heap = calloc(1, sizeof(arc_heap));
    if (!arc_thread.heap) {
        *loan = (arc_heap){0};
        arc_thread.heap = loan;
    }
    return arc_thread.heap;
}

/* Takes the remote list and leaves `replacement`. Acquire: the blocks' last uses precede reuse. */
static void collect(arc_page *page, uintptr_t replacement) {
    void *block = (void *)__atomic_exchange_n(&page->remote, replacement, __ATOMIC_ACQ_REL);
    while (block) {
        void *next = *(arc_impl_slot *)block;
        arc_block_push(&page->free, block);
        page->used--;
        block = next;
    }
}

static bool has_remote_blocks(const arc_page *page) {
    return __atomic_load_n(&page->remote, __ATOMIC_RELAXED) != 0;
}

static void give_spares(arc_heap *heap) {
    while (heap->spare_count)
        arc_pool_give(heap->spare[--heap->spare_count]);
}

/* A heap that is shrinking keeps no spares, since each could pin a segment. */
static void shelve(arc_heap *heap, arc_page *page) {
    heap->spare[heap->spare_count++] = page;
    heap->shrinking |= heap->spare_count == SPARE_PAGES;
    if (heap->shrinking)
        give_spares(heap);
}

/* Puts an owned page that is on no list where its use belongs. An alarm of zero means roomy. */
static void file(arc_heap *heap, arc_page *page) {
    if (page->used == 0) {
        shelve(heap, page);
        return;
    }
    uint32_t roomy_at = page->capacity - page->capacity / ROOMY_FRACTION;
    page->alarm = page->used > roomy_at ? roomy_at : 0;
    page->used -= page->alarm;
    arc_list_push(&heap->owned, page, ARC_BY_OWNER);
    if (page->alarm == 0)
        arc_list_push(&heap->roomy[page->size_class], page, ARC_BY_CLASS);
}

static void unfile(arc_heap *heap, arc_page *page) {
    if (heap->sweep_next == page)
        heap->sweep_next = page->links[ARC_BY_OWNER].next;
    page->used += page->alarm;
    arc_list_remove(&heap->owned, page, ARC_BY_OWNER);
    if (page->alarm == 0)
        arc_list_remove(&heap->roomy[page->size_class], page, ARC_BY_CLASS);
}

void arc_heap_refile(arc_page *page) {
    unfile(arc_thread.heap, page);
    file(arc_thread.heap, page);
}

static void sweep(arc_heap *heap) {
    for (unsigned i = 0; i < SWEPT_PER_PAGE_TAKEN && heap->owned; i++) {
        arc_page *page = heap->sweep_next ? heap->sweep_next : heap->owned;
        heap->sweep_next = page->links[ARC_BY_OWNER].next;
        if (has_remote_blocks(page)) {
            collect(page, 0);
            arc_heap_refile(page);
        }
    }
}

/* Collecting and marking are one exchange, so that no remote free falls between them. */
static void orphan(arc_page *page) {
    set_owner(page, ARC_NO_OWNER);
    arc_lock();
    collect(page, ORPHAN);
    bool empty = page->used == 0;
    if (!empty)
        arc_list_push(&orphans[page->size_class], page, ARC_BY_CLASS);
    arc_unlock();
    if (empty)
        arc_pool_give(page);
}

/* Under the mutex, which alone moves a page into or out of the orphan state. */
static void claim_orphan(arc_page *page) {
    arc_list_remove(&orphans[page->size_class], page, ARC_BY_CLASS);
    __atomic_store_n(&page->remote, 0, __ATOMIC_RELAXED);
}

static void abandon(arc_heap *heap) {
    for (size_t size_class = 1; size_class < ARC_IMPL_CLASSES; size_class++) {
        arc_page *page = heap->current[size_class];
        if (!page)
            continue;
        page->free = arc_impl_take(&arc_impl_thread.free[size_class]);
        page->used = page->capacity;
        for (void *block = page->free; block; block = *(arc_impl_slot *)block)
            page->used--;
        orphan(page);
    }
    while (heap->owned) {
        arc_page *page = heap->owned;
        unfile(heap, page);
        orphan(page);
    }
    give_spares(heap);
    arc_thread.heap = NULL;
}

static void close_heap(arc_heap *loan) {
    if (arc_thread.heap == loan)
        abandon(loan);
}

void arc_heap_abandon(void) {
    arc_heap *heap = arc_thread.heap;
    if (heap)
        abandon(heap);
    free(heap);
}

/* Lists the blocks in address order. */
static void divide(arc_page *page, uint32_t size_class) {
    size_t size = (size_t)size_class * ARC_IMPL_GRAIN;
    page->size_class = size_class;
    page->capacity = (uint32_t)((ARC_PAGE_SIZE - ARC_PAGE_HEADER) / size);
    char *block = (char *)page + ARC_PAGE_HEADER;
    page->free = block;
    for (char *last = block + (page->capacity - 1) * size; block < last; block += size)
        *(arc_impl_slot *)block = block + size;
    *(arc_impl_slot *)block = NULL;
    __atomic_store_n(&page->remote, 0, __ATOMIC_RELAXED);
}

static arc_page *empty_page(arc_heap *heap) {
    heap->shrinking = false;
    return heap->spare_count ? heap->spare[--heap->spare_count] : arc_pool_take();
}

/* A page of the class, on no list. An orphan may turn out to have no free block. */
static arc_page *next_page(arc_heap *heap, uint32_t size_class) {
    sweep(heap);
    arc_page *page = heap->roomy[size_class];
    if (page) {
        unfile(heap, page);
        return page;
    }
    if (heap->spare_count == 0) {
        arc_lock();
        page = orphans[size_class];
        if (page)
            claim_orphan(page);
        arc_unlock();
        if (page)
            return page;
    }
    page = empty_page(heap);
    if (page && page->size_class != size_class)
        divide(page, size_class);
    return page;
}

/* Lets go of a current page that has run out, unless other threads have freed blocks in it. */
static bool let_go(arc_page *page) {
    uintptr_t none = 0;
    page->used = page->capacity;
    set_owner(page, ARC_NO_OWNER);
    /* Release: the claimant reads the counts above. */
    return __atomic_compare_exchange_n(&page->remote, &none, FULL, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
}

static void *refill(arc_heap *heap, uint32_t size_class) {
    arc_page *page = heap->current[size_class];
    while (!page || !page->free) {
        if (page && !let_go(page)) {
            collect(page, 0);
            set_owner(page, arc_thread.id);
            file(heap, page);
        }
        heap->current[size_class] = page = next_page(heap, size_class);
        if (!page)
            return NULL;
    }
    set_owner(page, arc_thread.id + 1);
    void *block = arc_impl_take(&page->free);
    arc_impl_thread.free[size_class] = *(arc_impl_slot *)block;
    return block;
}

void *arc_heap_refill(size_t size) {
    arc_heap loan;
    void *block = refill(open_heap(&loan), (uint32_t)(arc_impl_round(size) / ARC_IMPL_GRAIN));
    close_heap(&loan);
    return block;
}

/* Takes the page if it still bears `mark`. The caller's block keeps it from going away. */
static bool claim(arc_page *page, uintptr_t mark) {
    if (mark == FULL)
        return __atomic_compare_exchange_n(&page->remote, &mark, 0, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED);
    arc_thread_attach();
    arc_lock();
    bool still = __atomic_load_n(&page->remote, __ATOMIC_RELAXED) == ORPHAN;
    if (still)
        claim_orphan(page);
    arc_unlock();
    return still;
}

static ARC_NOINLINE void free_into_claimed(arc_page *page, void *block) {
    arc_heap loan;
    arc_heap *heap = open_heap(&loan);
    sweep(heap);
    set_owner(page, arc_thread.id);
    arc_block_push(&page->free, block);
    page->used--;
    file(heap, page);
    close_heap(&loan);
}

void arc_heap_free_foreign(arc_page *page, void *block) {
    for (;;) {
        uintptr_t head = __atomic_load_n(&page->remote, __ATOMIC_RELAXED);
        if (head == FULL || head == ORPHAN) {
            if (claim(page, head))
                break;
            continue;
        }
        *(arc_impl_slot *)block = (void *)head;
        /* Release: pairs with collect. After it succeeds, the page may be gone. */
        if (__atomic_compare_exchange_n(&page->remote, &head, (uintptr_t)block, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return;
    }
    free_into_claimed(page, block);
}

arc_page *arc_heap_take_page(void) {
    arc_heap loan;
    arc_page *page = empty_page(open_heap(&loan));
    close_heap(&loan);
    if (page)
        page->size_class = 0;
    return page;
}

void arc_heap_give_page(arc_page *page) {
    arc_heap loan;
    shelve(open_heap(&loan), page);
    close_heap(&loan);
}

void *arc_record_new(size_t size) {
    void *record = arc_impl_pop(size);
    if (ARC_LIKELY(record))
        return record;
    return arc_memory_is_paged() ? arc_heap_refill(size) : malloc(size);
}

void arc_record_free(void *record, size_t size) {
    (void)size;
    if (arc_thread.heap || arc_memory_is_paged())
        arc_heap_free(record);
    else
        free(record);
}
