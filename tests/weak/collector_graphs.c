/* The collector against precise marking, on seeded random graphs that change between collections.
 *
 * The test keeps its own copy of every edge and weak-map entry. After each release and collection,
 * the objects that are alive must be exactly those that the copy says. */
#include "arc/fixtures.h"

enum {
    MOST = 96,
    SLOTS = 3,
    MAPS = 4, /* the first vertices are weak maps */
    NONE = -1
};

typedef struct Vertex {
    arc_header arc;
    void *slots[SLOTS];
    uint8_t length;
    int id;
} Vertex;

typedef struct shadow {
    void *object;
    arc_weak weak; /* empty for some candidates, so that they stay unobserved */
    int edges[SLOTS];
    bool alive, rooted, candidate, finalizes, noticed;
    int finalized, notices;
} shadow;

static shadow all[MOST];
static int entries[MAPS][MOST]; /* by map and key: the value */
static int count;
static bool collecting;
static bool doomed[MOST];
/* During a collection: whether one doomed vertex reaches another by slots; and by entries too,
 * which an earlier death may remove. */
static bool leads[MOST][MOST], may_lead[MOST][MOST];

static bool holds(int id, int other) {
    for (int i = 0; i < SLOTS; i++)
        if (all[id].edges[i] == other)
            return doomed[other];
    return false;
}

/* The observers of its whole cycle have expired, and what it merely owns is untouched. */
static void vertex_finalize(void *self) {
    const Vertex *vertex = self;
    shadow *mine = &all[vertex->id];
    mine->finalized++;
    for (int i = 0; i < SLOTS; i++)
        require(vertex->slots[i] == (mine->edges[i] == NONE ? NULL : all[mine->edges[i]].object));
    for (int i = 0; collecting && i < count; i++) {
        if (leads[vertex->id][i] && leads[i][vertex->id])
            require(arc_weak_expired(&all[i].weak));
        else if (holds(vertex->id, i) && !may_lead[i][vertex->id])
            require(!all[i].finalized && (!all[i].weak.bits || !arc_weak_expired(&all[i].weak)));
    }
}

static void vertex_traverse(const void *self, arc_visitor *visitor) {
    for (int i = 0; i < SLOTS; i++)
        arc_visit(visitor, ((const Vertex *)self)->slots[i], "slot");
}

static void vertex_clear(void *self) {
    for (int i = 0; i < SLOTS; i++)
        arc_release(arc_take(&((Vertex *)self)->slots[i]));
}

#define MASKED                                                                                     \
    ARC_FIELDS(ARC_STRONG(Vertex, slots[0]), ARC_STRONG(Vertex, slots[1]),                         \
               ARC_STRONG(Vertex, slots[2]))
typedef Vertex Finalized, Arrayed, Hooked;
static ARC_TYPE(Vertex, MASKED);
static ARC_TYPE(Finalized, MASKED, .finalize = vertex_finalize);
static ARC_TYPE(Arrayed, ARC_FIELDS(ARC_STRONG_ARRAY(Vertex, slots, length)));
static ARC_TYPE(Hooked, .traverse = vertex_traverse, .clear = vertex_clear,
                .finalize = vertex_finalize);

static void count_notice(void *mine) {
    ((shadow *)mine)->notices++;
}

/* ---- The oracle ---- */

static bool mark(bool *set, int id) {
    bool changes = id != NONE && !set[id];
    if (changes)
        set[id] = true;
    return changes;
}

/* An entry leads to its value from both of its ends together, or with `either` from each. */
static void close_over(bool *set, bool either) {
    for (bool changed = true; changed;) {
        changed = false;
        for (int id = 0; id < count; id++) {
            for (int i = 0; set[id] && i < SLOTS; i++)
                changed |= mark(set, all[id].edges[i]);
            for (int map = 0; map < MAPS; map++)
                if (either ? set[map] || set[id] : set[map] && set[id])
                    changed |= mark(set, entries[map][id]);
        }
    }
}

