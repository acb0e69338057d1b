/* Weak-keyed maps: data about an object that does not keep the object.
 *
 * A key is an object, compared by identity, and counts as observed from then on. A value is an
 * object or an immediate. Its entry goes when the key's observers are invalidated, and the value is
 * released before the key's finalizer runs, or when the map dies. To reports and to the collector,
 * a value is live only while both its key and its map are.
 *
 * A published map publishes its keys and values, and every call on it is safe across threads. A
 * published key publishes its values, since they are released on the thread where it dies. */
#ifndef ARCRT_WEAK_MAP_H
#define ARCRT_WEAK_MAP_H

#include <arcrt/object.h>

/* A counted object. arc_teardown empties it. */
typedef struct arc_weak_map arc_weak_map;

/* No memory is a fault, here and in arc_weak_map_set. The try forms return NULL or false instead,
 * and the map is then as it was. */
ARC_API arc_weak_map *arc_weak_map_new(void);
ARC_API arc_weak_map *arc_weak_map_try_new(void);

/* Retains `value`, and releases the key's value before. A NULL value removes the key. A key that is
 * NULL or dying is not stored, and one that is an immediate is a fault. */
ARC_API void arc_weak_map_set(arc_weak_map *map, const void *key, const void *value);
ARC_API bool arc_weak_map_try_set(arc_weak_map *map, const void *key, const void *value);

/* A new reference to the key's value, or NULL. */
ARC_API void *arc_weak_map_get(const arc_weak_map *map, const void *key);

/* Releases the key's value. Returns whether it had one. */
ARC_API bool arc_weak_map_remove(arc_weak_map *map, const void *key);

/* The number of keys. With shared keys, it may be out of date at once. */
ARC_API size_t arc_weak_map_count(const arc_weak_map *map);

/* This keeps the caller out of a tail call, so that reports name it. */
#define arc_weak_map_try_new() ((arc_weak_map *)arc_impl_framed(arc_weak_map_try_new()))
#define arc_weak_map_new() ((arc_weak_map *)arc_impl_framed(arc_weak_map_new()))

#endif
