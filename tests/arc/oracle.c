#include "arc/oracle.h"

static void die(model *self, int id);

static bool drop(model *self, int id) {
    return id && --self->objects[id].count == 0;
}

/* Empties the object's edges and releases them, and then `last`. */
static void release_edges(model *self, int id, int last, bool counts_first) {
    int waiting[EDGES + 1];
    size_t waiting_count = 0;
    for (size_t i = 0; i <= EDGES; i++) {
        int child = i < EDGES ? self->objects[id].edges[i] : last;
        if (i < EDGES)
            self->objects[id].edges[i] = 0;
        if (!counts_first)
            model_release(self, child);
        else if (drop(self, child))
            waiting[waiting_count++] = child;
    }
    for (size_t i = 0; i < waiting_count; i++)
        die(self, waiting[i]);
}

uint64_t model_view_with(uint64_t view, int edge) {
    return (view + (uint64_t)edge + 1) * UINT64_C(0x9E3779B97F4A7C15);
}

static void die(model *self, int id) {
    model_object *object = &self->objects[id];
    object->dies_with = self->dying;
    for (int seen = id; seen; seen = self->objects[seen].dies_with)
        for (size_t i = 0; i < EDGES; i++)
            object->view = model_view_with(object->view, self->objects[seen].edges[i]);
    if (object->finalizes)
        self->order[self->order_length++] = id;
    self->dying = id;
    release_edges(self, id, 0, (self->deferring || self->short_stack) && object->has_clear);
    self->dying = object->dies_with;
}

void model_release(model *self, int id) {
    if (drop(self, id))
        die(self, id);
}

void model_teardown(model *self, int id) {
    self->objects[id].count++;
    if (self->short_stack && self->objects[id].has_clear) {
        release_edges(self, id, 0, true);
        model_release(self, id);
    } else {
        release_edges(self, id, id, self->deferring);
    }
}

void model_publish(model *self, int id) {
    model_object *object = &self->objects[id];
    if (object->count == 0 || object->shared)
        return;
    object->shared = true;
    for (size_t i = 0; i < EDGES; i++)
        model_publish(self, object->edges[i]);
    model_publish(self, object->observed);
}

static void mark(const model *self, int id, bool *marks) {
    if (!id || marks[id])
        return;
    marks[id] = true;
    for (size_t i = 0; i < EDGES; i++)
        mark(self, self->objects[id].edges[i], marks);
}

void model_mark_handles(const model *self, size_t first, size_t end, bool *marks) {
    for (size_t i = first; i < end; i++)
        mark(self, self->handles[i], marks);
}

static bool reaches_itself(const model *self, int id) {
    bool marks[MAX_OBJECTS] = {false};
    for (size_t i = 0; i < EDGES; i++)
        mark(self, self->objects[id].edges[i], marks);
    return marks[id];
}

/* Marks the garbage that no collection frees: cycles that no unreachable candidate leads to, and
 * what they hold. */
static void mark_leaks(const model *self, bool *leaked) {
    bool live[MAX_OBJECTS] = {false};
    bool seen[MAX_OBJECTS] = {false};
    model_mark_handles(self, 0, HANDLES, live);
    for (int id = 1; id <= self->made; id++)
        if (self->objects[id].count && self->objects[id].candidate && !live[id])
            mark(self, id, seen);
    for (int id = 1; id <= self->made; id++)
        if (self->objects[id].count && !live[id] && !seen[id] && reaches_itself(self, id))
            mark(self, id, leaked);
}

arc_diag_counts model_classify(const model *self) {
    bool rooted[MAX_OBJECTS] = {false};
    bool held[MAX_OBJECTS] = {false};
    model_mark_handles(self, 0, ROOTED_HANDLES, rooted);
    model_mark_handles(self, ROOTED_HANDLES, HANDLES, held);
    bool leaked[MAX_OBJECTS] = {false};
    mark_leaks(self, leaked);
    arc_diag_counts counts = {0};
    for (int id = 1; id <= self->made; id++) {
        if (self->objects[id].count == 0)
            continue;
        counts.live++;
        if (rooted[id])
            counts.rooted++;
        else if (held[id])
            counts.outstanding++;
        else if (!leaked[id])
            counts.collectable++;
        else if (reaches_itself(self, id))
            counts.cycle++;
        else
            counts.held_by_cycle++;
    }
    return counts;
}
