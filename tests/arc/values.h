/* Embedded values that the suites share. */
#ifndef TESTS_ARC_VALUES_H
#define TESTS_ARC_VALUES_H

#include "arc/fixtures.h"

enum {
    NIL,
    NUMBER,
    TEXT,
    TABLE,
    HANDLE /* a pointer that is not counted */
};

typedef struct Value {
    uint8_t tag;
    union {
        double number;
        void *object;
    } as;
} Value;

typedef struct Slot {
    size_t hash;
    void *key;
    Value value;
} Slot;

typedef struct Map {
    arc_header arc;
    Slot *slots;
    size_t capacity;
} Map;

static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, as.object, tag, TEXT, TABLE));
static ARC_LAYOUT(Slot, ARC_STRONG(Slot, key), ARC_EMBEDDED(Slot, value, Value));
static ARC_TYPE(Map, ARC_FIELDS(ARC_EMBEDDED_BUFFER(Map, slots, capacity, Slot)));

/* Looks like an object, and would crash whatever took it for one. */
#define WILD ((void *)(uintptr_t)0x1000)

FIXTURE Value holding(void *object) {
    return (Value){TABLE, {.object = object}};
}

FIXTURE void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory);
    return memory;
}

FIXTURE Map *with_slots(Map *map, size_t capacity) {
    map->slots = zeroed(capacity, sizeof(Slot));
    map->capacity = capacity;
    return map;
}

/* Dies as "abcd". Its other slots are vacant, or hold what only looks like an object. */
FIXTURE Map *filled(Map *map) {
    Slot *slots = with_slots(map, 6)->slots;
    slots[0] = (Slot){(size_t)WILD, leaf('a'), {TEXT, {.object = leaf('b')}}};
    slots[2] = (Slot){0, leaf('c'), {NUMBER, {.object = WILD}}};
    slots[3] = (Slot){0, IMMEDIATE(1), {HANDLE, {.object = WILD}}};
    slots[4].value = holding(IMMEDIATE(2));
    slots[5].value = holding(leaf('d'));
    return map;
}

/* An object if its top 16 bits are 0xFFFC or 0xFFFD. */
typedef uint64_t Word;
static ARC_BOXED_LAYOUT(Word, 48, 0xFFFC, 0xFFFD);

FIXTURE Word boxed(uint64_t tag, const void *address) {
    return tag << 48 | (uintptr_t)address;
}

typedef struct Stack {
    arc_header arc;
    uint16_t height;
    Word words[];
} Stack;

static ARC_TYPE(Stack, ARC_FIELDS(ARC_EMBEDDED_ARRAY(Stack, words, height, Word)));

/* Buffers inside the elements of an array. */
typedef struct Bucket {
    Slot *slots;
    uint32_t length, room;
    arc_weak watched;
} Bucket;

typedef struct Chains {
    arc_header arc;
    size_t count;
    Bucket buckets[];
} Chains;

static ARC_LAYOUT(Bucket, ARC_EMBEDDED_BUFFER(Bucket, slots, length, Slot),
                  ARC_WEAK(Bucket, watched));
static ARC_TYPE(Chains, ARC_FIELDS(ARC_EMBEDDED_ARRAY(Chains, buckets, count, Bucket)));

/* One key for each letter, and room for one more. */
FIXTURE Bucket bucket_of(const char *names) {
    Bucket made = {.room = (uint32_t)strlen(names) + 1};
    made.slots = zeroed(made.room, sizeof(Slot));
    for (; *names; names++)
        made.slots[made.length++].key = leaf(*names);
    return made;
}

/* Dies as "abcd". */
FIXTURE Chains *chains(void) {
    Chains *made = arc_new_flex(Chains, buckets, 4);
    made->count = 4;
    made->buckets[0] = bucket_of("ab");
    made->buckets[2] = bucket_of("");
    made->buckets[3] = bucket_of("cd");
    return made;
}

#endif
