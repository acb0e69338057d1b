#include "arc/region/address_map.h"

#include "arc/heap/large.h"

#include <string.h>

enum {
    FIRST_MAP_ROOM = 32
};

/* The place in the index that has the key, or the empty one where it belongs. */
static arc_address_pair **place_of(const arc_address_map *map, const void *key) {
    size_t mask = 2 * map->room - 1;
    size_t at = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> __builtin_clzll(mask);
    while (map->index[at] && map->index[at]->key != key)
        at = (at + 1) & mask;
    return &map->index[at];
}

static bool grow_address_map(arc_address_map *map) {
    size_t room = map->room ? 2 * map->room : FIRST_MAP_ROOM;
    arc_address_pair *pairs = arc_scratch_new(room * (sizeof *pairs + 2 * sizeof(void *)));
    if (!pairs)
        return false;
    arc_address_map grown = {pairs, map->count, room,
                             memset(pairs + room, 0, 2 * room * sizeof(void *))};
    for (size_t i = 0; i < map->count; i++) {
        pairs[i] = map->pairs[i];
        *place_of(&grown, pairs[i].key) = &pairs[i];
    }
    arc_address_map_free(map);
    *map = grown;
    return true;
}

bool arc_address_map_add(arc_address_map *map, const void *key) {
    if (map->count == map->room && !grow_address_map(map))
        return false;
    map->pairs[map->count] = (arc_address_pair){key, NULL};
    *place_of(map, key) = &map->pairs[map->count++];
    return true;
}

arc_address_pair *arc_address_map_find(const arc_address_map *map, const void *key) {
    return map->count ? *place_of(map, key) : NULL;
}

void arc_address_map_free(arc_address_map *map) {
    if (map->pairs)
        arc_scratch_free(map->pairs);
}
