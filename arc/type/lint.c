/* Which types can form an all-strong cycle, from descriptors alone.
 *
 * A type can do so if its vertex in the graph of type_graph.h shares a *component* with another: a
 * set of vertices that all reach one another. One vertex of each component is its *root*.
 *
 * The shortest cycle through every type cannot be had in linear time. So each type gets a search of
 * bounded length, and if that fails, a cycle along the ways to and from its root. */
#include "arc/base/fault.h"
#include "arc/type/type_graph.h"

#include <stdlib.h>

/* The arrows that the searches may look at: so many for each type, and so many to share out. */
enum {
    STEPS_FOR_EACH = 64,
    STEPS_TO_SHARE = 1 << 22
};

typedef enum direction {
    FORWARD,
    BACKWARD
} direction;

/* What is known of a vertex. A *stamp* is the INSTANCE whose cycle was being looked for when it was
 * set, so that nothing needs clearing between types. */
typedef struct notes {
    bool seen, placed;
    size_t next_arrow; /* of the depth-first search */
    size_t root;
    size_t rootward[2]; /* the arrow to follow in each direction; 0 in a component of one */

    size_t searched, owns_start; /* stamps */
    size_t reached_by;           /* an arrow */
    size_t walked[2];            /* stamps */
    size_t distance[2];
} notes;

typedef struct lint {
    arc_type_graph graph;
    notes *notes;
    size_t *lists[2]; /* scratch, each with room for every vertex */
} lint;

static size_t first_arrow(const lint *self, size_t vertex, direction way) {
    const arc_vertex *at = &self->graph.vertices[vertex];
    return way == FORWARD ? at->first_out : at->first_in;
}

static size_t next_arrow(const lint *self, size_t arrow, direction way) {
    const arc_arrow *at = &self->graph.arrows[arrow];
    return way == FORWARD ? at->next_out : at->next_in;
}

static size_t arrow_end(const lint *self, size_t arrow, direction way) {
    const arc_arrow *at = &self->graph.arrows[arrow];
    return way == FORWARD ? at->to : at->from;
}

/* ---- Components, by Kosaraju's algorithm ---- */

static void order_by_finish(lint *self, size_t *order, size_t *stack) {
    for (size_t first = 0; first < self->graph.vertex_count; first++) {
        size_t depth = 0;
        if (!self->notes[first].seen)
            stack[depth++] = first;
        while (depth > 0) {
            size_t vertex = stack[depth - 1];
            notes *at = &self->notes[vertex];
            size_t arrow = at->seen ? at->next_arrow : first_arrow(self, vertex, FORWARD);
            at->seen = true;
            if (!arrow) {
                *order++ = stack[--depth];
                continue;
            }
            at->next_arrow = next_arrow(self, arrow, FORWARD);
            if (!self->notes[arrow_end(self, arrow, FORWARD)].seen)
                stack[depth++] = arrow_end(self, arrow, FORWARD);
        }
    }
}

/* Goes breadth first from the root, and notes in each vertex of its component the way back. Going
 * backward also finds the component: it is all that has no other yet. */
static void spread(lint *self, size_t root, direction way, size_t *queue) {
    size_t queued = 0;
    queue[queued++] = root;
    for (size_t next = 0; next < queued; next++) {
        for (size_t arrow = first_arrow(self, queue[next], way); arrow;
             arrow = next_arrow(self, arrow, way)) {
            size_t vertex = arrow_end(self, arrow, way);
            notes *at = &self->notes[vertex];
            if ((at->placed ? at->root != root : way == FORWARD) || at->rootward[!way])
                continue;
            at->placed = true;
            at->root = root;
            at->rootward[!way] = arrow;
            if (vertex != root)
                queue[queued++] = vertex;
        }
    }
}

static void find_components(lint *self) {
    order_by_finish(self, self->lists[0], self->lists[1]);
    for (size_t i = self->graph.vertex_count; i-- > 0;) {
        size_t root = self->lists[0][i];
        if (self->notes[root].placed)
            continue;
        self->notes[root].placed = true;
        self->notes[root].root = root;
        spread(self, root, BACKWARD, self->lists[1]);
        spread(self, root, FORWARD, self->lists[1]);
    }
}

/* ---- One cycle ---- */

/* A cycle is the arrows lists[FORWARD] in order, and then lists[BACKWARD] from last to first. */
typedef struct cycle {
    size_t length[2];
} cycle;

typedef struct search {
    size_t start;
    size_t steps_left;
    size_t queued; /* INSTANCEs, in lists[FORWARD] */
} search;

/* Queues the INSTANCEs that are one edge from `vertex`. Returns an arrow whose edge may own the
 * start, or 0. */
