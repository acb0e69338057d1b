#include "diag/capture/scan.h"

enum {
    WORD = sizeof(uintptr_t),
    /* Of longer stretches, only the pages that have been written are read. */
    LONG_STRETCH = 128 << 10
};

/* An object or an area. */
typedef struct span {
    uintptr_t start;
    uintptr_t end;
    uint32_t object;
} span;

typedef struct spans {
    span *items; /* in order of address */
    size_t count;
} spans;

/* Memory that is waiting to be read, and how it was reached. */
typedef struct task {
    uintptr_t start;
    uintptr_t end;
    uintptr_t global; /* the word at which the chain starts, if that is a global */
    uint32_t object;  /* or ARC_DBG_NONE */
    int32_t thread;
    uint8_t use;
    uint8_t place;
    uint8_t origin;
} task;

typedef struct scanner {
    arc_dbg_snapshot *snapshot;
    arc_header *const *addresses;
    arc_os_survey *survey;
    spans objects;
    spans areas;
    arc_dbg_holder_row *holders; /* for each object */
    task *queue;
    size_t queued;
    size_t done;
} scanner;

/* A merge sort, since qsort uses malloc. */
static void sort(spans *list, span *spare) {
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

static void reach_object(scanner *self, uint32_t index, task from) {
    arc_dbg_object *object = &self->snapshot->objects.items[index];
    if (object->flags & ARC_DBG_IS_REACHED)
        return;
    object->flags |= ARC_DBG_IS_REACHED;
    from.start = (uintptr_t)self->addresses[index];
    from.end = from.start + (object->flags & ARC_DBG_IS_GONE ? 0 : object->size);
    from.object = index;
    from.use = ARC_OS_MALLOC;
    from.place = ARC_DBG_IN_OBJECT;
    self->queue[self->queued++] = from;
}

static void note_holder(scanner *self, uint32_t index, const task *from) {
    arc_dbg_holder_row *row = &self->holders[index];
    if (!row->places || from->place < row->place) {
        row->address = from->global;
        row->thread = from->thread;
        row->place = from->place;
        row->origin = from->origin;
        row->type =
            from->object == ARC_DBG_NONE ? 0 : arc_dbg_type_name(self->snapshot, from->object);
    }
    row->places |= (uint16_t)(1U << from->place);
    reach_object(self, index, *from);
}

static void reach_block(scanner *self, uintptr_t pointer, task from) {
    arc_os_extent *block = arc_os_block_at(self->survey, pointer);
    if (!block || block->marked || block->use == ARC_OS_FREED ||
        (from.use == ARC_OS_LIBC_GLOBALS && block->use == ARC_OS_MALLOC &&
         pointer >= block->end - WORD))
        return;
    block->marked = true;
    from.start = block->start;
    from.end = block->end;
    from.object = ARC_DBG_NONE;
    from.use = block->use;
    if (from.place != ARC_DBG_IN_UNREAD)
        from.place = block->use == ARC_OS_MALLOC ? ARC_DBG_IN_MALLOC : ARC_DBG_IN_MAPPING;
    self->queue[self->queued++] = from;
}

/* A pointer to an object in the program's own storage reaches that storage too. */
static void follow(scanner *self, uintptr_t pointer, const task *from) {
    const span *found = span_at(&self->objects, pointer);
    if (found) {
        self->holders[found->object].pointers += found->object != from->object;
        note_holder(self, found->object, from);
    }
    if (!span_at(&self->areas, pointer))
        reach_block(self, pointer, *from);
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
        if (word >= ARC_OS_LEAST_PAGE && word >> 56 == 0)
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
        self->holders[inside.object].pointers++;
        note_holder(self, inside.object, from);
        start = inside.end > start ? inside.end : start;
    }
    read_words(self, from, start, end);
}

