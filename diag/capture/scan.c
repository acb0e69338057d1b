#include "diag/capture/scan.h"

#include <string.h>

enum {
    WORD = sizeof(uintptr_t),
    /* Of longer stretches, only the pages that have been written are read. */
    LONG_STRETCH = 128 << 10
};

/* An object or an area. Like all that the scan keeps for each object, it is as small as can be. */
typedef struct __attribute__((packed)) span {
    uintptr_t start;
    uint32_t index;
} span;

typedef struct spans {
    span *items; /* in order of address */
    size_t count;
    const arc_dbg_object *objects; /* what an index refers to is one of these two */
    const arc_os_bounds *areas;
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

/* A task in the queue. Objects that were reached in the same way share one `task`. */
typedef struct turn {
    uint32_t task;
    uint32_t object; /* or ARC_DBG_NONE */
} turn;

typedef struct scanner {
    arc_dbg_snapshot *snapshot;
    arc_header *const *addresses;
    arc_os_survey *survey;
    spans objects;
    spans areas;
    uint32_t *edges; /* for each object, how many lead to it */

    /* These two have room for every object, but a page that is never written takes no memory. */
    arc_dbg_holder_row *holders;
    task *tasks;
    uint32_t task_count;

    turn *queue;
    size_t queued;
    size_t done;
} scanner;

/* A merge sort, since qsort uses malloc. */
static void sort(spans *list, span *spare) {
    size_t in_order = 1;
    while (in_order < list->count && list->items[in_order - 1].start <= list->items[in_order].start)
        in_order++;
    if (in_order >= list->count)
        return;
    span *home = list->items;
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
    if (list->items != home)
        list->items = memcpy(home, list->items, list->count * sizeof *home);
}

static uintptr_t end_of(const spans *list, size_t place) {
    span item = list->items[place];
    return list->areas ? list->areas[item.index].high : item.start + list->objects[item.index].size;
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
    return after && address < end_of(list, after - 1) ? &list->items[after - 1] : NULL;
}

static void add_task(scanner *self, task added) {
    self->tasks[self->task_count] = added;
    self->queue[self->queued++] = (turn){self->task_count++, ARC_DBG_NONE};
}

static void reach_object(scanner *self, uint32_t index, const task *from, arc_dbg_place place) {
    arc_dbg_object *object = &self->snapshot->objects.items[index];
    if (object->flags & ARC_DBG_IS_REACHED)
        return;
    object->flags |= ARC_DBG_IS_REACHED;
    const task way = {.global = from->global,
                      .thread = from->thread,
                      .use = ARC_OS_MALLOC,
                      .place = (uint8_t)place,
                      .origin = from->origin};
    uint32_t shared = self->task_count;
    if (from->object != ARC_DBG_NONE && from->place == place) {
        shared = self->queue[self->done - 1].task;
    } else if (shared && memcmp(&self->tasks[shared - 1], &way, offsetof(task, origin) + 1) == 0) {
        shared--;
    } else {
        self->tasks[self->task_count++] = way;
    }
    self->queue[self->queued++] = (turn){shared, index};
}

static bool is_held_from_outside(const scanner *self, uint32_t index) {
    return self->snapshot->objects.items[index].references > self->edges[index];
}

static void count_pointer(scanner *self, uint32_t index) {
    if (is_held_from_outside(self, index))
        self->holders[index].pointers++;
}

static void note_holder(scanner *self, uint32_t index, const task *from) {
    reach_object(self, index, from, ARC_DBG_IN_OBJECT);
    if (!is_held_from_outside(self, index) && !(1U << from->place & ARC_DBG_IN_THREAD))
        return;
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
    add_task(self, from);
}

/* A pointer to an object in the program's own storage reaches that storage too. */
static void follow(scanner *self, uintptr_t pointer, const task *from) {
    const span *found = span_at(&self->objects, pointer);
    if (found) {
        if (found->index != from->object)
            count_pointer(self, found->index);
        note_holder(self, found->index, from);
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
         i < self->objects.count && end_of(&self->objects, i) <= end; i++) {
        span inside = self->objects.items[i];
        if (inside.start > start)
            read_words(self, from, start, inside.start);
        if (from->place == ARC_DBG_IN_GLOBAL)
            from->global = inside.start;
        count_pointer(self, inside.index);
        note_holder(self, inside.index, from);
        start = end_of(&self->objects, i) > start ? end_of(&self->objects, i) : start;
    }
    read_words(self, from, start, end);
}

static void read_around_areas(scanner *self, task *from) {
    uintptr_t start = from->start;
    size_t i = first_after(&self->areas, start);
    if (i && end_of(&self->areas, i - 1) > start)
        start = end_of(&self->areas, i - 1);
    for (; i < self->areas.count && self->areas.items[i].start < from->end; i++) {
        if (self->areas.items[i].start > start)
            read_around_objects(self, from, start, self->areas.items[i].start);
        start = end_of(&self->areas, i);
    }
    if (start < from->end)
        read_around_objects(self, from, start, from->end);
}

static void work_through_queue(void *context) {
    scanner *self = context;
    const arc_dbg_snapshot *snapshot = self->snapshot;
    while (self->done < self->queued) {
        turn due = self->queue[self->done++];
        task next = self->tasks[due.task];
        next.object = due.object;
        if (next.object == ARC_DBG_NONE) {
            read_around_areas(self, &next);
            continue;
        }
        for (uint32_t edge = snapshot->objects.items[next.object].first_edge;
             edge < arc_dbg_edges_end(snapshot, next.object); edge++)
            note_holder(self, snapshot->edges.items[edge].target, &next);
        const arc_dbg_object *object = &snapshot->objects.items[next.object];
        uintptr_t start = (uintptr_t)self->addresses[next.object];
        if (!(object->flags & ARC_DBG_IS_GONE))
            read_words(self, &next, start + sizeof(arc_header), start + object->size);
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
            add_task(self, (task){root.start, root.end, 0, ARC_DBG_NONE, root.thread, root.use,
                                  (uint8_t)place, (uint8_t)place});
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
        reach_object(self, i, &from, unknown ? ARC_DBG_IN_UNREAD : ARC_DBG_IN_OBJECT);
    }
    drain(self);
}

/* An edge from an object that was reached has been counted as a word, unless a hook computes it. */
static void add_holders(scanner *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        const arc_dbg_object *object = &snapshot->objects.items[i];
        for (uint32_t edge = object->first_edge; edge < arc_dbg_edges_end(snapshot, i); edge++) {
            uint32_t target = snapshot->edges.items[edge].target;
            if (!(object->flags & ARC_DBG_IS_REACHED) || target == i)
                count_pointer(self, target);
        }
    }
    for (uint32_t i = 0; i < snapshot->objects.count; i++) {
        arc_dbg_holder_row row = self->holders[i];
        row.object = i;
        row.pointers = row.pointers > self->edges[i] ? row.pointers : self->edges[i];
        if (row.places)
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
    size_t turns = count + survey->roots.count + survey->blocks.count;
    span *spare = room_for(&self, count + area_count, sizeof(span));
    self.objects = (spans){room_for(&self, count, sizeof(span)), 0, snapshot->objects.items, NULL};
    self.areas = (spans){room_for(&self, area_count, sizeof(span)), area_count, NULL, areas};
    self.holders = room_for(&self, count, sizeof *self.holders);
    self.tasks = room_for(&self, turns, sizeof(task));
    self.queue = room_for(&self, turns, sizeof(turn));
    self.edges = room_for(&self, count, sizeof *self.edges);
    snapshot->failed |= turns > UINT32_MAX;
    if (snapshot->failed || !spare || !self.objects.items || !self.areas.items || !self.holders ||
        !self.tasks || !self.queue || !self.edges)
        return;
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t start = (uintptr_t)addresses[i];
        if (!(snapshot->objects.items[i].flags & ARC_DBG_IS_GONE))
            self.objects.items[self.objects.count++] = (span){start, i};
    }
    for (size_t i = 0; i < area_count; i++)
        self.areas.items[i] = (span){areas[i].low, (uint32_t)i};
    sort(&self.objects, spare);
    sort(&self.areas, spare);
    arc_dbg_arena_free(&snapshot->arena, spare);
    for (size_t i = 0; i < snapshot->edges.count; i++)
        self.edges[snapshot->edges.items[i].target]++;

    start_from_objects(&self, true);
    start_from_roots(&self, ARC_OS_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_roots(&self, ARC_OS_STACK, ARC_DBG_IN_STACK);
    start_from_roots(&self, ARC_OS_THREAD_LOCALS, ARC_DBG_IN_THREAD_LOCAL);
    start_from_roots(&self, ARC_OS_REGISTERS, ARC_DBG_IN_REGISTER);
    start_from_roots(&self, ARC_OS_LIBC_GLOBALS, ARC_DBG_IN_GLOBAL);
    start_from_objects(&self, false);
    add_holders(&self);
    void *const used[] = {self.objects.items, self.holders, self.tasks, self.queue, self.edges};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        arc_dbg_arena_free(&snapshot->arena, used[i]);
    snapshot->summary.scanned = true;
}
