/* A hash table by address that only grows, and keeps its pairs in the order that they came in. All
 * zero bits is empty. */
#ifndef ARC_REGION_ADDRESS_MAP_H
#define ARC_REGION_ADDRESS_MAP_H

#include "arc/base/core.h"

typedef struct arc_address_pair {
    const void *key;
    void *value;
} arc_address_pair;

typedef struct arc_address_map {
    arc_address_pair *pairs;
    size_t count, room;
    arc_address_pair **index; /* twice `room` places, in the same block as the pairs */
} arc_address_map;

/* Adds a key that is not there yet, with a NULL value. False for want of memory. */
bool arc_address_map_add(arc_address_map *map, const void *key);

/* The key's pair, until the next addition; or NULL. */
arc_address_pair *arc_address_map_find(const arc_address_map *map, const void *key);

void arc_address_map_free(arc_address_map *map);

#endif