static void read_around_areas(scanner *self, task *from) {
    uintptr_t start = from->start;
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

static void work_through_queue(void *context) {
    scanner *self = context;
    const arc_dbg_snapshot *snapshot = self->snapshot;
    while (self->done < self->queued) {
        task next = self->queue[self->done++];
        if (next.object == ARC_DBG_NONE) {
            read_around_areas(self, &next);
            continue;
        }
        for (uint32_t edge = snapshot->objects.items[next.object].first_edge;
             edge < arc_dbg_edges_end(snapshot, next.object); edge++)
            note_holder(self, snapshot->edges.items[edge].target, &next);
        read_words(self, &next, next.start + sizeof(arc_header), next.end);
    }
}

/* A fault, as in a mapping that is longer than its file, costs the rest of one task. */
static void drain(scanner *self) {
    while (!arc_os_guarded(work_through_queue, self, INT64_MAX))
        continue;
}

static void start_from_roots(scanner *self, arc_os_use use, arc_dbg_place place) {
    for (size_t i = 0; i < self->survey->roots.count; i++) {
        arc_os_extent root = self->survey->roots.items[i];
        if (root.use == use)
            self->queue[self->queued++] =
                (task){root.start,     root.end,      0, ARC_DBG_NONE, root.thread, root.use,
                       (uint8_t)place, (uint8_t)place};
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
    const task from = {.object = ARC_DBG_NONE, .origin = ARC_DBG_IN_OBJECT};
    for (uint32_t i = 0; i < self->snapshot->objects.count; i++) {
        unsigned flags = self->snapshot->objects.items[i].flags;
        if (unknown ? !has_unknown_edges(flags)
                    : !(flags & (ARC_DBG_IS_ROOT | ARC_DBG_IS_DOUBTFUL)))
            continue;
        reach_object(self, i, from);
        if (unknown)
            self->queue[self->queued - 1].place = ARC_DBG_IN_UNREAD;
    }
    drain(self);
}

/* An edge from an object that was reached has been counted as a word, unless a hook computes it. */
static void add_holders(scanner *self, uint32_t *edges, uint32_t *unreached_edges) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        const arc_dbg_object *object = &snapshot->objects.items[i];
        for (uint32_t edge = object->first_edge; edge < arc_dbg_edges_end(snapshot, i); edge++) {
            uint32_t target = snapshot->edges.items[edge].target;
            edges[target]++;
            unreached_edges[target] += !(object->flags & ARC_DBG_IS_REACHED) || target == i;
        }
    }
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        arc_dbg_holder_row row = self->holders[i];
        row.object = i;
        row.pointers += unreached_edges[i];
        row.pointers = row.pointers > edges[i] ? row.pointers : edges[i];
        if (row.places &&
            (snapshot->objects.items[i].references > edges[i] || row.places & ARC_DBG_IN_THREAD))
            ARC_DBG_ADD_ROW(snapshot, holders, row);
    }
}

static void *room_for(scanner *self, size_t count, size_t size) {
    void *memory = arc_dbg_arena_new(&self->snapshot->arena, count, size);
    self->snapshot->failed |= !memory;
    return memory;
}

void arc_dbg_scan(arc_dbg_snapshot *snapshot, arc_header *const *addresses, arc_os_survey *survey,
                  const arc_os_bounds *areas, size_t area_count) {
    size_t count = snapshot->objects.count;
    scanner self = {.snapshot = snapshot, .addresses = addresses, .survey = survey};
    self.objects.items = room_for(&self, 2 * count, sizeof(span));
    self.areas = (spans){room_for(&self, 2 * area_count, sizeof(span)), area_count};
    self.holders = room_for(&self, count, sizeof *self.holders);
    self.queue = room_for(&self, count + survey->roots.count + survey->blocks.count, sizeof(task));
    uint32_t *edges = room_for(&self, 2 * count, sizeof *edges);
    if (!self.objects.items || !self.areas.items || !self.holders || !self.queue || !edges)
        return;
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t start = (uintptr_t)addresses[i];
        if (!(snapshot->objects.items[i].flags & ARC_DBG_IS_GONE))
            self.objects.items[self.objects.count++] =
                (span){start, start + snapshot->objects.items[i].size, i};
    }
    for (size_t i = 0; i < area_count; i++)
        self.areas.items[i] = (span){areas[i].low, areas[i].high, ARC_DBG_NONE};
    sort(&self.objects, self.objects.items + count);
    sort(&self.areas, self.areas.items + area_count);

    start_from_objects(&self, true);
    start_from_roots(&self, ARC_OS_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_roots(&self, ARC_OS_STACK, ARC_DBG_IN_STACK);
    start_from_roots(&self, ARC_OS_THREAD_LOCALS, ARC_DBG_IN_THREAD_LOCAL);
    start_from_roots(&self, ARC_OS_REGISTERS, ARC_DBG_IN_REGISTER);
    start_from_roots(&self, ARC_OS_LIBC_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_objects(&self, false);
    add_holders(&self, edges, edges + count);
    snapshot->summary.scanned = true;
}