static void bury(int id) {
    all[id].alive = false;
    for (int i = 0; i < SLOTS; i++)
        all[id].edges[i] = NONE;
    for (int map = 0; map < MAPS; map++)
        entries[map][id] = NONE;
    for (int key = 0; id < MAPS && key < count; key++)
        entries[id][key] = NONE;
}

static void count_references(size_t *references) {
    for (int id = 0; id < count; id++)
        references[id] = all[id].rooted;
    for (int id = 0; id < count; id++) {
        for (int i = 0; i < SLOTS; i++)
            if (all[id].edges[i] != NONE)
                references[all[id].edges[i]]++;
        for (int map = 0; map < MAPS; map++)
            if (entries[map][id] != NONE)
                references[entries[map][id]]++;
    }
}

/* Buries what plain counting has ended, and holds the runtime against the result. */
static void settle(void) {
    size_t references[MOST];
    for (bool changed = true; changed;) {
        changed = false;
        count_references(references);
        for (int id = 0; id < count; id++) {
            if (all[id].alive && !references[id]) {
                bury(id);
                changed = true;
            }
        }
    }
    for (int id = 0; id < count; id++) {
        const shadow *it = &all[id];
        require(!it->weak.bits || arc_weak_expired(&it->weak) == !it->alive);
        require(it->finalized == (it->finalizes && !it->alive));
        require(it->notices == (it->noticed && !it->alive));
        require(!it->alive || arc_count(it->object) == references[id]);
        size_t keys = 0;
        for (int key = 0; id < MAPS && key < count; key++)
            keys += entries[id][key] != NONE;
        require(id >= MAPS || !it->alive || arc_weak_map_count(it->object) == keys);
    }
}

static void find_paths_among_the_doomed(bool (*paths)[MOST], int maps) {
    memset(paths, 0, sizeof leads);
    for (int id = 0; id < count; id++) {
        for (int i = 0; doomed[id] && i < SLOTS; i++)
            mark(paths[id], all[id].edges[i]);
        for (int map = 0; map < maps; map++) {
            mark(paths[id], doomed[id] ? entries[map][id] : NONE);
            mark(paths[map], doomed[map] ? entries[map][id] : NONE);
        }
    }
    for (int via = 0; via < count; via++)
        for (int id = 0; doomed[via] && id < count; id++)
            for (int to = 0; paths[id][via] && to < count; to++)
                paths[id][to] |= paths[via][to];
}

/* What the candidates do not reach is not the collector's to judge, so it counts as a root. */
static size_t collect_and_compare(arc_collector *collector) {
    bool reached[MOST] = {false};
    bool live[MOST] = {false};
    for (int id = 0; id < count; id++)
        reached[id] = all[id].alive && all[id].candidate;
    close_over(reached, true);
    for (int id = 0; id < count; id++)
        live[id] = all[id].alive && (all[id].rooted || !reached[id]);
    close_over(live, false);
    size_t garbage = 0;
    for (int id = 0; id < count; id++)
        garbage += doomed[id] = all[id].alive && !live[id];

    find_paths_among_the_doomed(leads, 0);
    find_paths_among_the_doomed(may_lead, MAPS);
    collecting = true;
    size_t freed = arc_collect(collector);
    collecting = false;
    require(freed == garbage);
    for (int id = 0; id < count; id++)
        if (doomed[id])
            bury(id);
    settle();
    return freed;
}

/* ---- The program ---- */

static uint64_t state;
static bool
    silent; /* no hook, notice or map, so that no code of the program runs in a collection */

static int below(int limit) {
    return (int)(next_random(&state) % (uint64_t)limit);
}

