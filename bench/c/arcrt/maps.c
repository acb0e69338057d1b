/* The death of hash tables that a layout describes, and of the same tables with a hand-written
 * clear. It is a worker of its own, which --against does not build: a runtime to compare with may
 * have no layouts. */
#include "harness.h"

#include <arcrt.h>
#include <stdlib.h>

enum {
    NIL,
    NUMBER,
    TEXT,
    TABLE
};

enum {
    BATCH_SLOTS =
        8192, /* those of all the maps that are released between two readings of the clock */
    SMALL = 8,
    LARGE = 1024,
    KEPT_TEXTS = 512
};

typedef struct Text {
    arc_header arc;
    uint64_t hash;
} Text;

typedef struct Value {
    uint8_t tag;
    union {
        double number;
        void *object;
    } as;
} Value;

typedef struct Slot {
    size_t hash;
    Text *key;
    Value value;
} Slot;

typedef struct Map {
    arc_header arc;
    Slot *slots;
    size_t capacity;
} Map;

static ARC_TYPE(Text);
static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, as.object, tag, TEXT, TABLE));
static ARC_LAYOUT(Slot, ARC_STRONG(Slot, key), ARC_EMBEDDED(Slot, value, Value));
static ARC_TYPE(Map, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Map, slots, capacity, Slot)));

static bool is_object(Value value) {
    return value.tag >= TEXT && value.tag <= TABLE;
}

static void map_traverse(const void *self, arc_visitor *visitor) {
    const Map *map = self;
    for (size_t i = 0; i < map->capacity; i++) {
        arc_visit(visitor, map->slots[i].key, "key");
        if (is_object(map->slots[i].value))
            arc_visit(visitor, map->slots[i].value.as.object, "value");
    }
}

/* It knows what the runtime cannot: that a slot with no key has no value. */
static void map_clear(void *self) {
    Map *map = self;
    Slot *slots = arc_take(&map->slots);
    size_t capacity = map->capacity;
    map->capacity = 0;
    for (size_t i = 0; i < capacity; i++) {
        if (!slots[i].key)
            continue;
        arc_release(slots[i].key);
        if (is_object(slots[i].value))
            arc_release(slots[i].value.as.object);
    }
    free(slots);
}

typedef Map HookedMap;
static ARC_TYPE(HookedMap, .traverse = map_traverse, .clear = map_clear);

/* A new text, or one of those that outlive the maps if there are such. */
static Text *text(Text *const *kept, uint64_t *random) {
    uint32_t choice = bench_random(random) % KEPT_TEXTS;
    return kept ? arc_retain(kept[choice]) : arc_new(Text);
}

/* Five slots in eight are in use, and half of their values are objects. */
static Map *map_new(const arc_type *type, size_t capacity, Text *const *kept, uint64_t *random) {
    Map *map = arc_alloc(type, sizeof(Map));
    map->slots = calloc(capacity, sizeof(Slot));
    if (!map->slots)
        bench_fail("no memory for a map");
    map->capacity = capacity;
    for (Slot *slot = map->slots; slot < map->slots + capacity; slot++) {
        if (bench_random(random) % 8 >= 5)
            continue;
        slot->key = text(kept, random);
        slot->value = bench_random(random) % 2 ? (Value){TEXT, {.object = text(kept, random)}}
                                               : (Value){NUMBER, {.number = 1}};
    }
    return map;
}

/* Times only the releases, of `n` batches. */
static uint64_t drop_maps(uint64_t n, const arc_type *type, size_t capacity, bool texts_survive) {
    static Map *maps[BATCH_SLOTS];
    Text *kept[KEPT_TEXTS];
    for (size_t i = 0; i < KEPT_TEXTS; i++)
        kept[i] = arc_new(Text);
    uint64_t random = 1;
    uint64_t elapsed = 0;
    for (size_t count = BATCH_SLOTS / capacity; n > 0; n--) {
        for (size_t i = 0; i < count; i++)
            maps[i] = map_new(type, capacity, texts_survive ? kept : NULL, &random);
        uint64_t before = bench_now();
        for (size_t i = 0; i < count; i++)
            arc_release(maps[i]);
        elapsed += bench_now() - before;
    }
    for (size_t i = 0; i < KEPT_TEXTS; i++) {
        random += arc_count(kept[i]);
        arc_release(kept[i]);
    }
    bench_set_time(elapsed);
    return random;
}

#define DUEL(name, capacity, texts_survive)                                                        \
    static uint64_t name##_described(uint64_t n) {                                                 \
        return drop_maps(n, &Map_arc_type, capacity, texts_survive);                               \
    }                                                                                              \
    static uint64_t name##_by_hand(uint64_t n) {                                                   \
        return drop_maps(n, &HookedMap_arc_type, capacity, texts_survive);                         \
    }

DUEL(small_owning, SMALL, false)
DUEL(small_sharing, SMALL, true)
DUEL(large_owning, LARGE, false)
DUEL(large_sharing, LARGE, true)

#define OFFER(name)                                                                                \
    (bench_offer(#name "_described", name##_described),                                            \
     bench_offer(#name "_by_hand", name##_by_hand))

int main(int argc, char **argv) {
    OFFER(small_owning);
    OFFER(small_sharing);
    OFFER(large_owning);
    OFFER(large_sharing);
    return bench_main(argc, argv);
}
