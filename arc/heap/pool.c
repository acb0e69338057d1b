#include "arc/heap/pool.h"

#include "arc/heap/area_map.h"
#include "arc/heap/list.h"
#include "arc/heap/reserve.h"
#include "arc/heap/source.h"
#include "arc/heap/usage.h"
#include "arc/os/lock.h"

#include <string.h>

enum {
    FREE_STATES = ARC_CHUNK_TAKEN,
    BINS = 256,       /* eight for each power of two */
    TRIED_IN_BIN = 4, /* of the chunks that may be too small */
    LEAST_REMAINDER = 256,
    SLIVER = 16 << 10, /* a free neighbour below this size is joined whatever its state */
    LEAST_AREA = 256 << 10,
    PAGE_AREA = 1 << 20,
    SHARD_AREA = 4 << 20,
    HUGE_AREA = 64 << 20,
    HUGE_CHUNK = SHARD_AREA / 4,
    WORTH_TAKING = 256 << 10 /* from another shard: that much kept there is to spare */
};

typedef struct free_chunk {
    arc_chunk header;
    arc_link in_bin;
    arc_link by_age;
} free_chunk;

_Static_assert(sizeof(free_chunk) <= ARC_FREE_HEADER, "its pages are never discarded");

/* The free chunks of one state. */
typedef struct shelf {
    uint64_t filled[BINS / 64];
    arc_list by_age;
    arc_list bins[BINS];
} shelf;

typedef struct pool {
    arc_spin lock;
    uint32_t generation;
    size_t bytes[FREE_STATES]; /* atomic; in a discarded chunk, only the discarded pages count */
    shelf shelves[FREE_STATES];
} __attribute__((aligned(64))) pool;

static pool pools[ARC_POOLS];

/* A pool that is locked, and how its bytes stood, so that the totals change once for each visit. */
typedef struct visit {
    pool *pool;
    size_t bytes[FREE_STATES];
} visit;

unsigned arc_shard(void) {
    static unsigned threads;
    arc_thread_state *thread = arc_this_thread();
    if (ARC_UNLIKELY(!thread->shard))
        thread->shard =
            (uint8_t)(__atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED) % ARC_SHARDS + 1);
    return thread->shard - 1U;
}

static void set_bytes(pool *self, arc_chunk_state state, size_t bytes) {
    __atomic_store_n(&self->bytes[state], bytes, __ATOMIC_RELAXED);
}

/* After a fork that caught another thread in the middle of a change, the child leaves the pool's
 * areas alone. They are shared with the parent, so this costs little memory. */
static visit enter(unsigned index) {
    visit self = {&pools[index], {0}};
    bool damaged = arc_spin_lock(&self.pool->lock);
    for (int state = 0; state < FREE_STATES; state++)
        self.bytes[state] = self.pool->bytes[state];
    if (ARC_UNLIKELY(damaged)) {
        memset(self.pool->shelves, 0, sizeof self.pool->shelves);
        set_bytes(self.pool, ARC_CHUNK_KEPT, 0);
        set_bytes(self.pool, ARC_CHUNK_OFFERED, 0);
        self.pool->generation++;
    }
    return self;
}

/* `resident` is a change to that total which the shelves do not show. */
static void leave(visit self, ptrdiff_t resident) {
    ptrdiff_t change[FREE_STATES];
    for (int state = 0; state < FREE_STATES; state++)
        change[state] = (ptrdiff_t)(self.pool->bytes[state] - self.bytes[state]);
    arc_spin_unlock(&self.pool->lock);
    arc_total_add(&arc_total.kept, change[ARC_CHUNK_KEPT] + change[ARC_CHUNK_OFFERED]);
    arc_total_add(&arc_total.offered, change[ARC_CHUNK_OFFERED]);
    arc_total_add(&arc_total.resident, resident - change[ARC_CHUNK_DISCARDED]);
}

