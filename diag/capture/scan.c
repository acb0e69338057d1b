#include "diag/capture/scan.h"

#include "diag/capture/holder_rows.h"
#include "weak/attached/map.h"

enum {
    WORD = sizeof(uintptr_t),
    MALLOC_HEADER = 2 * WORD,
    /* Of longer stretches of variables, only the pages that have been written are read. */
    LONG_STRETCH = 128 << 10
};

/* How some objects or extents were reached. */
typedef struct task {
    uintptr_t global; /* the word at which the chain starts, if that is a global */
    uint32_t object;  /* the one that is being read; ARC_DBG_NONE for other memory */
    uint32_t count;   /* how many of the queue's numbers the task has */
    int32_t thread;
    uint8_t use;
    uint8_t place;
    uint8_t origin;
    bool in_use; /* a thread may be moving a reference to what this points to */
} task;

typedef struct scanner {
    arc_dbg_captured *captured;
    arc_dbg_snapshot *snapshot;
    const arc_dbg_capture_options *options;
    arc_dbg_directory *directory;
    const arc_os_threads *threads;
    arc_os_roots *roots;
    arc_os_extents records;
    arc_os_extents objects; /* those in the program's own storage */
    arc_os_extents areas;
    bool any_busy;
    bool in_unknown; /* all that known memory leads to has been reached */
    arc_dbg_scan_gaps gaps;

    /* What is waiting to be read: the numbers of objects and of extents, and for each run of them
     * that was reached in one way, a task. */
    arc_dbg_queue queue;
    ARC_DBG_VECTOR(task) tasks;
    size_t tasks_done;
} scanner;

static bool is_same_chain(const task *a, const task *b) {
    return a->global == b->global && a->thread == b->thread && a->place == b->place &&
           a->origin == b->origin && a->in_use == b->in_use && a->use == b->use &&
           (a->object == ARC_DBG_NONE) == (b->object == ARC_DBG_NONE);
}

static void add_task(scanner *self, uint32_t number, task from) {
    task *last =
        self->tasks.count > self->tasks_done ? &self->tasks.items[self->tasks.count - 1] : NULL;
    if (!last || !is_same_chain(last, &from)) {
        if (self->tasks.items && self->tasks.count == self->tasks.capacity &&
            self->tasks_done > self->tasks.count / 4) {
            self->tasks.count -= self->tasks_done;
            memmove(self->tasks.items, self->tasks.items + self->tasks_done,
                    self->tasks.count * sizeof from);
            self->tasks_done = 0;
        }
        self->snapshot->failed |= !(last = ARC_DBG_APPEND(&self->snapshot->arena, self->tasks));
        if (!last)
            return;
        *last = from;
        last->count = 0;
    }
    last->count++;
    arc_dbg_enqueue(self->captured, &self->queue, number);
}

static uint16_t *scan_flags(const scanner *self, uint32_t index) {
    return arc_dbg_flags_of(self->captured, index);
}

static void reach_object(scanner *self, uint32_t index, task from, arc_dbg_place place) {
    if (*scan_flags(self, index) & ARC_DBG_IS_REACHED)
        return;
    *scan_flags(self, index) |= ARC_DBG_IS_REACHED;
    from.object = index;
    from.use = ARC_OS_MALLOC;
    from.place = (uint8_t)place;
    from.in_use &= self->options->any_instant;
    add_task(self, index, from);
}

static bool is_in_hand(const task *from) {
    return from->place == ARC_DBG_IN_STACK || from->place == ARC_DBG_IN_REGISTER;
}

/* Places rank in their order, but the kernel's word counts for more than one in a mapping. */
static unsigned rank_of(unsigned place) {
    return place == ARC_DBG_IN_EPOLL ? 2 * ARC_DBG_IN_MAPPING - 1 : 2 * place;
}

/* `pointers` is how many more words are known to point to the object. Only an object that is held
 * from outside has a holder. */
