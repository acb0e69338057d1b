/* Open addressing with linear probing, at most half full. */
#include "diag/support/map.h"

#include <string.h>

static size_t home(const arc_dbg_map *map, uint64_t key) {
    return arc_dbg_mix(0, key) & (map->capacity - 1);
}

static arc_dbg_pair *probe_map(const arc_dbg_map *map, uint64_t key) {
    size_t at = home(map, key);
    while (map->pairs[at].value && map->pairs[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->pairs[at];
}

void *arc_dbg_map_get(const arc_dbg_map *map, uint64_t key) {
    return map->count ? probe_map(map, key)->value : NULL;
}

static bool grow_map(arc_dbg_arena *arena, arc_dbg_map *map) {
    arc_dbg_map larger = {NULL, map->count, map->capacity ? 2 * map->capacity : 16};
    larger.pairs = arc_dbg_arena_new(arena, larger.capacity, sizeof(arc_dbg_pair));
    if (!larger.pairs)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->pairs[i].value)
            *probe_map(&larger, map->pairs[i].key) = map->pairs[i];
    arc_dbg_arena_free(arena, map->pairs);
    *map = larger;
    return true;
}

bool arc_dbg_map_put(arc_dbg_arena *arena, arc_dbg_map *map, uint64_t key, void *value) {
    if (2 * map->count >= map->capacity && !grow_map(arena, map))
        return false;
    arc_dbg_pair *pair = probe_map(map, key);
    map->count += !pair->value;
    *pair = (arc_dbg_pair){key, value};
    return true;
}

void *arc_dbg_map_remove(arc_dbg_map *map, uint64_t key) {
    void *value = arc_dbg_map_get(map, key);
    if (!value)
        return NULL;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe_map(map, key) - map->pairs);
    /* Moves back each later pair that the hole would cut off from its home. */
    for (size_t at = (hole + 1) & mask; map->pairs[at].value; at = (at + 1) & mask) {
        if (((at - home(map, map->pairs[at].key)) & mask) >= ((at - hole) & mask)) {
            map->pairs[hole] = map->pairs[at];
            hole = at;
        }
    }
    map->pairs[hole].value = NULL;
    map->count--;
    return value;
}

/* Each allocation hashes its stack. No multiplication here waits for the one before. */
static uint64_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = length;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = (hash << 7 | hash >> 57) + arc_dbg_mix(0, word);
    }
    for (; at < length; at++)
        hash = arc_dbg_mix(hash, (unsigned char)bytes[at]);
    return hash;
}

static arc_dbg_atom *find_among(arc_dbg_atom *atom, const void *bytes, size_t length) {
    while (atom && (atom->length != length || memcmp(atom->bytes, bytes, length) != 0))
        atom = atom->next;
    return atom;
}

arc_dbg_atom *arc_dbg_find_atom(const arc_dbg_atoms *atoms, const void *bytes, size_t length) {
    return find_among(arc_dbg_map_get(&atoms->by_hash, hash_bytes(bytes, length)), bytes, length);
}

arc_dbg_atom *arc_dbg_intern(arc_dbg_arena *arena, arc_dbg_atoms *atoms, const void *bytes,
                             size_t length) {
    uint64_t hash = hash_bytes(bytes, length);
    arc_dbg_atom *first = arc_dbg_map_get(&atoms->by_hash, hash);
    arc_dbg_atom *known = find_among(first, bytes, length);
    if (known)
        return known;

    arc_dbg_atom *atom = arc_dbg_arena_new(arena, 1, sizeof *atom + length + 1);
    arc_dbg_atom **listed = atom ? ARC_DBG_APPEND(arena, atoms->all) : NULL;
    if (!listed || !arc_dbg_map_put(arena, &atoms->by_hash, hash, atom)) {
        atoms->all.count -= listed != NULL;
        arc_dbg_arena_free(arena, atom);
        return NULL;
    }
    *listed = atom;
    atom->next = first;
    atom->length = length;
    atom->number = (uint32_t)atoms->all.count;
    memcpy(atom->bytes, bytes, length);
    return atom;
}
