/* The inside of a weak-keyed map. A *pair* is one key and its value. It is in the map's table, and
 * it is an attachment of the key (see weak/attached/attachments.h). Whoever takes a pair out of the
 * table, under the map's lock, must release its value and free it.
 *
 * If a pair's value is a private object, then its map is private and its key is private or cannot
 * die, so no other thread can touch the pair. */
#ifndef WEAK_ATTACHED_MAP_H
#define WEAK_ATTACHED_MAP_H

#include "weak/attached/attachments.h"

/* The complement of an address. A pair holds neither its key nor its map, so a leak checker that
 * scans for pointers must not find them through it. */
typedef uintptr_t arc_disguised;

ARC_INLINE arc_disguised arc_disguise(const void *object) {
    return ~(uintptr_t)object;
}

ARC_INLINE void *arc_undisguise(arc_disguised object) {
    return (void *)~object;
}

typedef struct arc_pair {
    arc_attachment attachment;
    arc_disguised map;
    arc_disguised key;
    void *value;
} arc_pair;

ARC_HIDDEN const arc_type arc_weak_map_type;

/* Atomic: its address, once a map has been made. Captures go by this, so that a program with no map
 * need not link the type's hooks. */
ARC_HIDDEN const arc_type *arc_weak_map_type_in_use;

/* Called under the lock of a key that is dying. False if the map's death has taken the pair. It is
 * an atomic pointer, set with the first map, for the same reason. */
typedef bool arc_pair_leaver(arc_pair *pair);
ARC_HIDDEN arc_pair_leaver *arc_pair_leave_map;

/* See arc_registry_calls. */
void arc_visit_values_of_key(uint32_t info, arc_visitor *visitor);

/* The map is dying with a cycle, which its values may be on. From now on it keeps the value of a
 * key that dies, since a release that waited elsewhere could outlast the cycle. */
void arc_map_condemn(arc_weak_map *map);

/* The newest pair of an object with this info, or NULL. The object is private, or the other threads
 * are stopped. */
arc_pair *arc_first_pair_of_key(uint32_t info);

ARC_INLINE arc_pair *arc_next_pair_of_key(const arc_pair *pair) {
    return (arc_pair *)pair->attachment.due.next;
}

/* A place in a map's table, which starts as all zeros, and what was read there. */
typedef struct arc_map_cursor {
    size_t next;
    arc_pair *pair; /* may be gone already, unless the value is a private object */
    arc_weak key;
    const arc_header *key_address;
    void *value;
    bool value_is_object;
    bool shared; /* the value is a shared object, which another thread may release at any time */
} arc_map_cursor;

/* Moves to the next pair, or returns false. With `hold`, a shared value is given a reference.
 * A cursor must be moved to the end. */
bool arc_map_advance(const arc_weak_map *map, arc_map_cursor *cursor, bool hold);

#endif