static void note_holder(scanner *self, uint32_t index, const task *from, uint32_t pointers) {
    if (from->in_use)
        *scan_flags(self, index) |= is_in_hand(from) || !self->threads->complete
                                        ? ARC_DBG_IS_IN_USE
                                        : ARC_DBG_IS_POINTED_AT;
    reach_object(self, index, *from, ARC_DBG_IN_OBJECT);
    if (!(*scan_flags(self, index) & ARC_DBG_HAS_SURPLUS))
        return;
    arc_dbg_holder_row row = arc_dbg_get_holder(self->captured, index);
    if (self->in_unknown && !row.places) {
        self->gaps.unknown = true;
        return;
    }
    if (!self->in_unknown && (!row.places || rank_of(from->place) < rank_of(row.place))) {
        row.address = from->global;
        row.thread = from->thread;
        row.place = from->place;
        row.origin = from->origin;
        row.type =
            from->object == ARC_DBG_NONE
                ? 0
                : self->snapshot->sites.items[arc_dbg_named_site_of(self->captured, from->object)]
                      .type;
    }
    row.places |= (uint16_t)(1U << from->place);
    row.pointers += pointers;
    arc_dbg_set_holder(self->captured, index, row);
}

/* Extents are numbered through three lists: the roots, the blocks, and the runtime's records. */
static arc_os_extent extent_numbered(const scanner *self, size_t number) {
    const arc_os_extents *roots = &self->roots->roots;
    const arc_os_extents *blocks = &self->roots->blocks;
    if (number < roots->count)
        return roots->items[number];
    number -= roots->count;
    return number < blocks->count ? blocks->items[number]
                                  : self->records.items[number - blocks->count];
}

static uint32_t number_of_block(const scanner *self, const arc_os_extent *block) {
    const arc_os_extents *blocks = &self->roots->blocks;
    bool is_record = arc_os_extent_at(&self->areas, block->start) &&
                     block == arc_os_extent_at(&self->records, block->start);
    return (uint32_t)(self->roots->roots.count +
                      (is_record ? blocks->count + (size_t)(block - self->records.items)
                                 : (size_t)(block - blocks->items)));
}

static void reach_block(scanner *self, arc_os_extent *block, uintptr_t pointer, task from) {
    if (!block || block->marked || block->use == ARC_OS_FREED ||
        (from.use == ARC_OS_LIBC_GLOBALS && block->use == ARC_OS_MALLOC &&
         pointer >= block->end - WORD))
        return;
    block->marked = true;
    self->gaps.missing |= arc_os_missing_in(self->roots, block->start, block->end) != NULL;
    if (block->use == ARC_OS_UNKNOWN && !self->in_unknown && from.place != ARC_DBG_IN_UNREAD)
        return;
    /* Another allocator's mapping is full of stale pointers. But a mapping may also be the stack of
     * a fiber, or of a thread that could not be stopped. */
    from.in_use &= self->options->any_instant &&
                   (block->use == ARC_OS_MALLOC || is_in_hand(&from) || !self->threads->complete);
    from.object = ARC_DBG_NONE;
    from.use = block->use;
    if (from.place != ARC_DBG_IN_UNREAD)
        from.place = block->use == ARC_OS_MALLOC ? ARC_DBG_IN_MALLOC : ARC_DBG_IN_MAPPING;
    add_task(self, number_of_block(self, block), from);
}

static arc_os_extent *block_at(const scanner *self, uintptr_t pointer) {
    return arc_os_extent_at(
        arc_os_extent_at(&self->areas, pointer) ? &self->records : &self->roots->blocks, pointer);
}

/* A pointer to an object in the program's own storage reaches that storage too. */
static void follow(scanner *self, uintptr_t pointer, const task *from) {
    const arc_os_extent *found = arc_os_extent_at(&self->objects, pointer);
    if (found)
        note_holder(self, (uint32_t)found->owner, from, (uint32_t)found->owner != from->object);
    uint32_t index = arc_dbg_object_around(self->directory, pointer);
    if (index != ARC_DBG_NONE) {
        note_holder(self, index, from, index != from->object);
        return;
    }
    reach_block(self, block_at(self, pointer), pointer, *from);
    /* A thread that is inside realloc may point only to a block's header. */
    if (self->options->any_instant && from->in_use && is_in_hand(from)) {
        uintptr_t start = pointer + MALLOC_HEADER;
        arc_os_extent *block = block_at(self, start);
        if (block && block->start == start)
            reach_block(self, block, start, *from);
    }
}