static void make_vertex(int id) {
    static const arc_type *const types[] = {&Vertex_arc_type, &Finalized_arc_type,
                                            &Arrayed_arc_type, &Hooked_arc_type};
    shadow *it = &all[id];
    *it = (shadow){.alive = true, .rooted = true};
    bury(id);
    it->alive = true;
    if (id < MAPS) {
        it->object = arc_weak_map_new();
        return;
    }
    const arc_type *type = types[silent ? 0 : below(4)];
    Vertex *vertex = arc_alloc(type, below(8) ? sizeof(Vertex) : 5000);
    vertex->id = id;
    vertex->length = SLOTS;
    it->object = vertex;
    it->finalizes = type->finalize != NULL;
}

static void change_something(arc_collector *collector, int candidate_percent) {
    int id = below(count);
    int other = below(count);
    int map = below(MAPS);
    int slot = below(SLOTS);
    shadow *it = &all[id];
    if (!it->alive || !all[other].alive || (silent && (id < MAPS || other < MAPS)))
        return;
    /* The program may reach anything that is alive, and holds it while it works on it. */
    arc_retain(it->object);
    int choice = below(20);
    if (choice < 9 && id >= MAPS) {
        it->edges[slot] = choice ? other : NONE;
        arc_store_at(it->object, &((Vertex *)it->object)->slots[slot],
                     choice ? all[other].object : NULL);
    } else if (choice < 12 && all[map].alive && !silent) {
        entries[map][id] = choice < 11 ? other : NONE;
        arc_weak_map_set(all[map].object, it->object, choice < 11 ? all[other].object : NULL);
    } else if (choice == 12) {
        it->weak = arc_weak_make(it->object);
    } else if (choice == 13 && !it->noticed && !silent) {
        it->noticed = true;
        arc_on_death(it->object, count_notice, it);
    } else if (choice > 13 && below(100) < candidate_percent) {
        it->candidate = true;
        arc_collector_add(collector, it->object);
    }
    arc_release(it->object);
    settle();
}

static void drop_roots(int percent) {
    for (int id = 0; id < count; id++) {
        if (all[id].rooted && below(100) < percent) {
            all[id].rooted = false;
            arc_release(all[id].object);
            settle();
        }
    }
}

static size_t run_seed(uint64_t seed, bool shared) {
    state = seed;
    silent = seed % 4 == 0;
    count = MAPS + 1 + below(MOST - MAPS);
    int candidate_percent = 10 + below(91);
    arc_collector *collector = arc_collector_new(shared ? ARC_COLLECTOR_THREADS_STOPPED : 0);
    for (int id = 0; id < count; id++)
        make_vertex(id);
    size_t freed = 0;
    for (int round = 0; round < 4; round++) {
        for (int changes = below(4 * count); changes > 0; changes--)
            change_something(collector, candidate_percent);
        const shadow *published = &all[below(count)];
        if (shared && published->alive)
            arc_publish(published->object);
        drop_roots(below(90));
        freed += collect_and_compare(collector);
    }
    drop_roots(100);
    for (int id = 0; id < count; id++) {
        all[id].candidate = true;
        arc_collector_add(collector, all[id].alive ? all[id].object : NULL);
    }
    freed += collect_and_compare(collector);
    for (int id = 0; id < count; id++)
        require(!all[id].alive);
    arc_release(collector);
    return freed;
}

static void run_seeds(uint64_t first, bool shared) {
    size_t freed = 0;
    size_t seeds = scaled(1000);
    for (size_t i = 0; i < seeds; i++)
        freed += run_seed(first + i, shared);
    ck_assert_uint_gt(freed, seeds);
}

START_TEST(a_collection_frees_exactly_what_precise_marking_does_not_reach)
{ run_seeds(1, false); }
END_TEST

START_TEST(with_threads_stopped_it_does_so_for_shared_objects_too)
{ run_seeds(100001, true); }
END_TEST

SUITE("collector_graphs", a_collection_frees_exactly_what_precise_marking_does_not_reach,
      with_threads_stopped_it_does_so_for_shared_objects_too)
