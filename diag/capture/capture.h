/* A *capture* reads the live set and yields a snapshot. Every report starts with one, and they
 * differ only in where the memory is:
 *
 *   a frozen copy of this process    inside.h: the exit report, the checks, arc_diag_snapshot
 *   another process, or a core file  diag/cli/helper: arc-leaks --pid and --core
 *   in place, under arc_dbg_lock     Debug only, if no copy is needed or none can be had
 *
 * The first two are *frozen* (frozen.h): nothing changes there, hooks may fail harmlessly, and the
 * memory is scanned for pointers. That code uses no malloc, stdio or lock. */
#ifndef ARC_DBG_CAPTURE_CAPTURE_H
#define ARC_DBG_CAPTURE_CAPTURE_H

#include "diag/capture/directory.h"
#include "diag/capture/runtime.h"
#include "diag/os/freeze.h"
#include "diag/track/probe.h"

enum {
    ARC_DBG_MOST_SHUNNED = 16
};

typedef struct arc_dbg_capture_options {
    bool quiescent;   /* the program's word that no other thread is changing anything, or was at a
                         fork */
    bool has_threads; /* the process has others */
    bool others_run;  /* other threads may be changing their own and the shared objects */
    bool mid_change;  /* this thread may be changing an object, so no hook or buffer is safe */
    bool interrupted; /* a signal has caught this thread at work */
    bool any_instant; /* no thread is kept out of the runtime, so each may be in any change */
    bool scan;        /* scan frozen memory for pointers */
    bool details;     /* add labels and histories */
    bool no_labels;   /* a describe hook has ended an earlier copy */
    bool no_hooks;    /* none of the program's code may run */
    bool watched;     /* a sanitizer or Valgrind has replaced malloc, so there can be no scan */
    arc_dbg_summary summary; /* what the caller knows of the process */
    const arc_header *held; /* or NULL: an object of which the caller's one reference is left out */

    /* For each object whose hook has ended a copy: its serial number, plus 1. */
    uint64_t shunned[ARC_DBG_MOST_SHUNNED];
    size_t shunned_count;
} arc_dbg_capture_options;

/* Flags of an object that only the capture uses. */
enum {
    ARC_DBG_IS_DESCRIBABLE = 1 << 12, /* it has a describe hook that is safe to call */
    ARC_DBG_HAS_SURPLUS = 1 << 13,    /* it has more references than edges to it */
    ARC_DBG_HAS_DEFICIT = 1 << 14,    /* it has fewer */
    ARC_DBG_IS_MARKED = 1 << 15,      /* for one search at a time */
    ARC_DBG_STORED_FLAGS = ARC_DBG_IS_DESCRIBABLE - 1
};

/* A value of `progress`. */
#define ARC_DBG_IN_DESCRIBE UINT64_MAX

/* All zero but for the options and `runtime` is ready for use. */
typedef struct arc_dbg_captured {
    arc_dbg_capture_options options;
    const arc_dbg_runtime *runtime; /* of the process that is read */

    /* Its table of objects is empty, and its holders are only the distinct ones: see rows.h. */
    arc_dbg_snapshot snapshot;
    arc_dbg_directory directory;
    uint32_t *holder_of; /* after a scan, for each object: its row of holders plus 1, or 0 */
    arc_dbg_map labels;  /* by object */
    arc_dbg_map classed; /* by object, if it has a class name: its row of sites, plus 1 */

    struct arc_dbg_release_set *release; /* in Release */
    arc_dbg_map site_rows;               /* in Debug, by tracking's number: the row, plus 1 */
    arc_os_probe probe;

    /* NULL in place. In frozen memory, a word that says whose hook is running: an object's serial
     * number plus 1, or ARC_DBG_IN_DESCRIBE. It outlasts a copy that the hook ends. */
    uint64_t *progress;
    bool will_scan;
    bool knows_all_roots; /* so an object that the scan has not reached is lost */
    bool partial;         /* a change that a thread was making has hidden some objects */
    bool counts_compared;
} arc_dbg_captured;

/* Lists the objects and reads their edges. False for want of memory. */
bool arc_dbg_read_live_set(arc_dbg_captured *self);

/* Adds labels and histories if the options ask, and Debug's modules. False for want of memory. */
bool arc_dbg_add_details(arc_dbg_captured *self);

/* Sets ARC_DBG_HAS_SURPLUS and ARC_DBG_HAS_DEFICIT, or the snapshot's `failed`. */
void arc_dbg_compare_counts(arc_dbg_captured *self);

/* For each object, how many edges lead to it; or NULL, with `failed` set. The caller frees it. */
uint32_t *arc_dbg_count_edges_in(arc_dbg_captured *self);

/* The object's row in the table of sites, with its class's name in place of its type's. */
uint32_t arc_dbg_named_site_of(arc_dbg_captured *self, uint32_t index);

uint32_t arc_dbg_references_of(arc_dbg_captured *self, uint32_t index);

/* A zeroed array from the snapshot's arena; or NULL, with `failed` set. */
void *arc_dbg_capture_array(arc_dbg_captured *self, size_t count, size_t size);

/* A queue of numbers, whose memory follows its length. All zero is empty. */
typedef struct arc_dbg_queue {
    uint32_t *items; /* in the snapshot's arena */
    size_t count;
    size_t capacity;
    size_t taken;
} arc_dbg_queue;

/* Sets the snapshot's `failed` for want of memory. */
void arc_dbg_enqueue(arc_dbg_captured *self, arc_dbg_queue *queue, uint32_t number);

/* False if the queue is empty. */
static inline bool arc_dbg_dequeue(arc_dbg_queue *queue, uint32_t *number) {
    if (queue->taken == queue->count)
        return false;
    *number = queue->items[queue->taken++];
    return true;
}

static inline uint32_t arc_dbg_object_count(const arc_dbg_captured *self) {
    return (uint32_t)self->directory.objects.count;
}

/* Valid until the next object is added. */
static inline uint16_t *arc_dbg_flags_of(const arc_dbg_captured *self, uint32_t index) {
    return &self->directory.objects.items[index].flags;
}

static inline uint32_t arc_dbg_first_edge_of(const arc_dbg_captured *self, uint32_t index) {
    return index < arc_dbg_object_count(self) ? self->directory.objects.items[index].first_edge
                                              : (uint32_t)self->snapshot.edges.count;
}

#define ARC_DBG_EACH_EDGE_OF(edge, captured, index)                                                \
    for (uint32_t edge = arc_dbg_first_edge_of(captured, index),                                   \
                  edge##_end = arc_dbg_first_edge_of(captured, (index) + 1);                       \
         (edge) < edge##_end; (edge)++)

#endif
