#include "diag/capture/directory.h"

bool arc_dbg_directory_add(arc_dbg_directory *self, arc_dbg_arena *arena, uintptr_t address,
                           size_t size, bool in_heap) {
    uint32_t index = (uint32_t)self->objects.count;
    arc_dbg_object_run *run = self->runs.count ? &self->runs.items[self->runs.count - 1] : NULL;
    if (!in_heap || !run || run->size != size || address - run->start > UINT16_MAX) {
        if (!(run = ARC_DBG_APPEND(arena, self->runs)))
            return false;
        *run = (arc_dbg_object_run){address, size, index, index};
    }
    arc_dbg_listing *added = index < ARC_DBG_NONE - 2 ? ARC_DBG_APPEND(arena, self->objects) : NULL;
    if (!added)
        return false;
    added->offset = (uint16_t)(address - run->start);
    run->end++;
    if (in_heap) {
        self->in_heap = self->objects.count;
        self->runs_in_heap = self->runs.count;
    }
    return true;
}

static const arc_dbg_object_run *run_of(arc_dbg_directory *self, uint32_t index) {
    const arc_dbg_object_run *runs = self->runs.items;
    if (index < runs[self->recent].first || index >= runs[self->recent].end) {
        self->recent = 0;
        for (size_t count = self->runs.count; count > 1; count -= count / 2)
            self->recent += runs[self->recent + count / 2].first <= index ? count / 2 : 0;
    }
    return &runs[self->recent];
}

arc_header *arc_dbg_address_of(arc_dbg_directory *self, uint32_t index) {
    return (arc_header *)(run_of(self, index)->start + self->objects.items[index].offset);
}

size_t arc_dbg_size_of(arc_dbg_directory *self, uint32_t index) {
    return run_of(self, index)->size;
}

uint32_t arc_dbg_object_around(arc_dbg_directory *self, uintptr_t address) {
    const arc_dbg_object_run *runs = self->runs.items;
    if (!self->in_heap || address < runs[0].start)
        return ARC_DBG_NONE;
    if (self->recent + 1 >= self->runs_in_heap || address < runs[self->recent].start ||
        address >= runs[self->recent + 1].start) {
        self->recent = 0;
        for (size_t count = self->runs_in_heap; count > 1; count -= count / 2)
            self->recent += runs[self->recent + count / 2].start <= address ? count / 2 : 0;
    }
    arc_dbg_object_run run = runs[self->recent];
    const arc_dbg_listing *objects = self->objects.items;
    uintptr_t offset = address - run.start;
    /* In a run with no gaps, division finds the object, and saves a search its cache misses. */
    if (offset <= UINT16_MAX && run.size <= UINT16_MAX) {
        uint32_t guess = run.first + (uint32_t)offset / (uint32_t)run.size;
        if (guess < run.end && objects[guess].offset == offset)
            return guess;
    }
    uint32_t index = run.first;
    for (uint32_t count = run.end - run.first; count > 1; count -= count / 2)
        index += objects[index + count / 2].offset <= offset ? count / 2 : 0;
    return offset - objects[index].offset < run.size ? index : ARC_DBG_NONE;
}
