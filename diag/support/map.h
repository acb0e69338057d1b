/* Hash tables. All zero is empty. Whatever adds to one fails only for want of memory. */
#ifndef ARC_DBG_MAP_H
#define ARC_DBG_MAP_H

#include "diag/support/arena.h"

#include <stdint.h>

typedef struct arc_dbg_pair {
    uint64_t key;
    void *value; /* NULL in an unused pair */
} arc_dbg_pair;

/* From any integer to a pointer that is not NULL. */
typedef struct arc_dbg_map {
    arc_dbg_pair *pairs;
    size_t count;
    size_t capacity;
} arc_dbg_map;

void *arc_dbg_map_get(const arc_dbg_map *map, uint64_t key);
bool arc_dbg_map_put(arc_dbg_arena *arena, arc_dbg_map *map, uint64_t key, void *value);

/* Returns the value that the key had. */
void *arc_dbg_map_remove(arc_dbg_map *map, uint64_t key);

/* An address as a key, in a form that LeakSanitizer does not take for a pointer. */
static inline uint64_t arc_dbg_hide(const void *address) {
    return ~(uint64_t)(uintptr_t)address;
}

static inline void *arc_dbg_unhide(uint64_t key) {
    return (void *)(uintptr_t)~key;
}

/* The one copy of a string of bytes. Its address and its number never change. */
typedef struct arc_dbg_atom {
    struct arc_dbg_atom *next; /* with the same hash */
    void *value;               /* the table's user may keep anything here */
    size_t length;
    uint32_t number;          /* from 1, in order of arrival */
    _Alignas(8) char bytes[]; /* followed by a zero byte */
} arc_dbg_atom;

typedef struct arc_dbg_atoms {
    arc_dbg_map by_hash;
    ARC_DBG_VECTOR(arc_dbg_atom *) all;
} arc_dbg_atoms;

arc_dbg_atom *arc_dbg_intern(arc_dbg_arena *arena, arc_dbg_atoms *atoms, const void *bytes,
                             size_t length);

/* NULL if the bytes have not been interned. */
arc_dbg_atom *arc_dbg_find_atom(const arc_dbg_atoms *atoms, const void *bytes, size_t length);

static inline arc_dbg_atom *arc_dbg_atom_at(const arc_dbg_atoms *atoms, uint32_t number) {
    return atoms->all.items[number - 1];
}

static inline uint64_t arc_dbg_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

#endif
