/* The hash table of tables and environments. It has no code for its own death. */
#include "value.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 4
};

static ARC_LAYOUT(Slot, ARC_EMBEDDED(Slot, key, Value), ARC_EMBEDDED(Slot, value, Value));
ARC_LAYOUT(Entries, ARC_EMBEDDED_BUFFER(Entries, slots, capacity, Slot));
ARC_TYPE(Table, ARC_FIELDS(ARC_EMBEDDED(Table, entries, Entries)));

static uint64_t hash_of(Value key) {
    uint64_t hash = 0;
    if (key.tag != SYMBOL)
        hash = key.tag == INTEGER ? (uint64_t)key.as.integer : (uintptr_t)key.as.object;
    else
        for (const char *letter = name_of(key); *letter; letter++)
            hash = hash * 31 + (unsigned char)*letter;
    return hash * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

static bool are_equal(Value a, Value b) {
    if (a.tag != b.tag)
        return false;
    if (a.tag == SYMBOL)
        return strcmp(name_of(a), name_of(b)) == 0;
    return a.tag == INTEGER ? a.as.integer == b.as.integer : a.as.object == b.as.object;
}

/* The slot that has the key, or the vacant one where it belongs. */
static Slot *slot_for(const Entries *entries, Value key) {
    for (uint64_t at = hash_of(key);; at++) {
        Slot *slot = &entries->slots[at & (entries->capacity - 1)];
        if (slot->key.tag == NIL || are_equal(slot->key, key))
            return slot;
    }
}

/* The values keep their owner, so they move by plain assignment. */
static void grow(Entries *entries) {
    size_t capacity = entries->capacity ? 2 * entries->capacity : FIRST_CAPACITY;
    Entries grown = {checked(arc_buffer_alloc(capacity * sizeof(Slot))), capacity, entries->count};
    if (!grown.slots)
        return;
    memset(grown.slots, 0, capacity * sizeof(Slot));
    for (size_t i = 0; i < entries->capacity; i++)
        if (entries->slots[i].key.tag != NIL)
            *slot_for(&grown, entries->slots[i].key) = entries->slots[i];
    arc_buffer_free(entries->slots);
    *entries = grown;
}

const Value *find(const Entries *entries, Value key) {
    const Slot *slot = entries->count ? slot_for(entries, key) : NULL;
    return slot && slot->key.tag != NIL ? &slot->value : NULL;
}

void put(void *owner, Entries *entries, Value key, Value value) {
    if (key.tag == NIL)
        fail("the empty list cannot be a key");
    if (4 * entries->count >= 3 * entries->capacity)
        grow(entries);
    if (exhausted)
        return;
    Slot *slot = slot_for(entries, key);
    entries->count += slot->key.tag == NIL;
    Slot filled = {key, value};
    arc_value_store(Slot, owner, slot, &filled);
}
