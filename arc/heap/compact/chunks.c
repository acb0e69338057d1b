/* pool.h and reserve.h for one thread and memory that is not paged, in little code.
 *
 * Pages are cut from areas, and an area that is all free goes back, apart from one spare. A large
 * block comes from malloc. If the program has set a source, it is cut from areas too, by first fit.
 */
#include "arc/heap/list.h"
#include "arc/heap/pool.h"
#include "arc/heap/reserve.h"
#include "arc/heap/source.h"
#include "arc/heap/usage.h"

/* A chunk's `pool`. */
enum {
    OF_PAGES,
    OF_LARGE_BLOCKS,
    OF_MALLOC
};

enum {
    LEAST_AREA = 1 << 20
};

typedef struct listed_chunk {
    arc_chunk header;
    arc_link link;
} listed_chunk;

_Static_assert(sizeof(listed_chunk) <= ARC_FREE_HEADER, "any chunk can be listed");

static arc_list free_chunks[OF_MALLOC];
static arc_chunk *spare_area;

static void list_chunk(arc_chunk *chunk) {
    chunk->state = ARC_CHUNK_KEPT;
    arc_list_push(&free_chunks[chunk->pool], &((listed_chunk *)chunk)->link);
}

static void unlist_chunk(arc_chunk *chunk) {
    chunk->state = ARC_CHUNK_TAKEN;
    arc_list_remove(&free_chunks[chunk->pool], &((listed_chunk *)chunk)->link);
}

static arc_chunk *chunk_at(arc_chunk *chunk, size_t offset) {
    return (arc_chunk *)((uintptr_t)chunk + offset);
}

static void resize_chunk(arc_chunk *chunk, size_t size, bool last) {
    chunk->size = size;
    chunk->last = last;
    if (!last)
        chunk_at(chunk, size)->before = size;
}

/* Makes a chunk of new memory, unless that is NULL. */
static arc_chunk *adopt_memory(arc_chunk *chunk, size_t size, uint8_t pool) {
    if (chunk) {
        *chunk = (arc_chunk){.size = size, .pool = pool, .state = ARC_CHUNK_TAKEN, .last = true};
        arc_total_add(&arc_total.resident, (ptrdiff_t)size);
    }
    return chunk;
}

static void return_memory(arc_chunk *chunk) {
    arc_total_add(&arc_total.resident, -(ptrdiff_t)chunk->size);
    if (chunk->pool == OF_MALLOC)
        free(chunk);
    else
        arc_area_free(chunk, chunk->size);
}

static arc_chunk *take_area(size_t size, uint8_t pool) {
    size = arc_max((size + ARC_AREA_GRAIN - 1) & ~(ARC_AREA_GRAIN - 1), LEAST_AREA);
    if (!spare_area || size != LEAST_AREA)
        return adopt_memory(arc_area_new(size), size, pool);
    spare_area->pool = pool;
    return arc_impl_take(&spare_area);
}

static arc_chunk *cut_chunk(size_t size, uint8_t pool) {
    arc_link *link = free_chunks[pool].newest;
    while (link && ARC_HOLDER(link, listed_chunk, link)->header.size < size)
        link = link->older;
    arc_chunk *chunk = link ? &ARC_HOLDER(link, listed_chunk, link)->header : take_area(size, pool);
    if (link)
        unlist_chunk(chunk);
    if (chunk && chunk->size - size >= ARC_FREE_HEADER) {
        arc_chunk *rest = chunk_at(chunk, size);
        *rest = *chunk;
        resize_chunk(rest, chunk->size - size, chunk->last);
        resize_chunk(chunk, size, false);
        list_chunk(rest);
    }
    return chunk;
}

arc_chunk *arc_pool_take(size_t size, bool *untouched) {
    *untouched = false;
    if (size > PTRDIFF_MAX)
        return NULL;
    return arc_source_is_own() ? cut_chunk(size, OF_LARGE_BLOCKS)
                               : adopt_memory(malloc(size), size, OF_MALLOC);
}

arc_chunk *arc_pool_take_page(size_t size, bool *untouched) {
    *untouched = false;
    return cut_chunk(size, OF_PAGES);
}

bool arc_pool_extend(arc_chunk *chunk, size_t size) {
    (void)chunk;
    (void)size;
    return false;
}

static void join_next(arc_chunk *chunk) {
    const arc_chunk *next = chunk_at(chunk, chunk->size);
    resize_chunk(chunk, chunk->size + next->size, next->last);
}

void arc_pool_give(arc_chunk *chunk) {
    ARC_ASSERT(chunk->state == ARC_CHUNK_TAKEN);
    if (!chunk->last && chunk_at(chunk, chunk->size)->state != ARC_CHUNK_TAKEN) {
        unlist_chunk(chunk_at(chunk, chunk->size));
        join_next(chunk);
    }
    if (chunk->before && chunk_at(chunk, -chunk->before)->state != ARC_CHUNK_TAKEN) {
        chunk = chunk_at(chunk, -chunk->before);
        unlist_chunk(chunk);
        join_next(chunk);
    }
    if (chunk->before || !chunk->last)
        list_chunk(chunk);
    else if (spare_area || chunk->pool == OF_MALLOC || chunk->size != LEAST_AREA)
        return_memory(chunk);
    else
        spare_area = chunk;
}

/* arc_pool_give has given back all that is too much. */
void arc_reserve_settle(void) {}

bool arc_reserve_is_large(void) {
    return false;
}

bool arc_reserve_empty(void) {
    arc_chunk *area = arc_impl_take(&spare_area);
    if (area)
        return_memory(area);
    return area != NULL;
}