static char *end_of(const arc_chunk *chunk) {
    return (char *)(uintptr_t)chunk + chunk->size;
}

static arc_chunk *next_of(const arc_chunk *chunk) {
    return chunk->last ? NULL : (arc_chunk *)end_of(chunk);
}

static arc_chunk *previous_of(const arc_chunk *chunk) {
    return chunk->before ? (arc_chunk *)((uintptr_t)chunk - chunk->before) : NULL;
}

static arc_range pages_of(const arc_chunk *chunk) {
    return arc_pages_between((const free_chunk *)chunk + 1, end_of(chunk));
}

static size_t weight_of(const arc_chunk *chunk) {
    return chunk->state == ARC_CHUNK_DISCARDED ? pages_of(chunk).size : chunk->size;
}

static unsigned bin_of(size_t size) {
    unsigned power = 63U - (unsigned)__builtin_clzll(size);
    return (unsigned)arc_min(((power - 6) << 3) + ((size >> (power - 3)) & 7), BINS - 1);
}

static void shelve(pool *self, arc_chunk *chunk, arc_chunk_state state) {
    ARC_ASSERT(chunk->state == ARC_CHUNK_TAKEN && chunk->size >= sizeof(free_chunk));
    ARC_ASSERT(chunk->last || next_of(chunk)->before == chunk->size);
    shelf *place = &self->shelves[state];
    unsigned bin = bin_of(chunk->size);
    chunk->state = (uint8_t)state;
    arc_list_push(&place->bins[bin], &((free_chunk *)chunk)->in_bin);
    arc_list_push(&place->by_age, &((free_chunk *)chunk)->by_age);
    place->filled[bin / 64] |= (uint64_t)1 << bin % 64;
    set_bytes(self, state, self->bytes[state] + weight_of(chunk));
}

static void unshelve(pool *self, arc_chunk *chunk) {
    ARC_ASSERT(chunk->state < ARC_CHUNK_TAKEN && chunk->generation == self->generation);
    shelf *place = &self->shelves[chunk->state];
    unsigned bin = bin_of(chunk->size);
    arc_list_remove(&place->bins[bin], &((free_chunk *)chunk)->in_bin);
    arc_list_remove(&place->by_age, &((free_chunk *)chunk)->by_age);
    if (!place->bins[bin].newest)
        place->filled[bin / 64] &= ~((uint64_t)1 << bin % 64);
    set_bytes(self, chunk->state, self->bytes[chunk->state] - weight_of(chunk));
    chunk->state = ARC_CHUNK_TAKEN;
}

static void set_size(arc_chunk *chunk, size_t size, bool last) {
    chunk->size = size;
    chunk->last = last;
    if (!last)
        next_of(chunk)->before = size;
}

/* Cuts a chunk that is on no shelf after `size` bytes, and returns the second part. */
static arc_chunk *split(arc_chunk *chunk, size_t size) {
    arc_chunk *rest = (arc_chunk *)((char *)chunk + size);
    *rest = *chunk;
    rest->length = 0;
    set_size(rest, chunk->size - size, chunk->last);
    arc_snapshot_fence();
    set_size(chunk, size, false);
    return rest;
}

static bool joins(const arc_chunk *neighbour, arc_chunk_state state) {
    if (!neighbour || neighbour->state == ARC_CHUNK_TAKEN)
        return false;
    return neighbour->state == state || (state == ARC_CHUNK_KEPT && neighbour->size < SLIVER);
}

/* Joins a chunk that is on no shelf to the neighbours that suit `state`. */
static arc_chunk *join(pool *self, arc_chunk *chunk, arc_chunk_state state) {
    for (arc_chunk *next = NULL; joins(next = next_of(chunk), state);) {
        unshelve(self, next);
        set_size(chunk, chunk->size + next->size, next->last);
    }
    for (arc_chunk *previous = NULL; joins(previous = previous_of(chunk), state);
         chunk = previous) {
        unshelve(self, previous);
        set_size(previous, previous->size + chunk->size, chunk->last);
    }
    return chunk;
}

