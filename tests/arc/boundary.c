/* The top of a graph dies by recursion and the rest by the walk. Nobody can tell which it was. */
#include "support/support.h"

enum {
    HEIGHT = 4,
    MOST_OBJECTS = 256,
    MOST_EVENTS = 3 * MOST_OBJECTS,
    SHALLOWEST = 26, /* from here to DEEPEST, the change falls on each level of the graph */
    DEEPEST = 36
};

typedef struct Plain {
    arc_header arc;
    void *first, *second, *third;
} Plain;

static ARC_TYPE(Plain, ARC_FIELDS(ARC_STRONG(Plain, first), ARC_STRONG(Plain, second),
                                  ARC_STRONG(Plain, third)));

typedef struct Hooked {
    arc_header arc;
    void *items[3], *hidden;
    int length, id;
} Hooked;

typedef struct history {
    int count, events[MOST_EVENTS];
} history;

static struct trial {
    uint64_t random;
    history seen;
    void *newest;
    int ids, observer_count, type_count;
    arc_weak observers[MOST_OBJECTS];
    arc_type types[MOST_OBJECTS];
} trial;

static void note(int event) {
    trial.seen.events[trial.seen.count++] = event;
}

static void finalize(void *self) {
    int expired = 0;
    for (int i = 0; i < trial.observer_count; i++)
        expired += arc_weak_expired(&trial.observers[i]);
    note(((Hooked *)self)->id);
    note(expired);
}

static void traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Hooked *)self)->hidden, "hidden");
}

static void clear(void *self) {
    note(-((Hooked *)self)->id);
    arc_release(arc_take(&((Hooked *)self)->hidden));
}

static ARC_TYPE(Hooked, ARC_FIELDS(ARC_STRONG_ARRAY(Hooked, items, length)), .traverse = traverse,
                .finalize = finalize, .clear = clear);

static int below(unsigned limit) {
    return (int)(next_random(&trial.random) % limit);
}

static Hooked *new_hooked(const arc_type *type) {
    Hooked *made = arc_alloc(type, sizeof(Hooked));
    made->id = ++trial.ids;
    return made;
}

static Hooked *new_with_type_owner(void) {
    ARC_AUTO Hooked *owner = new_hooked(&Hooked_arc_type);
    arc_type *type = &trial.types[trial.type_count++];
    *type = Hooked_arc_type;
    type->owner = owner;
    return new_hooked(type);
}

static void *new_graph(int height) {
    if (height == 0)
        return NULL;
    if (trial.newest && below(6) == 0)
        return arc_retain(trial.newest);
    void *made = NULL;
    if (below(2)) {
        Plain *plain = made = arc_new(Plain);
        plain->first = new_graph(height - 1);
        plain->second = new_graph(height - 1);
        plain->third = new_graph(height - 1);
    } else {
        Hooked *hooked = made = below(3) ? new_hooked(&Hooked_arc_type) : new_with_type_owner();
        hooked->length = below(4);
        for (int i = 0; i < hooked->length; i++)
            hooked->items[i] = new_graph(height - 1);
        hooked->hidden = new_graph(height - 1);
    }
    if (below(3) == 0)
        trial.observers[trial.observer_count++] = arc_weak_make(made);
    if (below(8) == 0)
        arc_publish(made);
    trial.newest = made;
    return made;
}

static history death_at(int depth, uint64_t seed) {
    trial = (struct trial){.random = seed};
    void *root = new_graph(HEIGHT);
    for (int i = 0; i < depth; i++) {
        Plain *above = arc_new(Plain);
        above->first = root;
        root = above;
    }
    arc_release(root);
    ck_assert_int_eq(trial.seen.count, 3 * (intmax_t)trial.ids);
    return trial.seen;
}

START_TEST(a_graph_dies_in_the_same_order_at_any_depth)
{
    for (uint64_t seed = 1; seed <= scaled(100); seed++) {
        history expected = death_at(0, seed);
        for (int depth = SHALLOWEST; depth <= DEEPEST; depth++) {
            history seen = death_at(depth, seed);
            ck_assert_msg(memcmp(&seen, &expected, sizeof seen) == 0, "seed %d, depth %d",
                          (int)seed, depth);
        }
    }
}
END_TEST

SUITE("boundary", a_graph_dies_in_the_same_order_at_any_depth)