__attribute__((no_sanitize("address", "thread"))) static void
read_each_word(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    for (uintptr_t at = (start + WORD - 1) / WORD * WORD; at + WORD <= end; at += WORD) {
        uintptr_t word = (uintptr_t)((const arc_impl_slot *)at)[0];
        if (from->place == ARC_DBG_IN_GLOBAL)
            from->global = at;
        if (word >= ARC_OS_LEAST_PAGE && (uint64_t)word >> 56 == 0)
            follow(self, word, from);
        uint32_t boxed = arc_dbg_boxed_object(self->directory, word);
        if (boxed != ARC_DBG_NONE)
            note_holder(self, boxed, from, boxed != from->object);
    }
}

/* Any whole page of a block or a stack may be a guard. Registers and epoll's data are not in the
 * process's pages. */
static void read_words(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    bool is_variables = from->use == ARC_OS_GLOBALS || from->use == ARC_OS_LIBC_GLOBALS;
    if (end - start < (is_variables ? LONG_STRETCH : ARC_OS_LEAST_PAGE) ||
        from->use == ARC_OS_REGISTERS || from->use == ARC_OS_EPOLL) {
        read_each_word(self, from, start, end);
        return;
    }
    for (arc_os_bounds used = {.high = start};
         (used = arc_os_used_from(self->roots, used.high)).low < end;)
        read_each_word(self, from, used.low, arc_min(used.high, end));
}

/* An object that lies in the memory is held by it, and is read once, as an object. */
static void read_around_objects(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    for (size_t i = ARC_FIRST_ABOVE(&self->objects, start, start - 1);
         i < self->objects.count && self->objects.items[i].end <= end; i++) {
        arc_os_extent inside = self->objects.items[i];
        if (inside.start > start)
            read_words(self, from, start, inside.start);
        if (from->place == ARC_DBG_IN_GLOBAL)
            from->global = inside.start;
        note_holder(self, (uint32_t)inside.owner, from, 1);
        start = inside.end > start ? inside.end : start;
    }
    read_words(self, from, start, end);
}

/* A record lies in an area, and is the only such memory that is read. */
static void read_around_areas(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    if (arc_os_extent_at(&self->records, start)) {
        read_words(self, from, start, end);
        return;
    }
    size_t i = ARC_FIRST_ABOVE(&self->areas, start, start);
    if (i && self->areas.items[i - 1].end > start)
        start = self->areas.items[i - 1].end;
    for (; i < self->areas.count && self->areas.items[i].start < end; i++) {
        if (self->areas.items[i].start > start)
            read_around_objects(self, from, start, self->areas.items[i].start);
        start = self->areas.items[i].end;
    }
    if (start < end)
        read_around_objects(self, from, start, end);
}

static void scan_object(scanner *self, task *from) {
    uint32_t index = from->object;
    ARC_DBG_EACH_EDGE_OF(edge, self->captured, index)
    note_holder(self, self->snapshot->edges.items[edge].target, from, 0);
    uintptr_t start = (uintptr_t)arc_dbg_address_of(self->directory, index);
    if (!(*scan_flags(self, index) & ARC_DBG_IS_GONE))
        read_words(self, from, start + sizeof(arc_header),
                   start + arc_dbg_size_of(self->directory, index));
}

/* A task stays in the list while its last object is read, so that a linked list is one task. */
static void work_through_queue(void *context) {
    scanner *self = context;
    for (uint32_t number = 0; !self->snapshot->failed && arc_dbg_dequeue(&self->queue, &number);) {
        while (self->tasks.items[self->tasks_done].count == 0)
            self->tasks_done++;
        self->tasks.items[self->tasks_done].count--;
        task next = self->tasks.items[self->tasks_done];
        if (next.object == ARC_DBG_NONE) {
            arc_os_extent extent = extent_numbered(self, number);
            read_around_areas(self, &next, extent.start, extent.end);
        } else {
            next.object = number;
            scan_object(self, &next);
        }
    }
}