static arc_chunk *find_fit(const shelf *place, size_t size) {
    unsigned bin = bin_of(size);
    arc_link *link = place->bins[bin].newest;
    for (int tries = 0; link && tries < TRIED_IN_BIN; link = link->older, tries++)
        if (ARC_HOLDER(link, free_chunk, in_bin)->header.size >= size)
            return &ARC_HOLDER(link, free_chunk, in_bin)->header;
    for (bin++; bin < BINS; bin = (bin | 63) + 1) {
        uint64_t above = place->filled[bin / 64] >> bin % 64;
        if (!above)
            continue;
        link = place->bins[bin + (unsigned)__builtin_ctzll(above)].newest;
        return &ARC_HOLDER(link, free_chunk, in_bin)->header;
    }
    return NULL;
}

/* Shelves what a chunk has beyond `size` bytes. */
static void trim_to(pool *self, arc_chunk *chunk, size_t size, arc_chunk_state state) {
    if (chunk->size - size >= LEAST_REMAINDER)
        shelve(self, split(chunk, size), state);
}

static size_t in_grains(size_t size) {
    return (size + ARC_AREA_GRAIN - 1) & ~(ARC_AREA_GRAIN - 1);
}

/* Unused addresses are not free: they count against RLIMIT_AS, and under mlockall they take memory.
 * So the system's areas start small, and grow with the heap. */
static size_t area_size_for(unsigned index, size_t size) {
    size_t most = index == ARC_HUGE_POOL   ? HUGE_AREA
                  : index == ARC_PAGE_POOL ? PAGE_AREA
                                           : SHARD_AREA;
    if (!arc_source_is_paged())
        return index == ARC_HUGE_POOL ? in_grains(size) : most;
    if (arc_source_wants_huge_pages())
        return arc_max(in_grains(size), arc_max(most, SHARD_AREA));
    size_t share = arc_total_get(&arc_total.resident) / (index < ARC_SHARDS ? 4 : 1);
    return in_grains(arc_max(size, arc_min(arc_max(share, LEAST_AREA), most)));
}

static ARC_COLD arc_chunk *take_from_new_area(unsigned index, size_t size) {
    size_t area_size = area_size_for(index, size);
    arc_chunk *chunk = arc_area_new(area_size);
    if (!chunk && (index == ARC_HUGE_POOL || arc_source_is_paged()) &&
        area_size > in_grains(size)) {
        area_size = in_grains(size);
        chunk = arc_area_new(area_size);
    }
    if (!chunk)
        return NULL;
    *chunk = (arc_chunk){
        .size = area_size, .pool = (uint8_t)index, .state = ARC_CHUNK_TAKEN, .last = true};
    if (!arc_area_map_add((arc_range){(char *)chunk, area_size}, index == ARC_PAGE_POOL)) {
        arc_area_free(chunk, area_size);
        return NULL;
    }
    arc_reserve_missed(size);
    visit at = enter(index);
    chunk->generation = at.pool->generation;
    trim_to(at.pool, chunk, size, ARC_CHUNK_DISCARDED);
    leave(at, (ptrdiff_t)area_size);
    return chunk;
}

/* Takes from the free chunk after `chunk` what that lacks of `size` bytes. */
static void extend(pool *self, arc_chunk *chunk, size_t size) {
    arc_chunk *next = next_of(chunk);
    arc_chunk_state state = next->state;
    if (state == ARC_CHUNK_DISCARDED)
        arc_reserve_missed(size - chunk->size);
    unshelve(self, next);
    set_size(chunk, chunk->size + next->size, next->last);
    trim_to(self, chunk, size, state);
}

