/* The storage of heap and region objects in Debug: a record and the object, in one block.
 * Freed blocks wait in a quarantine, since the heap would overwrite the count that sends inline
 * code to Debug's checks. */
#include "arc/base/fault.h"
#include "arc/heap/heap.h"
#include "arc/os/inspect.h"
#include "arc/os/tools.h"
#include "diag/track/live.h"
#include "diag/track/state.h"

#include <string.h>

enum {
    QUARANTINE_BLOCKS = 1 << 16,
    QUARANTINE_BYTES = 32 << 20
};

static arc_dbg_record *quarantine[QUARANTINE_BLOCKS];
static size_t oldest;
static size_t waiting;
static size_t waiting_bytes;

static void free_oldest(void) {
    arc_dbg_record *record = arc_take(&quarantine[oldest]);
    oldest = (oldest + 1) % QUARANTINE_BLOCKS;
    waiting--;
    waiting_bytes -= arc_dbg_size(record);
    arc_heap_deallocate(record, sizeof *record + arc_dbg_size(record));
    /* The next one has long left the cache. */
    __builtin_prefetch(quarantine[(oldest + 8) % QUARANTINE_BLOCKS]);
}

void arc_debug_trim(void) {
    arc_dbg_lock();
    while (waiting)
        free_oldest();
    arc_dbg_unlock();
}

void arc_debug_context_ends(arc_context *context) {
    context->debug = NULL;
}

void *arc_debug_allocate(size_t size) {
    arc_dbg_record *record =
        size <= ARC_DBG_MAX_SIZE ? arc_heap_allocate(sizeof *record + size) : NULL;
    if (!record)
        return NULL;
    arc_dbg_set_size(record, size);
    return record + 1;
}

size_t arc_debug_capacity(const arc_header *object) {
    return arc_dbg_size(arc_dbg_record_before(object));
}

arc_header *arc_debug_reallocate(arc_header *object, size_t size) {
    arc_dbg_lock();
    arc_dbg_record *resized = NULL;
    if (size <= ARC_DBG_MAX_SIZE && arc_dbg_live_reserve()) {
        arc_dbg_record *record = arc_dbg_record_before(object);
        size_t before = arc_dbg_size(record);
        arc_dbg_live_remove(object, record);
        resized = arc_heap_reallocate(record, sizeof *record + before, sizeof *record + size);
        if (resized) {
            arc_dbg_set_size(resized, size);
            object = (arc_header *)(resized + 1);
        }
        arc_dbg_live_add(object, false);
    }
    arc_dbg_unlock();
    return resized ? object : NULL;
}

void arc_debug_deallocate(void *storage) {
    arc_dbg_record *record = arc_dbg_record_before(storage);
    arc_dbg_lock();
    if (record->flags & ARC_DBG_FREED || arc_dbg_find(storage) == record)
        arc_raise(ARC_FAULT_USE_AFTER_DEATH, NULL,
                  "the storage of a %s was given back twice, by arc_free or through a reuse token",
                  arc_dbg_record_type(record)->name);
    record->flags |= ARC_DBG_FREED;
    /* Valgrind has a quarantine of its own, and sees uses of what is in it. */
    if (arc_under_valgrind()) {
        arc_heap_deallocate(record, sizeof *record + arc_dbg_size(record));
    } else {
        size_t size = arc_dbg_size(record);
        while (waiting == QUARANTINE_BLOCKS || (waiting && waiting_bytes + size > QUARANTINE_BYTES))
            free_oldest();
        arc_os_poison((arc_header *)storage + 1, size - sizeof(arc_header));
        quarantine[(oldest + waiting++) % QUARANTINE_BLOCKS] = record;
        waiting_bytes += size;
    }
    arc_dbg_unlock();
}
