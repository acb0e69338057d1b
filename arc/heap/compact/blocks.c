/* cache.h for one thread, in little code. The cache is only the lists that inline code pops. Any
 * other free block is on its page's list `unsorted`, and a page that has one is *roomy*. */
#include "arc/heap/cache.h"
#include "arc/heap/usage.h"

enum {
    LIST_BYTES = 4096
};

static arc_list roomy_pages[ARC_CLASSES];

static arc_page *roomy_page(unsigned size_class) {
    arc_link *link = roomy_pages[size_class].newest;
    return link ? ARC_HOLDER(link, arc_page, among_roomy) : NULL;
}

static void put_in_page(arc_page *page, arc_free_block *block) {
    if (!page->unsorted)
        arc_list_push(&roomy_pages[page->size_class], &page->among_roomy);
    block->next = page->unsorted;
    page->unsorted = block;
}

static arc_page *add_page(unsigned size_class) {
    arc_page *page = (arc_page *)arc_pool_take_page(ARC_PAGE_SIZE, &(bool){false});
    if (!page)
        return NULL;
    size_t size = arc_class_size(size_class);
    page->size_class = (uint8_t)size_class;
    page->inline_class = !ARC_DEBUG && size_class < ARC_IMPL_CLASSES ? (uint8_t)size_class : 0;
    page->block_size = (uint16_t)size;
    page->out = 0;
    page->unsorted = NULL;
    for (size_t left = (ARC_PAGE_SIZE - ARC_PAGE_HEADER) / size; left-- > 0;)
        put_in_page(page, (arc_free_block *)((char *)page + ARC_PAGE_HEADER + left * size));
    return page;
}

/* Returns whether there was such a page, and it was empty. */
static bool free_if_empty(arc_page *page) {
    if (!page || page->out)
        return false;
    arc_list_remove(&roomy_pages[page->size_class], &page->among_roomy);
    arc_pool_give(&page->chunk);
    return true;
}

static void *take_from_page(arc_page *page) {
    arc_free_block *block = page->unsorted;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the page is roomy */
    page->unsorted = block->next;
    page->out++;
    if (!page->unsorted)
        arc_list_remove(&roomy_pages[page->size_class], &page->among_roomy);
    return block;
}

static void *take_charged(unsigned size_class, bool forced) {
    size_t size = arc_class_size(size_class);
    if (!arc_heap_charge(size, forced))
        return NULL;
    arc_page *page = roomy_page(size_class);
    if (page || (page = add_page(size_class)))
        return take_from_page(page);
    arc_heap_refund(size);
    return NULL;
}

/* Fills half of an empty inline list from one page, in the page's order. */
static void fill_list(arc_page *page) {
    arc_thread_state *thread = arc_this_thread();
    size_t count = (thread->limits[page->inline_class] = LIST_BYTES / page->block_size) / 2;
    size_t spare = (ARC_PAGE_SIZE - ARC_PAGE_HEADER) / page->block_size - page->out;
    count = arc_min(count, spare);
    if (!count || !arc_heap_charge(count * page->block_size, false))
        return;
    arc_free_block *block = thread->inline_part.free[page->inline_class] = page->unsorted;
    for (; count > 0; count--) {
        block = take_from_page(page);
        block->depth = count;
    }
    block->next = NULL;
}

void *arc_block_take_slow(unsigned size_class, bool forced) {
    void *block = take_charged(size_class, forced);
    if (!block && arc_cache_empty())
        block = take_charged(size_class, forced);
    if (block && arc_page_of(block)->inline_class)
        fill_list(arc_page_of(block));
    return block;
}

/* A class keeps its only roomy page even when that is empty, since dividing one is slow. */
void arc_block_give_slow(void *block) {
    arc_page *page = arc_page_of(block);
    arc_heap_refund(page->block_size);
    if (!page->unsorted)
        free_if_empty(roomy_page(page->size_class));
    put_in_page(page, block);
    page->out--;
    if (page->among_roomy.newer || page->among_roomy.older)
        free_if_empty(page);
}

arc_chunk *arc_cache_take_chunk(size_t size) {
    (void)size;
    return NULL;
}

void arc_cache_give_chunk(arc_chunk *chunk) {
    arc_pool_give(chunk);
}

size_t arc_cache_block_bytes(void) {
    size_t bytes = 0;
    for (unsigned size_class = 1; size_class < ARC_IMPL_CLASSES; size_class++) {
        const arc_free_block *list = arc_this_thread()->inline_part.free[size_class];
        bytes += list ? list->depth * arc_class_size(size_class) : 0;
    }
    return bytes;
}

bool arc_cache_empty(void) {
    bool any = false;
    for (unsigned size_class = 1; size_class < ARC_CLASSES; size_class++) {
        for (void *block = NULL;
             size_class < ARC_IMPL_CLASSES && (block = arc_impl_pop(arc_class_size(size_class)));
             any = true)
            arc_block_give_slow(block);
        any |= free_if_empty(roomy_page(size_class));
    }
    return any;
}