/* From the free chunks whose state is at most `worst`. */
static arc_chunk *take_free(unsigned index, size_t size, arc_chunk_state worst, bool *untouched) {
    visit at = enter(index);
    arc_chunk *chunk = NULL;
    for (int state = 0; !chunk && state <= (int)worst; state++)
        chunk = find_fit(&at.pool->shelves[state], size);
    if (chunk) {
        arc_chunk_state state = chunk->state;
        /* Resident memory just before a discarded chunk was too small alone, but is a good start.
         */
        arc_chunk *start = state == ARC_CHUNK_DISCARDED ? previous_of(chunk) : NULL;
        bool extends = start && start->state < ARC_CHUNK_DISCARDED && start->size < size;
        *untouched = state == ARC_CHUNK_DISCARDED && !extends;
        if (*untouched)
            arc_reserve_missed(size);
        chunk = extends ? start : chunk;
        unshelve(at.pool, chunk);
        if (extends)
            extend(at.pool, chunk, size);
        else
            trim_to(at.pool, chunk, size, state);
    }
    leave(at, 0);
    return chunk;
}

static arc_chunk *take(unsigned index, size_t size, bool *untouched) {
    arc_chunk *chunk = take_free(index, size, ARC_CHUNK_DISCARDED, untouched);
    *untouched |= !chunk;
    return chunk ? chunk : take_from_new_area(index, size);
}

/* From the thread's own shard, or else from one that has at least `spare` bytes in that state. */
static arc_chunk *take_from_shards(size_t size, arc_chunk_state worst, size_t spare,
                                   bool *untouched) {
    arc_chunk *chunk = NULL;
    for (unsigned i = 0, own = arc_shard(); !chunk && i < ARC_SHARDS; i++) {
        unsigned index = (own + i) % ARC_SHARDS;
        size_t bytes = 0;
        for (int state = 0; state <= (int)worst; state++)
            bytes += __atomic_load_n(&pools[index].bytes[state], __ATOMIC_RELAXED);
        if (bytes >= (i ? spare : size))
            chunk = take_free(index, size, worst, untouched);
    }
    return chunk;
}

arc_chunk *arc_pool_take(size_t size, bool *untouched) {
    if (size > HUGE_CHUNK)
        return take(ARC_HUGE_POOL, size, untouched);
    arc_chunk *chunk = take_from_shards(size, ARC_CHUNK_OFFERED, WORTH_TAKING, untouched);
    if (!chunk && arc_source_is_paged())
        chunk = take(arc_shard(), size, untouched);
    chunk = chunk ? chunk : take_from_shards(size, ARC_CHUNK_DISCARDED, 0, untouched);
    return chunk || arc_source_is_paged() ? chunk : take(arc_shard(), size, untouched);
}

arc_chunk *arc_pool_take_page(size_t size, bool *untouched) {
    return take(ARC_PAGE_POOL, size, untouched);
}

bool arc_pool_extend(arc_chunk *chunk, size_t size) {
    visit at = enter(chunk->pool);
    const arc_chunk *next = chunk->generation == at.pool->generation ? next_of(chunk) : NULL;
    bool fits = next && next->state != ARC_CHUNK_TAKEN && chunk->size + next->size >= size;
    if (fits)
        extend(at.pool, chunk, size);
    leave(at, 0);
    return fits;
}

void arc_pool_give(arc_chunk *chunk) {
    ARC_ASSERT(chunk->state == ARC_CHUNK_TAKEN);
    chunk->length = 0;
    visit at = enter(chunk->pool);
    bool abandoned = chunk->generation != at.pool->generation;
    if (ARC_LIKELY(!abandoned))
        shelve(at.pool, join(at.pool, chunk, ARC_CHUNK_KEPT), ARC_CHUNK_KEPT);
    leave(at, 0);
    if (ARC_UNLIKELY(abandoned))
        arc_source_discard(pages_of(chunk));
}