/* A fault, as in a mapping that is longer than its file, costs the rest of one block. */
static void drain(scanner *self) {
    while (!arc_os_guarded(work_through_queue, self, INT64_MAX))
        continue;
}

/* Whether a thread may be half way through moving a reference. One that has asked for the snapshot
 * is not. Nor is one taken to be while it waits in a system call: it may wait for good, and its
 * frames are full of stale pointers. */
static bool is_busy(const arc_os_thread *thread) {
    return thread->size && !thread->in_system_call;
}

static bool is_busy_with_id(const arc_os_threads *threads, int id) {
    for (size_t i = 0; i < threads->other_count; i++)
        if (threads->others[i].id == id)
            return is_busy(&threads->others[i]);
    return is_busy(threads->caller);
}

static uint32_t count_busy(const arc_os_threads *threads) {
    uint32_t count = is_busy(threads->caller);
    for (size_t i = 0; i < threads->other_count; i++)
        count += is_busy(&threads->others[i]);
    return count;
}

/* A thread that a signal has caught at work will never go on, so further looks would show nothing.
 */
static void start_from_roots(scanner *self, arc_os_use use, arc_dbg_place place) {
    for (size_t i = 0; i < self->roots->roots.count; i++) {
        arc_os_extent root = self->roots->roots.items[i];
        if (root.use != use)
            continue;
        task from = {.object = ARC_DBG_NONE,
                     .thread = root.owner,
                     .use = root.use,
                     .place = (uint8_t)place,
                     .origin = (uint8_t)place,
                     .in_use = self->any_busy};
        if (is_in_hand(&from))
            from.in_use = self->options->interrupted ||
                          (self->any_busy && is_busy_with_id(self->threads, root.owner));
        add_task(self, (uint32_t)i, from);
    }
    drain(self);
}

/* What an object with unknown edges points to may be held by it. What another thread's dying object
 * holds is no leak unless it is lost, so that needs no such doubt. */
static bool has_unknown_edges(unsigned flags) {
    return flags & ARC_DBG_IS_UNREAD ||
           (flags & ARC_DBG_IS_DOUBTFUL && !(flags & ARC_DBG_IS_FOREIGN));
}

static void start_from_objects(scanner *self, bool unknown) {
    const task from = {
        .object = ARC_DBG_NONE, .origin = ARC_DBG_IN_OBJECT, .in_use = self->any_busy};
    for (uint32_t i = 0; i < arc_dbg_object_count(self->captured); i++) {
        unsigned flags = *scan_flags(self, i);
        if (unknown ? !has_unknown_edges(flags)
                    : !(flags & (ARC_DBG_IS_ROOT | ARC_DBG_IS_DOUBTFUL)))
            continue;
        reach_object(self, i, from, unknown ? ARC_DBG_IN_UNREAD : ARC_DBG_IN_OBJECT);
    }
    drain(self);
}

/* A pointer there may be in a freed block, so it shows neither that its object is held nor by what.
 */
static void start_from_unknown_memory(scanner *self) {
    const arc_os_extents *blocks = &self->roots->blocks;
    const task from = {.object = ARC_DBG_NONE,
                       .use = ARC_OS_UNKNOWN,
                       .place = ARC_DBG_IN_MAPPING,
                       .in_use = self->any_busy};
    self->in_unknown = true;
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i].use == ARC_OS_UNKNOWN && blocks->items[i].marked)
            add_task(self, number_of_block(self, &blocks->items[i]), from);
    drain(self);
}

/* The values of a weak map that was read are edges already. The registry points to every pair, so
 * reading the pairs would make each value reachable, whatever had become of its key and its map. */
