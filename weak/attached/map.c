/* Weak-keyed maps. Even a private map takes its lock, since a shared key may die on any thread.
 *
 * The table is probed linearly, and a removed pair leaves its key behind as a tombstone. So a
 * removal moves nothing under a cursor, and each change is one store, which a fork cannot split.
 * Model: sanitizer-ci/models/weak_map.pml. */
#include "weak/attached/map.h"

#include "arc/base/fault.h"
#include "arc/death/release.h"
#include "arc/heap/heap.h"
#include "arc/heap/source.h"
#include "arc/object/publish.h"
#include "arc/type/edges.h"

enum {
    FEWEST_CELLS = 8
};

typedef struct map_cell {
    arc_disguised key; /* 0 if the cell was never used */
    arc_pair *pair;
} map_cell;

typedef struct map_table {
    arc_record_mark mark;
    size_t capacity; /* a power of two */
    size_t used;     /* cells with a key */
    size_t count;    /* cells with a pair */
    map_cell cells[];
} map_table;

struct arc_weak_map {
    arc_header arc;
    arc_spin lock;
    bool ended;       /* its death has emptied it; other garbage may still reach it */
    bool condemned;   /* see arc_map_condemn */
    uint32_t cursors; /* under the lock: how many are on their way through the table */
    map_table *table; /* under the lock; NULL if there is none yet */
};

static arc_weak_map *lock_map(const arc_weak_map *constant) {
    arc_weak_map *map = (arc_weak_map *)arc_impl_header(constant);
    if (ARC_UNLIKELY(arc_lock_in_sight(&map->lock)) && map->table) {
        map->table->count = 0;
        for (size_t i = 0; i < map->table->capacity; i++)
            map->table->count += map->table->cells[i].pair != NULL;
    }
    return map;
}

static void unlock_map(arc_weak_map *map) {
    arc_unlock_in_sight(&map->lock);
}

static size_t map_table_size(size_t capacity) {
    return sizeof(map_table) + capacity * sizeof(map_cell);
}

static void free_map_table(map_table *table) {
    if (table)
        arc_heap_deallocate(table, map_table_size(table->capacity));
}

/* The key's cell, or the unused one where it would go. An address that is used again finds its own
 * tombstone, so no key is in two cells. */
static map_cell *probe_for_key(map_table *table, arc_disguised key) {
    size_t at = (size_t)((uint64_t)~key * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; at++) {
        map_cell *cell = &table->cells[at & (table->capacity - 1)];
        if (cell->key == key || !cell->key)
            return cell;
    }
}

static arc_pair *find_pair(const arc_weak_map *map, arc_disguised key) {
    return map->table ? probe_for_key(map->table, key)->pair : NULL;
}

static void put_pair(map_table *table, arc_pair *pair) {
    map_cell *cell = probe_for_key(table, pair->key);
    table->used += !cell->key;
    table->count++;
    __atomic_store_n(&cell->key, pair->key, __ATOMIC_RELEASE);
    __atomic_store_n(&cell->pair, pair, __ATOMIC_RELEASE);
}

static void take_pair(map_table *table, const arc_pair *pair) {
    probe_for_key(table, pair->key)->pair = NULL;
    table->count--;
}

static bool map_has_room(const arc_weak_map *map) {
    return map->table && map->table->used < map->table->capacity / 4 * 3;
}

/* The capacity that the table should change to, or 0. */
static size_t better_capacity(const arc_weak_map *map) {
    size_t count = map->table ? map->table->count : 0;
    if (map->table && map_has_room(map) && map->table->capacity / 16 <= count)
        return 0;
    size_t capacity = FEWEST_CELLS;
    while (capacity < 2 * count)
        capacity *= 2;
    return capacity;
}

/* False for want of memory. A key's death may come at any time and on any thread, so unlike a
 * `user` of the map, it leaves the table alone while a cursor is in it. */
static bool rebuild_map_table(arc_weak_map *map, size_t capacity, bool user) {
    map_table *table = arc_heap_allocate(map_table_size(capacity));
    if (!table)
        return false;
    table->mark = ARC_RECORD_MARK;
    table->capacity = capacity;
    lock_map(map);
    map_table *unwanted = table;
    if (map->table ? 2 * map->table->count <= capacity && (user || !map->cursors) : user) {
        unwanted = map->table;
        for (size_t i = 0; unwanted && i < unwanted->capacity; i++)
            if (unwanted->cells[i].pair)
                put_pair(table, unwanted->cells[i].pair);
        __atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
    }
    unlock_map(map);
    free_map_table(unwanted);
    return true;
}