static size_t expand(lint *self, search *state, size_t vertex) {
    for (size_t arrow = first_arrow(self, vertex, FORWARD); arrow && state->steps_left;
         arrow = next_arrow(self, arrow, FORWARD)) {
        size_t to = arrow_end(self, arrow, FORWARD);
        notes *at = &self->notes[to];
        state->steps_left--;
        if (at->owns_start == state->start)
            return arrow;
        if (at->searched == state->start || at->root != self->notes[vertex].root)
            continue;
        at->searched = state->start;
        at->reached_by = arrow;
        size_t found = 0;
        if (self->graph.vertices[to].type)
            self->lists[FORWARD][state->queued++] = to;
        else if ((found = expand(self, state, to)))
            return found;
    }
    return 0;
}

/* The cycle with the fewest edges, or one of no length if the steps run out. It ends at the first
 * vertex that leads to the start without another edge. */
static cycle shortest_cycle(lint *self, size_t start) {
    self->notes[ARC_VERTEX_ANYTHING].owns_start = start;
    for (size_t level = start; level; level = self->graph.vertices[level].base)
        self->notes[level + ARC_VERTEX_FAMILY].owns_start = start;

    search state = {start, STEPS_FOR_EACH + STEPS_TO_SHARE / self->graph.given, 0};
    size_t arrow = expand(self, &state, start);
    for (size_t next = 0; !arrow && next < state.queued; next++)
        arrow = expand(self, &state, self->lists[FORWARD][next]);

    cycle found = {{0, 0}};
    while (arrow) {
        size_t from = arrow_end(self, arrow, BACKWARD);
        self->lists[BACKWARD][found.length[BACKWARD]++] = arrow;
        arrow = from == start ? 0 : self->notes[from].reached_by;
    }
    return found;
}

/* Walks to the root in both directions by turns, until one walk meets the other's trail. No vertex
 * is on the cycle twice, and the walks take at most twice as many steps as it has. */
static cycle rootward_cycle(lint *self, size_t start) {
    cycle found = {{0, 0}};
    size_t place[2] = {start, start};
    for (direction way = FORWARD; way <= BACKWARD; way++) {
        self->notes[start].walked[way] = start;
        self->notes[start].distance[way] = 0;
    }
    for (direction way = FORWARD;; way = !way) {
        if (found.length[way] > 0 && place[way] == self->notes[start].root)
            continue;
        size_t arrow = self->notes[place[way]].rootward[way];
        self->lists[way][found.length[way]++] = arrow;
        place[way] = arrow_end(self, arrow, way);
        notes *at = &self->notes[place[way]];
        if (at->walked[!way] == start) {
            found.length[!way] = at->distance[!way];
            return found;
        }
        at->walked[way] = start;
        at->distance[way] = found.length[way];
    }
}

static void print_cycle(lint *self, size_t start, FILE *out) {
    cycle found = shortest_cycle(self, start);
    if (found.length[BACKWARD] == 0)
        found = rootward_cycle(self, start);

    const arc_type *type = self->graph.vertices[start].type;
    const char *name = arc_type_name(type);
    (void)fprintf(out, "arcrt: %s can form a strong cycle: ", name);
    size_t length = found.length[FORWARD] + found.length[BACKWARD];
    for (size_t i = 0; i < length; i++) {
        const arc_arrow *arrow =
            &self->graph.arrows[i < found.length[FORWARD] ? self->lists[FORWARD][i]
                                                          : self->lists[BACKWARD][length - 1 - i]];
        if (arrow->name)
            (void)fprintf(out, "%s.%s -> ", arc_type_name(type), arrow->name);
        if (self->graph.vertices[arrow->to].type)
            type = self->graph.vertices[arrow->to].type;
    }
    (void)fprintf(out, "%s\n", name);
}

static bool allows_cycle(const arc_type *type) {
    while (type && !(type->flags & ARC_TYPE_ALLOW_CYCLE))
        type = type->base;
    return type != NULL;
}

size_t arc_type_lint(const arc_type *const *types, size_t count, FILE *out) {
    lint self = {.graph = arc_type_graph_of(types, count)};
    size_t vertices = self.graph.vertex_count;
    self.notes = calloc(vertices, sizeof(notes) + 2 * sizeof(size_t));
    if (!self.notes)
        arc_type_graph_out_of_memory(&self.graph);
    self.lists[0] = (size_t *)(self.notes + vertices);
    self.lists[1] = self.lists[0] + vertices;
    find_components(&self);

    size_t found = 0;
    size_t instance = self.graph.first_listed;
    for (size_t i = 0; i < self.graph.given; i++) {
        const arc_vertex *vertex = &self.graph.vertices[instance];
        if (self.notes[instance].rootward[FORWARD] && !allows_cycle(vertex->type)) {
            found++;
            if (out)
                print_cycle(&self, instance, out);
        }
        instance = vertex->next_listed;
    }
    free(self.notes);
    arc_type_graph_free(&self.graph);
    return found;
}