static void pass_over_pairs(void *context) {
    scanner *self = context;
    const unsigned unread = ARC_DBG_IS_GONE | ARC_DBG_IS_UNREAD | ARC_DBG_IS_DOUBTFUL;
    for (uint32_t i = 0; i < self->directory->in_heap; i++) {
        const arc_header *object = arc_dbg_address_of(self->directory, i);
        if (*scan_flags(self, i) & unread ||
            object->type != __atomic_load_n(&arc_weak_map_type_in_use, __ATOMIC_RELAXED))
            continue;
        for (arc_map_cursor at = {0}; arc_map_advance((const arc_weak_map *)object, &at, false);) {
            arc_os_extent *block = block_at(self, (uintptr_t)at.pair);
            if (block && block->use == ARC_OS_MALLOC)
                block->marked = true;
        }
    }
}

/* The heap's areas are mappings, or blocks from jemalloc, which no object owns. */
static void mark_areas(scanner *self) {
    for (size_t i = 0; i < self->areas.count; i++) {
        arc_os_extent *block = arc_os_block_at(self->roots, self->areas.items[i].start);
        if (block)
            block->marked = true;
    }
}

static bool prepare_scan(scanner *self, const arc_dbg_own_memory *own) {
    arc_dbg_captured *captured = self->captured;
    uint32_t count = arc_dbg_object_count(captured);
    size_t outside = count - self->directory->in_heap;
    arc_dbg_compare_counts(captured);
    self->records = (arc_os_extents){own->records.items, own->records.count, 0};
    self->objects.items = arc_dbg_capture_array(captured, outside, sizeof(arc_os_extent));
    self->areas.count = own->areas.count;
    self->areas.items = arc_dbg_capture_array(captured, own->areas.count, sizeof(arc_os_extent));
    captured->holder_of = arc_dbg_capture_array(captured, count, sizeof(uint32_t));
    if (!self->objects.items || !self->areas.items || !captured->holder_of)
        return false;
    for (uint32_t i = (uint32_t)self->directory->in_heap; i < count; i++) {
        uintptr_t start = (uintptr_t)arc_dbg_address_of(self->directory, i);
        if (!(*scan_flags(self, i) & ARC_DBG_IS_GONE))
            self->objects.items[self->objects.count++] = (arc_os_extent){
                start, start + arc_dbg_size_of(self->directory, i), .owner = (int)i};
    }
    for (size_t i = 0; i < own->areas.count; i++)
        self->areas.items[i] =
            (arc_os_extent){.start = own->areas.items[i].low, .end = own->areas.items[i].high};
    arc_os_sort_extents(&self->objects);
    arc_os_sort_extents(&self->areas);
    return !self->snapshot->failed;
}

arc_dbg_scan_gaps arc_dbg_scan(arc_dbg_captured *captured, arc_os_roots *roots) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    const arc_os_threads *threads = &roots->process->threads;
    snapshot->summary.busy_threads = count_busy(threads);
    scanner self = {.captured = captured,
                    .snapshot = snapshot,
                    .options = &captured->options,
                    .directory = &captured->directory,
                    .threads = threads,
                    .roots = roots,
                    .any_busy = captured->options.any_instant &&
                                (snapshot->summary.busy_threads || !threads->complete)};
    arc_dbg_own_memory own = {0};
    snapshot->failed |= !arc_dbg_list_own_memory(captured, &own);
    if (snapshot->failed || !prepare_scan(&self, &own))
        return self.gaps;
    arc_os_guarded(pass_over_pairs, &self, INT64_MAX);
    start_from_objects(&self, true);
    start_from_roots(&self, ARC_OS_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_roots(&self, ARC_OS_EPOLL, ARC_DBG_IN_EPOLL);
    start_from_roots(&self, ARC_OS_STACK, ARC_DBG_IN_STACK);
    start_from_roots(&self, ARC_OS_THREAD_LOCALS, ARC_DBG_IN_THREAD_LOCAL);
    start_from_roots(&self, ARC_OS_REGISTERS, ARC_DBG_IN_REGISTER);
    start_from_roots(&self, ARC_OS_LIBC_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_objects(&self, false);
    start_from_unknown_memory(&self);
    mark_areas(&self);
    arc_dbg_arena_free(&snapshot->arena, self.queue.items);
    arc_dbg_arena_free(&snapshot->arena, self.tasks.items);
    arc_dbg_count_edges_as_pointers(captured);
    snapshot->summary.scanned = true;
    return self.gaps;
}