/* The table shrinks first: the map's death waits for the key's lock only while it has the pair.
 * That lock is held, so a source of the program's cannot be asked for memory. */
static bool leave_map(arc_pair *pair) {
    arc_weak_map *map = lock_map(arc_undisguise(pair->map));
    if (map->table && map->table->capacity / 16 > map->table->count && !map->cursors &&
        !arc_source_is_own() && find_pair(map, pair->key) == pair) {
        size_t capacity = better_capacity(map);
        unlock_map(map);
        rebuild_map_table(map, capacity, false);
        lock_map(map);
    }
    bool present = find_pair(map, pair->key) == pair;
    bool leaves = present && !map->condemned;
    if (leaves) {
        take_pair(map->table, pair);
    } else if (present) {
        /* It stays under a key that no object can have. */
        probe_for_key(map->table, pair->key)->key = arc_disguise(pair);
        pair->key = arc_disguise(pair);
    }
    unlock_map(map);
    return leaves;
}

void arc_map_condemn(arc_weak_map *map) {
    map->condemned = true;
}

/* This takes the key's lock even if the key has died, since its death may still be looking at the
 * pair and its map. */
static void detach_pair(arc_pair *pair) {
    if (!pair->attachment.subject)
        return;
    if (arc_attachments_lock(pair->attachment.subject))
        arc_attachment_unlink(&pair->attachment);
    arc_attachments_unlock(pair->attachment.subject);
}

static void release_pair(arc_due *due) {
    const void *value = ((arc_pair *)due)->value;
    arc_limited_record_free(due, sizeof(arc_pair));
    arc_release_held(value);
}

/* Every pair leaves its key before any value's hooks can run a collection, which would follow it.
 */
static void clear_weak_map(void *self) {
    for (;;) {
        arc_weak_map *map = lock_map(self);
        map_table *table = map->table;
        map->table = NULL;
        unlock_map(map);
        if (!table && arc_info_is_dying(arc_info(self)))
            map->ended = true;
        if (!table)
            return;
        for (size_t i = 0; i < table->capacity; i++)
            if (table->cells[i].pair)
                detach_pair(table->cells[i].pair);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->cells[i].pair)
                release_pair(&table->cells[i].pair->attachment.due);
        free_map_table(table);
        if (!arc_info_is_dying(arc_info(self)))
            return;
    }
}

static bool is_shared_value(const void *value) {
    return arc_impl_is_object(value) && arc_shared(value);
}

bool arc_map_advance(const arc_weak_map *constant, arc_map_cursor *cursor, bool hold) {
    arc_weak_map *map = lock_map(constant);
    arc_pair *pair = NULL;
    map->cursors += cursor->next == 0;
    while (!pair && map->table && cursor->next < map->table->capacity)
        pair = map->table->cells[cursor->next++].pair;
    if (pair) {
        cursor->pair = pair;
        cursor->key.bits = pair->attachment.subject;
        cursor->key_address = arc_undisguise(pair->key);
        cursor->value = pair->value;
        cursor->value_is_object = arc_impl_is_object(pair->value);
        cursor->shared = is_shared_value(pair->value);
        if (hold && cursor->shared)
            arc_hold_unless_zero(pair->value);
    } else {
        map->cursors--;
    }
    unlock_map(map);
    return pair != NULL;
}

static void traverse_weak_map(const void *self, arc_visitor *visitor) {
    for (arc_map_cursor at = {0}; arc_map_advance(self, &at, true);) {
        if (at.shared)
            ARC_DEBUG_CALL(counting(at.value, +1, ARC_BY_SLOT));
        arc_visit_weak(visitor, &at.key, "key");
        (arc_visit)(visitor, at.value, "value");
        if (at.shared)
            arc_release_held(at.value);
    }
}

static size_t weak_map_extra_size(const void *self) {
    arc_weak_map *map = lock_map(self);
    const map_table *table = map->table;
    size_t size = table ? map_table_size(table->capacity) + table->count * sizeof(arc_pair) : 0;
    unlock_map(map);
    return size;
}

