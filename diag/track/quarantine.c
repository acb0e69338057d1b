/* A thread fills a *batch* of its own with no lock. A full one joins the queue that all threads
 * share, and pushes an old one out. That is one of the same thread's if possible, so that storage
 * goes back to the thread that last used it. */
#include "diag/track/quarantine.h"

#include "arc/heap/heap.h"
#include "arc/os/tools.h"
#include "diag/track/gates.h"
#include "diag/track/threads.h"

enum {
    MOST_OBJECTS = 1 << 16,
    MOST_BYTES = 32 << 20,
    BATCH_OBJECTS = 128,
    BATCH_BYTES = 128 << 10,
    CHOICE = 16 /* of the oldest batches */
};

/* While the batch is a thread's own, others read it under the lock, as far as its atomic counts. */
typedef struct arc_dbg_batch {
    struct arc_dbg_batch *newer;
    const arc_dbg_thread *thread;
    size_t bytes;
    size_t queued_bytes; /* what it adds to the queue's total */
    uint32_t grave_count;
    uint32_t block_count;
    uint32_t blocks_taken; /* under the lock: so many have been given back already */
    arc_dbg_record *blocks[BATCH_OBJECTS];
    arc_dbg_grave graves[2 * BATCH_OBJECTS]; /* an observed object has two */
} batch;

static struct {
    _Alignas(128) arc_spin lock;
    batch *oldest;
    batch *newest;
    size_t objects;
    size_t bytes;
} queue;

static arc_dbg_pool unused;

/* If a fork interrupted a change to the queue, the child starts a new one. */
static void lock(void) {
    if (arc_spin_lock(&queue.lock)) {
        queue.oldest = queue.newest = NULL;
        queue.objects = queue.bytes = 0;
    }
}

static void unlock(void) {
    arc_spin_unlock(&queue.lock);
}

void arc_dbg_free_storage(arc_dbg_record *record) {
    arc_heap_deallocate(record, sizeof *record + arc_dbg_size(record));
}

/* TSan is not to take this for a write by a thread that has nothing to do with the objects. */
static void free_blocks(arc_dbg_record *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(blocks[i], 1);
    arc_dbg_wait_for_peeks();
    arc_tools_hide_begin();
    for (size_t i = 0; i < count; i++)
        arc_dbg_free_storage(blocks[i]);
    arc_tools_hide_end();
}

/* Objects in the program's own storage leave graves but no blocks. */
static size_t objects_in(const batch *full) {
    return full->block_count > full->grave_count / 2 ? full->block_count : full->grave_count / 2;
}

static void enqueue(batch *full) {
    full->newer = NULL;
    full->queued_bytes = full->bytes;
    *(queue.oldest ? &queue.newest->newer : &queue.oldest) = full;
    queue.newest = full;
    queue.objects += objects_in(full);
    queue.bytes += full->queued_bytes;
}

/* NULL if the queue is within its limits. The newest batch stays, however large its last object. */
static batch *dequeue_excess(const arc_dbg_thread *self) {
    if (queue.oldest == queue.newest ||
        (queue.objects <= MOST_OBJECTS && queue.bytes <= MOST_BYTES))
        return NULL;
    batch **link = &queue.oldest;
    for (size_t i = 0; (*link)->thread != self && i < CHOICE && *link != queue.newest; i++)
        link = &(*link)->newer;
    if ((*link)->thread != self || *link == queue.newest)
        link = &queue.oldest;
    batch *excess = *link;
    *link = excess->newer;
    queue.objects -= objects_in(excess);
    queue.bytes -= excess->queued_bytes;
    return excess;
}

/* Hands in the thread's batch, if it has one, and gives it an empty one; NULL for want of memory.
 */