/* Takes the oldest chunk of a state, or of a long one about `bytes` at the end that suits `to`. */
static arc_chunk *take_oldest(pool *self, arc_chunk_state state, size_t bytes, arc_chunk_state to) {
    arc_link *link = self->shelves[state].by_age.oldest;
    if (!link)
        return NULL;
    arc_chunk *chunk = &ARC_HOLDER(link, free_chunk, by_age)->header;
    unshelve(self, chunk);
    if (bytes >= chunk->size / 2 || chunk->size < 4 * ARC_AREA_GRAIN)
        return chunk;
    bytes = in_grains(bytes);
    if (!joins(next_of(chunk), to)) {
        shelve(self, split(chunk, bytes), state);
        return chunk;
    }
    arc_chunk *tail = split(chunk, chunk->size - bytes);
    shelve(self, chunk, state);
    return tail;
}

/* The pages of `chunk` that touch the bytes from `start` to `end`, or a header just after them. */
static arc_range pages_near(const arc_chunk *chunk, const char *start, const char *end) {
    uintptr_t low = arc_max((uintptr_t)((const free_chunk *)chunk + 1),
                            (uintptr_t)start & ~(ARC_AREA_GRAIN - 1));
    uintptr_t high =
        arc_min((uintptr_t)end_of(chunk),
                ((uintptr_t)end + sizeof(free_chunk) + ARC_AREA_GRAIN - 1) & ~(ARC_AREA_GRAIN - 1));
    return arc_pages_between((void *)low, (void *)high);
}

/* The system call is made with the pool unlocked. The chunk is joined to its neighbours first, so
 * that the call covers their headers, and again if it has gained new ones meanwhile. Taking a
 * discarded neighbour off its shelf would count its pages as resident, so `absent` makes up for
 * those until the whole is shelved. */
static size_t age_oldest(unsigned index, arc_chunk_state state, arc_chunk_state to, size_t bytes) {
    visit at = enter(index);
    arc_chunk *chunk = take_oldest(at.pool, state, bytes, to);
    size_t aged = chunk ? chunk->size : 0;
    ptrdiff_t absent = 0;
    for (bool first = true; chunk; first = false) {
        const char *start = (char *)chunk;
        const char *end = end_of(chunk);
        if (chunk->generation != at.pool->generation)
            break;
        size_t discarded = at.pool->bytes[ARC_CHUNK_DISCARDED];
        chunk = join(at.pool, chunk, to);
        discarded -= at.pool->bytes[ARC_CHUNK_DISCARDED];
        absent += (ptrdiff_t)discarded;
        if (to == ARC_CHUNK_DISCARDED && !chunk->before && chunk->last) {
            leave(at, absent - (ptrdiff_t)discarded - (ptrdiff_t)chunk->size);
            arc_area_map_remove((arc_range){(char *)chunk, chunk->size});
            arc_area_free(chunk, chunk->size);
            return aged;
        }
        if (!first && chunk->size == (size_t)(end - start)) {
            shelve(at.pool, chunk, to);
            break;
        }
        leave(at, -(ptrdiff_t)discarded);
        (to == ARC_CHUNK_DISCARDED ? arc_source_discard
                                   : arc_source_offer)(pages_near(chunk, start, end));
        at = enter(index);
    }
    leave(at, absent);
    return aged;
}

ARC_COLD size_t arc_pools_age(arc_chunk_state to, size_t bytes) {
    static unsigned turn; /* atomic */
    unsigned first = __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED);
    size_t aged = 0;
    for (int state = (int)to - 1; state >= 0; state--) {
        for (unsigned i = 0; i < ARC_POOLS; i++) {
            unsigned index = (first % ARC_POOLS + i) % ARC_POOLS;
            while (aged < bytes && __atomic_load_n(&pools[index].bytes[state], __ATOMIC_RELAXED)) {
                size_t more = age_oldest(index, state, to, bytes - aged);
                if (!more)
                    break;
                aged += more;
            }
        }
    }
    return aged;
}