const arc_type arc_weak_map_type = {.name = "arc_weak_map",
                                    .size = sizeof(arc_weak_map),
                                    .traverse = traverse_weak_map,
                                    .clear = clear_weak_map,
                                    .extra_size = weak_map_extra_size};

arc_pair *arc_first_pair_of_key(uint32_t info) {
    uint32_t index = info & ARC_IMPL_INDEX;
    if (!(info & ARC_IMPL_OBSERVED) ||
        arc_entry_shape(arc_impl_entry_at(index)) < ARC_ATTACHED_SHAPE)
        return NULL;
    return (arc_pair *)arc_annex_at(index)->pairs;
}

void arc_visit_values_of_key(uint32_t info, arc_visitor *visitor) {
    for (const arc_pair *pair = arc_first_pair_of_key(info); pair;
         pair = arc_next_pair_of_key(pair))
        (arc_visit)(visitor, pair->value, "value");
}

const arc_type *arc_weak_map_type_in_use;
arc_pair_leaver *arc_pair_leave_map;

static const arc_type *use_map_type(void) {
    if (!__atomic_load_n(&arc_weak_map_type_in_use, __ATOMIC_RELAXED))
        __atomic_store_n(&arc_weak_map_type_in_use, &arc_weak_map_type, __ATOMIC_RELAXED);
    if (!__atomic_load_n(&arc_pair_leave_map, __ATOMIC_RELAXED))
        __atomic_store_n(&arc_pair_leave_map, leave_map, __ATOMIC_RELAXED);
    return &arc_weak_map_type;
}

arc_weak_map *(arc_weak_map_new)(void) {
    ARC_ENTRY();
    return arc_alloc(use_map_type(), sizeof(arc_weak_map));
}

arc_weak_map *(arc_weak_map_try_new)(void) {
    ARC_ENTRY();
    return arc_try_alloc(use_map_type(), sizeof(arc_weak_map));
}

/* Whether the key could be in the map. */
static bool may_have_key(const arc_weak_map *map, const void *key, const char *call) {
    if (!map || !arc_impl_is_object(key))
        return false;
    ARC_DEBUG_CALL(touch_as(&map->arc, &arc_weak_map_type, call));
    ARC_DEBUG_CALL(touch(key, call));
    return true;
}

/* While a pair is being added or removed, its key leads to the map but the map not to the pair. If
 * a fork leaves it so, this reference keeps the child from freeing the map. Returns what to
 * release. */
static const arc_weak_map *hold_map_if_shared(arc_weak_map *map) {
    if (!arc_shared(&map->arc))
        return NULL;
    arc_hold(&map->arc, ARC_BY_SLOT);
    return map;
}

void *arc_weak_map_get(const arc_weak_map *constant, const void *key) {
    ARC_ENTRY();
    if (!may_have_key(constant, key, "arc_weak_map_get"))
        return NULL;
    arc_weak_map *map = lock_map(constant);
    const arc_pair *pair = find_pair(map, arc_disguise(key));
    void *value = pair ? pair->value : NULL;
    bool shared = is_shared_value(value);
    if (shared)
        arc_hold_unless_zero(value);
    unlock_map(map);
    if (!shared)
        return arc_impl_retain_tagged(value);
    ARC_DEBUG_CALL(counting(value, +1, ARC_BY_CALLER));
    return value;
}

bool arc_weak_map_remove(arc_weak_map *map, const void *key) {
    ARC_ENTRY();
    if (!may_have_key(map, key, "arc_weak_map_remove"))
        return false;
    const arc_weak_map *held = hold_map_if_shared(map);
    arc_pair *pair = find_pair(lock_map(map), arc_disguise(key));
    if (pair)
        take_pair(map->table, pair);
    size_t capacity = pair ? better_capacity(map) : 0;
    unlock_map(map);
    if (pair)
        detach_pair(pair);
    arc_release_held(held);
    if (!pair)
        return false;
    /* Shrinking is optional, so failing to is no fault. */
    if (capacity)
        rebuild_map_table(map, capacity, true);
    release_pair(&pair->attachment.due);
    return true;
}