static ARC_NOINLINE batch *next_batch(arc_dbg_thread *self) {
    lock();
    batch *full = __atomic_exchange_n(&self->batch, NULL, __ATOMIC_RELAXED);
    if (full)
        enqueue(full);
    for (batch *excess = NULL; (excess = dequeue_excess(self)); lock()) {
        unlock();
        free_blocks(excess->blocks + excess->blocks_taken,
                    excess->block_count - excess->blocks_taken);
        arc_dbg_pool_give(&unused, excess);
    }
    bool oversized = queue.bytes > MOST_BYTES;
    unlock();
    batch *empty = self->batch ? NULL : arc_dbg_pool_take(&unused, sizeof *empty);
    if (empty) {
        empty->thread = self;
        /* One huge object is then pushed out by the very next. */
        empty->bytes = oversized ? BATCH_BYTES : 0;
        empty->grave_count = empty->block_count = empty->blocks_taken = 0;
        __atomic_store_n(&self->batch, empty, __ATOMIC_RELEASE);
    }
    return self->batch;
}

void arc_dbg_bury(uint64_t key, const arc_dbg_record *record) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    batch *own = self ? self->batch : NULL;
    if (ARC_UNLIKELY(!own || own->grave_count == 2 * BATCH_OBJECTS) &&
        (!self || !(own = next_batch(self))))
        return;
    own->graves[own->grave_count] = (arc_dbg_grave){key, record->site, record->death_site};
    __atomic_store_n(&own->grave_count, own->grave_count + 1, __ATOMIC_RELEASE);
}

void arc_dbg_quarantine(arc_dbg_record *record) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    batch *own = self ? self->batch : NULL;
    if (ARC_UNLIKELY(!own) && (!self || !(own = next_batch(self)))) {
        free_blocks(&record, 1);
        return;
    }
    own->bytes += arc_dbg_size(record);
    own->blocks[own->block_count] = record;
    __atomic_store_n(&own->block_count, own->block_count + 1, __ATOMIC_RELEASE);
    if (ARC_UNLIKELY(own->block_count == BATCH_OBJECTS || own->bytes >= BATCH_BYTES))
        next_batch(self);
}

static batch *batch_of(const arc_dbg_thread *thread) {
    return thread ? __atomic_load_n(&thread->batch, __ATOMIC_ACQUIRE) : NULL;
}

static void search(const batch *within, uint64_t key, arc_dbg_grave *found) {
    uint32_t count = within ? __atomic_load_n(&within->grave_count, __ATOMIC_ACQUIRE) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (within->graves[i].key == key)
            *found = within->graves[i];
}

arc_dbg_grave arc_dbg_find_grave(uint64_t key) {
    arc_dbg_grave found = {0};
    lock();
    for (const batch *next = queue.oldest; next; next = next->newer)
        search(next, key, &found);
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next)
        search(batch_of(thread), key, &found);
    search(batch_of(arc_dbg_self), key, &found);
    unlock();
    return found;
}

/* Under the lock. Copies out the blocks that a batch still has, and returns how many. */
static size_t take_blocks(batch *from, arc_dbg_record **blocks) {
    uint32_t end = from ? __atomic_load_n(&from->block_count, __ATOMIC_ACQUIRE) : 0;
    size_t count = 0;
    while (from && from->blocks_taken < end)
        blocks[count++] = from->blocks[from->blocks_taken++];
    return count;
}

/* Storage is not freed under the lock, so each turn takes one batch's. The turns are bounded, since
 * other threads may go on filling the queue. */
bool arc_dbg_empty_quarantine(void) {
    arc_dbg_record *blocks[BATCH_OBJECTS];
    bool any = false;
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next) {
        lock();
        size_t count = take_blocks(batch_of(thread), blocks);
        unlock();
        free_blocks(blocks, count);
        any |= count > 0;
    }
    for (size_t turn = 0, count = 1; count && turn < 4 * MOST_OBJECTS / BATCH_OBJECTS; turn++) {
        count = 0;
        lock();
        for (batch *next = queue.oldest; next && !count; next = next->newer) {
            count = take_blocks(next, blocks);
            queue.bytes -= next->queued_bytes;
            next->queued_bytes = 0;
        }
        unlock();
        free_blocks(blocks, count);
        any |= count > 0;
    }
    return any;
}
