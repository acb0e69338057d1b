/* Hash tables. All zero is empty. Whatever adds to one fails only for want of memory. */
#ifndef DIAG_MAP_H
#define DIAG_MAP_H

#include "diag/arena.h"

#include <stdint.h>

typedef struct diag_pair {
    uint64_t key;
    void *value; /* NULL in an unused pair */
} diag_pair;

/* From any integer to a pointer that is not NULL. */
typedef struct diag_map {
    diag_pair *pairs;
    size_t count;
    size_t capacity;
} diag_map;

void *diag_map_get(const diag_map *map, uint64_t key);
bool diag_map_put(diag_arena *arena, diag_map *map, uint64_t key, void *value);

/* Returns the value that the key had. */
void *diag_map_remove(diag_map *map, uint64_t key);

/* An address as a key, in a form that LeakSanitizer does not take for a pointer. */
static inline uint64_t diag_hide(const void *address) {
    return ~(uint64_t)(uintptr_t)address;
}

static inline void *diag_unhide(uint64_t key) {
    return (void *)(uintptr_t)~key;
}

/* The one copy of a string of bytes. Its address and its number never change. */
typedef struct diag_atom {
    struct diag_atom *next; /* with the same hash */
    void *value;            /* the table's user may keep anything here */
    size_t length;
    uint32_t number;          /* from 1, in order of arrival */
    _Alignas(8) char bytes[]; /* followed by a zero byte */
} diag_atom;

typedef struct diag_atoms {
    diag_map by_hash;
    DIAG_VECTOR(diag_atom *) all;
} diag_atoms;

diag_atom *diag_intern(diag_arena *arena, diag_atoms *atoms, const void *bytes, size_t length);

static inline diag_atom *diag_atom_at(const diag_atoms *atoms, uint32_t number) {
    return atoms->all.items[number - 1];
}

static inline uint64_t diag_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

#endif