size_t arc_weak_map_count(const arc_weak_map *constant) {
    ARC_ENTRY();
    if (!constant)
        return 0;
    ARC_DEBUG_CALL(touch_as(&constant->arc, &arc_weak_map_type, "arc_weak_map_count"));
    arc_weak_map *map = lock_map(constant);
    size_t count = map->table ? map->table->count : 0;
    unlock_map(map);
    return count;
}

/* False if another thread has added the key meanwhile, or has taken the room. */
static bool insert_pair(arc_pair *pair) {
    arc_weak_map *map = arc_undisguise(pair->map);
    const arc_weak_map *held = hold_map_if_shared(map);
    uint64_t subject = pair->attachment.subject;
    arc_annex *annex = subject ? arc_attachments_lock(subject) : NULL;
    lock_map(map);
    bool inserts = map_has_room(map) && !find_pair(map, pair->key);
    if (inserts && annex)
        arc_attachment_link(&pair->attachment, &annex->pairs);
    if (inserts)
        put_pair(map->table, pair);
    unlock_map(map);
    if (subject)
        arc_attachments_unlock(subject);
    arc_release_held(held);
    return inserts;
}

/* A record for a new pair, once the table has room for one. NULL for want of memory. */
static arc_pair *make_room_for_pair(arc_weak_map *map) {
    bool has_room = map_has_room(lock_map(map));
    size_t capacity = better_capacity(map);
    unlock_map(map);
    has_room |= capacity && rebuild_map_table(map, capacity, true);
    return has_room ? arc_limited_record_new(sizeof(arc_pair)) : NULL;
}

/* Stores a value that has been given its reference, and releases the one before. It takes `record`,
 * which may be NULL. False for want of memory, having released the new value. */
static bool store_pair(arc_pair wanted, arc_pair *record) {
    arc_weak_map *map = arc_undisguise(wanted.map);
    arc_pair *pair = NULL;
    void *unwanted = wanted.value;
    for (;;) {
        if ((pair = find_pair(lock_map(map), wanted.key))) {
            unwanted = pair->value;
            pair->value = wanted.value;
        }
        unlock_map(map);
        if (pair || (!record && !(record = make_room_for_pair(map))))
            break;
        *record = wanted;
        if (insert_pair(record))
            return true;
        arc_limited_record_free(arc_impl_take(&record), sizeof *record);
    }
    if (record)
        arc_limited_record_free(record, sizeof *record);
    arc_release_held(unwanted);
    return pair != NULL;
}

bool arc_weak_map_try_set(arc_weak_map *map, const void *pointer, const void *value) {
    ARC_ENTRY();
    arc_header *key = arc_impl_header(pointer);
    if (!map)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL, "arc_weak_map_set in a NULL map");
    if (key && !arc_impl_is_object(key))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_weak_map_set with the key %p, which is an immediate", pointer);
    if (!may_have_key(map, key, "arc_weak_map_set") || map->ended ||
        arc_info_is_dying(arc_info(key)))
        return true;
    if (!value) {
        arc_weak_map_remove(map, key);
        return true;
    }
    /* Observing and publishing cannot be undone, so the memory for a new pair comes first. */
    bool is_new = !find_pair(lock_map(map), arc_disguise(key));
    unlock_map(map);
    arc_pair *record = is_new ? make_room_for_pair(map) : NULL;
    bool mortal = arc_number(key) < ARC_IMPL_BAND;
    bool shared = arc_shared(&map->arc);
    uint64_t subject = 0;
    if ((is_new && !record) || (mortal && !(subject = arc_attachments_prepare(key))) ||
        ((shared || (mortal && arc_shared(key))) && !arc_try_publish(value)) ||
        (shared && !arc_try_publish(key))) {
        if (record)
            arc_limited_record_free(record, sizeof *record);
        return false;
    }
    if (arc_impl_is_object(value))
        arc_hold(arc_impl_header(value), ARC_BY_SLOT);
    return store_pair((arc_pair){{{NULL, release_pair}, NULL, subject},
                                 arc_disguise(map),
                                 arc_disguise(key),
                                 arc_impl_header(value)},
                      record);
}

void arc_weak_map_set(arc_weak_map *map, const void *key, const void *value) {
    ARC_ENTRY();
    if (!arc_weak_map_try_set(map, key, value))
        arc_refuse_to_observe(key, "adding to an arc_weak_map");
}
