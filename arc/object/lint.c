/* Which types can form an all-strong cycle, from descriptors alone. */
#include "arc/base/fault.h"
#include "arc/object/edges.h"

#include <stdlib.h>

#define NONE SIZE_MAX

typedef struct node {
    const arc_type *type;
    size_t from;       /* during a search: the node that this one was reached from, or NONE */
    const char *field; /* and through which of its fields */
} node;

/* The types given, without repeats, and then those that their fields and owners name. */
typedef struct graph {
    node *nodes;
    size_t *queue;
    size_t count;
    size_t capacity;
    size_t queued;
} graph;

static bool add(graph *self, const arc_type *type) {
    for (size_t i = 0; type && i < self->count; i++)
        if (self->nodes[i].type == type)
            return true;
    if (!type)
        return true;
    (void)arc_summarize(type, SIZE_MAX);
    if (self->count == self->capacity) {
        node *nodes = reallocarray(self->nodes, 2 * self->capacity + 16, sizeof *nodes);
        if (!nodes)
            return false;
        self->nodes = nodes;
        self->capacity = 2 * self->capacity + 16;
    }
    self->nodes[self->count++].type = type;
    return true;
}

static bool add_named_types(graph *self) {
    bool added = true;
    for (size_t i = 0; i < self->count; i++) {
        const arc_type *type = self->nodes[i].type;
        const arc_field *field = NULL;
        for (size_t index = 0; (field = arc_field_at(type, index)); index++)
            added = added && add(self, field->target);
        added = added && add(self, arc_type_of(arc_type_owner(type)));
    }
    return added;
}

static bool fits(const arc_type *type, const arc_type *target) {
    while (target && type && type != target)
        type = type->base;
    return type != NULL;
}

/* Follows an edge of node `from` that may hold a `target`, or anything if that is NULL. */
static void follow(graph *self, size_t from, const char *field, const arc_type *target) {
    for (size_t i = 0; i < self->count; i++) {
        node *next = &self->nodes[i];
        if (next->from == NONE && fits(next->type, target)) {
            *next = (node){next->type, from, field ? field : "(unnamed)"};
            self->queue[self->queued++] = i;
        }
    }
}

static void follow_all(graph *self, size_t from) {
    const arc_type *type = self->nodes[from].type;
    const arc_field *field = NULL;
    for (size_t index = 0; (field = arc_field_at(type, index)); index++)
        if (!arc_field_observes(field))
            follow(self, from, field->name, field->target);
    for (const arc_type *level = type; level; level = level->base)
        if (level->traverse)
            follow(self, from, "(traverse)", NULL);
    if (arc_type_owner(type))
        follow(self, from, ARC_OWNER_EDGE, arc_type_of(arc_type_owner(type)));
}

/* Searches breadth first, and returns whether `start` is reached again. */
static bool finds_cycle(graph *self, size_t start) {
    for (size_t i = 0; i < self->count; i++)
        self->nodes[i].from = NONE;
    self->queued = 0;
    follow_all(self, start);
    for (size_t next = 0; next < self->queued && self->nodes[start].from == NONE; next++)
        follow_all(self, self->queue[next]);
    return self->nodes[start].from != NONE;
}

static void print_cycle(graph *self, size_t start, FILE *out) {
    size_t length = 0;
    size_t at = start;
    do {
        self->queue[length++] = at;
        at = self->nodes[at].from;
    } while (at != start);
    const char *name = arc_type_name(self->nodes[start].type);
    (void)fprintf(out, "arcrt: %s can form a strong cycle: ", name);
    while (length-- > 0) {
        const node *step = &self->nodes[self->queue[length]];
        (void)fprintf(out, "%s.%s -> ", arc_type_name(self->nodes[step->from].type), step->field);
    }
    (void)fprintf(out, "%s\n", name);
}

static bool allows_cycle(const arc_type *type) {
    while (type && !(type->flags & ARC_TYPE_ALLOW_CYCLE))
        type = type->base;
    return type != NULL;
}

size_t arc_type_lint(const arc_type *const *types, size_t count, FILE *out) {
    graph self = {0};
    bool added = true;
    for (size_t i = 0; i < count; i++)
        added = added && add(&self, types[i]);
    size_t given = self.count;
    if (!added || !add_named_types(&self) ||
        !(self.queue = calloc(self.count + 1, sizeof(size_t)))) {
        free(self.nodes);
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "out of memory in arc_type_lint");
    }
    size_t found = 0;
    for (size_t i = 0; i < given; i++) {
        if (allows_cycle(self.nodes[i].type) || !finds_cycle(&self, i))
            continue;
        found++;
        if (out)
            print_cycle(&self, i, out);
    }
    free(self.nodes);
    free(self.queue);
    return found;
}
