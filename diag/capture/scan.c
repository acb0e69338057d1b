#include "diag/capture/scan.h"

#include "weak/attached/map.h"

enum {
    WORD = sizeof(uintptr_t),
    MALLOC_HEADER = 2 * WORD,
    /* Of longer stretches, only the pages that have been written are read. */
    LONG_STRETCH = 128 << 10
};

/* An area, or an object in the program's own storage. */
typedef struct span {
    uintptr_t start;
    uintptr_t end;
    uint32_t object;
} span;

typedef struct spans {
    span *items; /* in order of address */
    size_t count;
} spans;

/* Memory that is waiting to be read, or a run of the queue of objects; and how it was reached. */
typedef struct task {
    uintptr_t start;
    uintptr_t end;
    uintptr_t global; /* the word at which the chain starts, if that is a global */
    uint32_t object;  /* the one that is being read; ARC_DBG_NONE for other memory */
    int32_t thread;
    uint8_t use;
    uint8_t place;
    uint8_t origin;
    bool in_use; /* a thread may be moving a reference to what this points to */
} task;

typedef struct scanner {
    arc_dbg_snapshot *snapshot;
    const arc_dbg_capture_options *options;
    const arc_dbg_directory *directory;
    const arc_os_threads *threads;
    arc_os_survey *survey;
    arc_os_extents records;
    spans objects;
    spans areas;
    bool any_busy;
    uint32_t *holder_rows; /* for each object: its row plus 1, or 0 if it needs none */
    uint32_t *object_queue;
    size_t objects_queued;
    task *queue;
    size_t queued;
    size_t done;
} scanner;

/* A merge sort, since qsort uses malloc. */
static void sort_spans(spans *list, span *spare) {
    for (size_t width = 1; width < list->count; width *= 2) {
        for (size_t left = 0; left < list->count; left += 2 * width) {
            size_t middle = left + width < list->count ? left + width : list->count;
            size_t end = middle + width < list->count ? middle + width : list->count;
            for (size_t to = left, a = left, b = middle; to < end; to++) {
                bool first =
                    b == end || (a < middle && list->items[a].start <= list->items[b].start);
                spare[to] = list->items[first ? a++ : b++];
            }
        }
        span *sorted = spare;
        spare = list->items;
        list->items = sorted;
    }
}

/* The index of the first span that starts after the address. */
static size_t first_after(const spans *list, uintptr_t address) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const span *span_at(const spans *list, uintptr_t address) {
    size_t after = first_after(list, address);
    return after && address < list->items[after - 1].end ? &list->items[after - 1] : NULL;
}

static bool is_same_chain(const task *a, const task *b) {
    return a->global == b->global && a->thread == b->thread && a->place == b->place &&
           a->origin == b->origin && a->in_use == b->in_use;
}

static void reach_object(scanner *self, uint32_t index, task from, arc_dbg_place place) {
    arc_dbg_object *object = &self->snapshot->objects.items[index];
    if (object->flags & ARC_DBG_IS_REACHED)
        return;
    object->flags |= ARC_DBG_IS_REACHED;
    from.start = from.end = self->objects_queued;
    from.object = index;
    from.use = ARC_OS_MALLOC;
    from.place = (uint8_t)place;
    from.in_use &= self->options->any_instant;
    task *last = self->queued > self->done ? &self->queue[self->queued - 1] : NULL;
    if (!last || last->object == ARC_DBG_NONE || !is_same_chain(last, &from))
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): prepare made the queue */
        *(last = &self->queue[self->queued++]) = from;
    self->object_queue[self->objects_queued++] = index;
    last->end++;
}

/* `pointers` is how many more words are known to point to the object. */
static void note_holder(scanner *self, uint32_t index, const task *from, uint32_t pointers) {
    if (from->in_use)
        self->snapshot->objects.items[index].flags |= ARC_DBG_IS_IN_USE;
    reach_object(self, index, *from, ARC_DBG_IN_OBJECT);
    if (!self->holder_rows[index])
        return;
    arc_dbg_holder_row *row = &self->snapshot->holders.items[self->holder_rows[index] - 1];
    if (!row->places || from->place < row->place) {
        row->address = from->global;
        row->thread = from->thread;
        row->place = from->place;
        row->origin = from->origin;
        row->type =
            from->object == ARC_DBG_NONE ? 0 : arc_dbg_type_name(self->snapshot, from->object);
    }
    row->places |= (uint16_t)(1U << from->place);
    row->pointers += pointers;
}

