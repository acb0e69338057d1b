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
    CHOICE = 16, /* of the oldest batches */
    LINE = 64
};

/* While the batch is a thread's own, others read it under the lock, as far as its atomic counts. */
typedef struct arc_dbg_batch {
    struct arc_dbg_batch *newer;
    const arc_dbg_thread *thread;
    const struct arc_dbg_batch *doomed; /* the one that it will probably push out */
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

/* For writing. gcc's builtin would use that form only with -mprfchw, though it is harmless on every
 * x86-64 processor. */
ARC_INLINE void prefetch(const void *address) {
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* The blocks are the next to be allocated, so their ends and their marks are fetched. TSan is not
 * to take this for a write by a thread that has nothing to do with the objects. */
static void free_blocks(arc_dbg_record *const *blocks, size_t count) {
    arc_dbg_wait_for_peeks();
    arc_tools_hide_begin();
    for (size_t i = 0; i < count; i++) {
        arc_dbg_leaf *leaf = arc_dbg_leaf_of(blocks[i]);
        if (leaf)
            prefetch(arc_dbg_mark_in(leaf, blocks[i] + 1));
        prefetch((char *)(blocks[i] + 1) + arc_dbg_size(blocks[i]) - 1);
        arc_dbg_free_storage(blocks[i]);
    }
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

/* The link to the batch that this thread would push out of a queue that is not empty. */
static batch **link_to_excess(const arc_dbg_thread *self) {
    batch **link = &queue.oldest;
    for (size_t i = 0; (*link)->thread != self && i < CHOICE && *link != queue.newest; i++)
        link = &(*link)->newer;
    return (*link)->thread != self || *link == queue.newest ? &queue.oldest : link;
}

/* NULL if the queue is within its limits. The newest batch stays, however large its last object. */
static batch *dequeue_excess(const arc_dbg_thread *self) {
    if (queue.oldest == queue.newest ||
        (queue.objects <= MOST_OBJECTS && queue.bytes <= MOST_BYTES))
        return NULL;
    batch **link = link_to_excess(self);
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
    const batch *doomed = queue.oldest ? *link_to_excess(self) : NULL;
    bool oversized = queue.bytes > MOST_BYTES;
    unlock();
    batch *empty = self->batch ? NULL : arc_dbg_pool_take(&unused, sizeof *empty);
    if (empty) {
        empty->thread = self;
        empty->doomed = doomed ? doomed : empty;
        /* One huge object is then pushed out by the very next. */
        empty->bytes = oversized ? BATCH_BYTES : 0;
        empty->grave_count = empty->block_count = empty->blocks_taken = 0;
        __atomic_store_n(&self->batch, empty, __ATOMIC_RELEASE);
    }
    return self->batch;
}

ARC_INLINE void add_grave(batch *own, uint64_t key, const arc_dbg_record *record) {
    uint32_t count = own->grave_count;
    own->graves[count] = (arc_dbg_grave){key, record->site, record->death_site};
    __atomic_store_n(&own->grave_count, count + 1, __ATOMIC_RELEASE);
}

static ARC_NOINLINE void bury_in_next_batch(uint64_t key, const arc_dbg_record *record) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    if (self && ((self->batch && self->batch->grave_count < 2 * BATCH_OBJECTS) || next_batch(self)))
        add_grave(self->batch, key, record);
}

void arc_dbg_bury(uint64_t key, const arc_dbg_record *record) {
    batch *own = ARC_LIKELY(arc_dbg_self) ? arc_dbg_self->batch : NULL;
    if (ARC_LIKELY(own && own->grave_count < 2 * BATCH_OBJECTS))
        add_grave(own, key, record);
    else
        bury_in_next_batch(key, record);
}

ARC_INLINE void add_block(arc_dbg_thread *self, arc_dbg_record *record) {
    batch *own = self->batch;
    uint32_t count = own->block_count;
    size_t bytes = own->bytes += arc_dbg_size(record);
    __atomic_store_n(&own->blocks[count], record, __ATOMIC_RELAXED);
    /* The doomed blocks have long left the cache. Fetching one at each death hides the wait. */
    uintptr_t doomed = (uintptr_t)__atomic_load_n(&own->doomed->blocks[count], __ATOMIC_RELAXED);
    prefetch((void *)doomed);
    prefetch((void *)(doomed + LINE));
    __atomic_store_n(&own->block_count, count + 1, __ATOMIC_RELEASE);
    if (ARC_UNLIKELY(count + 1 == BATCH_OBJECTS || bytes >= BATCH_BYTES))
        next_batch(self);
}

static ARC_NOINLINE void quarantine_in_first_batch(arc_dbg_record *record) {
    arc_dbg_thread *self = arc_dbg_thread_here();
    if (self && (self->batch || next_batch(self)))
        add_block(self, record);
    else
        free_blocks(&record, 1);
}

void arc_dbg_quarantine(arc_dbg_record *record) {
    if (ARC_LIKELY(arc_dbg_self && arc_dbg_self->batch))
        add_block(arc_dbg_self, record);
    else
        quarantine_in_first_batch(record);
}

void arc_dbg_charge_quarantine(size_t bytes) {
    if (arc_dbg_self && arc_dbg_self->batch)
        arc_dbg_self->batch->bytes += bytes;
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

static void each_site_in(const batch *within, void (*action)(uint32_t)) {
    uint32_t count = within ? __atomic_load_n(&within->grave_count, __ATOMIC_ACQUIRE) : 0;
    for (uint32_t i = 0; i < count; i++)
        action(within->graves[i].site);
}

void arc_dbg_each_buried_site(void (*action)(uint32_t)) {
    lock();
    for (const batch *next = queue.oldest; next; next = next->newer)
        each_site_in(next, action);
    for (const arc_dbg_thread *thread = arc_dbg_first_thread(); thread; thread = thread->next)
        each_site_in(batch_of(thread), action);
    unlock();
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