static bool is_in_hand(const task *from) {
    return from->place == ARC_DBG_IN_STACK || from->place == ARC_DBG_IN_REGISTER;
}

static void reach_block(scanner *self, arc_os_extent *block, uintptr_t pointer, task from) {
    if (!block || block->marked || block->use == ARC_OS_FREED ||
        (from.use == ARC_OS_LIBC_GLOBALS && block->use == ARC_OS_MALLOC &&
         pointer >= block->end - WORD))
        return;
    block->marked = true;
    /* Another allocator's mapping is full of stale pointers. But a mapping may also be the stack of
     * a fiber, or of a thread that could not be stopped. */
    from.in_use &= self->options->any_instant &&
                   (block->use == ARC_OS_MALLOC || is_in_hand(&from) || !self->threads->complete);
    from.start = block->start;
    from.end = block->end;
    from.object = ARC_DBG_NONE;
    from.use = block->use;
    if (from.place != ARC_DBG_IN_UNREAD)
        from.place = block->use == ARC_OS_MALLOC ? ARC_DBG_IN_MALLOC : ARC_DBG_IN_MAPPING;
    self->queue[self->queued++] = from;
}

static uint32_t heap_object_at(const scanner *self, uintptr_t pointer) {
    uint32_t index = arc_dbg_object_before(self->directory, pointer);
    return index != ARC_DBG_NONE && pointer - (uintptr_t)self->directory->addresses.items[index] <
                                        self->snapshot->objects.items[index].size
               ? index
               : ARC_DBG_NONE;
}

static arc_os_extent *block_at(const scanner *self, uintptr_t pointer) {
    return arc_os_extent_at(span_at(&self->areas, pointer) ? &self->records : &self->survey->blocks,
                            pointer);
}

/* A pointer to an object in the program's own storage reaches that storage too. */
static void follow(scanner *self, uintptr_t pointer, const task *from) {
    const span *found = span_at(&self->objects, pointer);
    if (found)
        note_holder(self, found->object, from, found->object != from->object);
    uint32_t index = heap_object_at(self, pointer);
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
read_words(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    bool sparse = end - start > LONG_STRETCH && from->use != ARC_OS_SHARED_MAPPING;
    for (uintptr_t at = (start + WORD - 1) / WORD * WORD; at + WORD <= end; at += WORD) {
        if (sparse && at % ARC_OS_LEAST_PAGE == 0 && !arc_os_page_is_used(self->survey, at)) {
            at += ARC_OS_LEAST_PAGE - WORD;
            continue;
        }
        uintptr_t word = (uintptr_t)((const arc_impl_slot *)at)[0];
        if (from->place == ARC_DBG_IN_GLOBAL)
            from->global = at;
        if (word >= ARC_OS_LEAST_PAGE && (uint64_t)word >> 56 == 0)
            follow(self, word, from);
    }
}

/* An object that lies in the memory is held by it, and is read once, as an object. */
static void read_around_objects(scanner *self, task *from, uintptr_t start, uintptr_t end) {
    for (size_t i = first_after(&self->objects, start - 1);
         i < self->objects.count && self->objects.items[i].end <= end; i++) {
        span inside = self->objects.items[i];
        if (inside.start > start)
            read_words(self, from, start, inside.start);
        if (from->place == ARC_DBG_IN_GLOBAL)
            from->global = inside.start;
        note_holder(self, inside.object, from, 1);
        start = inside.end > start ? inside.end : start;
    }
    read_words(self, from, start, end);
}

/* A record lies in an area, and is the only such memory that is read. */
static void read_around_areas(scanner *self, task *from) {
    uintptr_t start = from->start;
    if (arc_os_extent_at(&self->records, start)) {
        read_words(self, from, start, from->end);
        return;
    }
    size_t i = first_after(&self->areas, start);
    if (i && self->areas.items[i - 1].end > start)
        start = self->areas.items[i - 1].end;
    for (; i < self->areas.count && self->areas.items[i].start < from->end; i++) {
        if (self->areas.items[i].start > start)
            read_around_objects(self, from, start, self->areas.items[i].start);
        start = self->areas.items[i].end;
    }
    if (start < from->end)
        read_around_objects(self, from, start, from->end);
}

static void scan_object(scanner *self, task *from) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    const arc_dbg_object *object = &snapshot->objects.items[from->object];
    for (uint32_t edge = object->first_edge; edge < arc_dbg_edges_end(snapshot, from->object);
         edge++)
        note_holder(self, snapshot->edges.items[edge].target, from, 0);
    uintptr_t start = (uintptr_t)self->directory->addresses.items[from->object];
    if (!(object->flags & ARC_DBG_IS_GONE))
        read_words(self, from, start + sizeof(arc_header), start + object->size);
}

/* A run stays in the queue while its last object is read, so that a list is one run. */
static void work_through_queue(void *context) {
    scanner *self = context;
    while (self->done < self->queued) {
        task next = self->queue[self->done];
        if (next.object == ARC_DBG_NONE) {
            self->done++;
            read_around_areas(self, &next);
        } else if (next.start == next.end) {
            self->done++;
        } else {
            next.object = self->object_queue[self->queue[self->done].start++];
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
 * is not. Nor is the first thread taken to be while it waits in a system call: its frames are full
 * of stale pointers from start-up. */
static bool is_busy(const arc_os_thread *thread) {
    return thread->size && !(thread->in_system_call && thread->id == arc_os_original_process());
}

static bool is_busy_with_id(const arc_os_threads *threads, int id) {
    for (size_t i = 0; i < threads->other_count; i++)
        if (threads->others[i].id == id)
            return is_busy(&threads->others[i]);
    return is_busy(threads->caller);
}

static bool any_is_busy(const arc_os_threads *threads) {
    bool any = !threads->complete || is_busy(threads->caller);
    for (size_t i = 0; i < threads->other_count && !any; i++)
        any = is_busy(&threads->others[i]);
    return any;
}

/* A thread that a signal has caught at work will never go on, so further looks would show nothing.
 */
static void start_from_roots(scanner *self, arc_os_use use, arc_dbg_place place) {
    for (size_t i = 0; i < self->survey->roots.count; i++) {
        arc_os_extent root = self->survey->roots.items[i];
        if (root.use != use)
            continue;
        task from = {root.start,     root.end,       0,
                     ARC_DBG_NONE,   root.thread,    root.use,
                     (uint8_t)place, (uint8_t)place, self->any_busy};
        if (is_in_hand(&from))
            from.in_use = self->options->interrupted ||
                          (self->any_busy && is_busy_with_id(self->threads, root.thread));
        self->queue[self->queued++] = from;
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
    for (uint32_t i = 0; i < self->snapshot->objects.count; i++) {
        unsigned flags = self->snapshot->objects.items[i].flags;
        if (unknown ? !has_unknown_edges(flags)
                    : !(flags & (ARC_DBG_IS_ROOT | ARC_DBG_IS_DOUBTFUL)))
            continue;
        reach_object(self, i, from, unknown ? ARC_DBG_IN_UNREAD : ARC_DBG_IN_OBJECT);
    }
    drain(self);
}

/* The values of a weak map that was read are edges already. The registry points to every pair, so
 * reading the pairs would make each value reachable, whatever had become of its key and its map. */
static void pass_over_pairs(void *context) {
    scanner *self = context;
    const unsigned unread = ARC_DBG_IS_GONE | ARC_DBG_IS_UNREAD | ARC_DBG_IS_DOUBTFUL;
    for (size_t i = 0; i < self->directory->in_heap; i++) {
        const arc_header *object = self->directory->addresses.items[i];
        if (self->snapshot->objects.items[i].flags & unread || object->type != &arc_weak_map_type)
            continue;
        for (arc_map_cursor at = {0}; arc_map_advance((const arc_weak_map *)object, &at, false);) {
            arc_os_extent *block = block_at(self, (uintptr_t)at.pair);
            if (block && block->use == ARC_OS_MALLOC)
                block->marked = true;
        }
    }
}

static void *room_for(scanner *self, size_t count, size_t size) {
    void *memory = arc_dbg_arena_new(&self->snapshot->arena, count, size);
    self->snapshot->failed |= !memory;
    return memory;
}

static void count_edges_to(const arc_dbg_snapshot *snapshot, uint32_t *counts) {
    memset(counts, 0, snapshot->objects.count * sizeof *counts);
    for (size_t i = 0; i < snapshot->edges.count; i++)
        counts[snapshot->edges.items[i].target]++;
}

/* Gives a row to each object that is held from outside. */
static void start_holders(scanner *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    count_edges_to(snapshot, self->holder_rows);
    uint32_t count = 0;
    for (uint32_t i = 0; i < snapshot->objects.count; i++)
        self->holder_rows[i] =
            snapshot->objects.items[i].references > self->holder_rows[i] ? ++count : 0;
    snapshot->holders.items = room_for(self, count, sizeof(arc_dbg_holder_row));
    snapshot->holders.capacity = count;
}

/* An edge from an object that was reached has been counted as a word, unless a hook computes it. */
static void finish_holders(scanner *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_holder_row *rows = snapshot->holders.items;
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        const arc_dbg_object *object = &snapshot->objects.items[i];
        for (uint32_t edge = object->first_edge; edge < arc_dbg_edges_end(snapshot, i); edge++) {
            uint32_t target = snapshot->edges.items[edge].target;
            if ((!(object->flags & ARC_DBG_IS_REACHED) || target == i) && self->holder_rows[target])
                rows[self->holder_rows[target] - 1].pointers++;
        }
    }
    uint32_t *edges = self->object_queue;
    count_edges_to(snapshot, edges);
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        if (!self->holder_rows[i] || !rows[self->holder_rows[i] - 1].places)
            continue;
        arc_dbg_holder_row row = rows[self->holder_rows[i] - 1];
        row.object = i;
        row.pointers = row.pointers > edges[i] ? row.pointers : edges[i];
        rows[snapshot->holders.count++] = row;
    }
}

static bool prepare_scan(scanner *self, const arc_dbg_own_memory *own) {
    const arc_dbg_snapshot *snapshot = self->snapshot;
    size_t count = snapshot->objects.count;
    size_t outside = count - self->directory->in_heap;
    self->records = (arc_os_extents){own->records.items, own->records.count, 0};
    self->objects.items = room_for(self, 2 * outside, sizeof(span));
    self->areas = (spans){room_for(self, 2 * own->areas.count, sizeof(span)), own->areas.count};
    self->holder_rows = room_for(self, count, sizeof(uint32_t));
    self->object_queue = room_for(self, count, sizeof(uint32_t));
    self->queue = room_for(
        self, count + self->records.count + self->survey->roots.count + self->survey->blocks.count,
        sizeof(task));
    if (!self->objects.items || !self->areas.items || !self->holder_rows || !self->object_queue ||
        !self->queue)
        return false;
    for (size_t i = self->directory->in_heap; i < count; i++) {
        uintptr_t start = (uintptr_t)self->directory->addresses.items[i];
        if (!(snapshot->objects.items[i].flags & ARC_DBG_IS_GONE))
            self->objects.items[self->objects.count++] =
                (span){start, start + snapshot->objects.items[i].size, (uint32_t)i};
    }
    for (size_t i = 0; i < own->areas.count; i++)
        self->areas.items[i] =
            (span){own->areas.items[i].low, own->areas.items[i].high, ARC_DBG_NONE};
    sort_spans(&self->objects, self->objects.items + outside);
    sort_spans(&self->areas, self->areas.items + own->areas.count);
    start_holders(self);
    return !snapshot->failed;
}

void arc_dbg_scan(arc_dbg_captured *captured, arc_os_survey *survey,
                  const arc_os_threads *threads) {
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    scanner self = {.snapshot = snapshot,
                    .options = &captured->options,
                    .directory = &captured->directory,
                    .threads = threads,
                    .survey = survey,
                    .any_busy = captured->options.any_instant && any_is_busy(threads)};
    arc_dbg_own_memory own = {0};
    snapshot->failed |= !arc_dbg_list_own_memory(captured, &own);
    if (snapshot->failed || !prepare_scan(&self, &own))
        return;
    arc_os_guarded(pass_over_pairs, &self, INT64_MAX);
    start_from_objects(&self, true);
    start_from_roots(&self, ARC_OS_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_roots(&self, ARC_OS_STACK, ARC_DBG_IN_STACK);
    start_from_roots(&self, ARC_OS_THREAD_LOCALS, ARC_DBG_IN_THREAD_LOCAL);
    start_from_roots(&self, ARC_OS_REGISTERS, ARC_DBG_IN_REGISTER);
    start_from_roots(&self, ARC_OS_LIBC_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_objects(&self, false);
    finish_holders(&self);
    arc_dbg_arena_free(&snapshot->arena, self.holder_rows);
    arc_dbg_arena_free(&snapshot->arena, self.object_queue);
    arc_dbg_arena_free(&snapshot->arena, self.queue);
    snapshot->summary.scanned = true;
}
