/* The types that tracking, snapshots and reports all speak in. */
#ifndef ARC_DBG_SNAPSHOT_TERMS_H
#define ARC_DBG_SNAPSHOT_TERMS_H

#include "arc/base/debug_seam.h"
#include "diag/support/arena.h"

#include <string.h>

/* The last part of a path. Not every C library has a basename that leaves its argument alone. */
static inline const char *arc_dbg_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Without debug information, `file` is the executable or library, and `line` is 0. */
typedef struct arc_dbg_frame {
    const char *function; /* "?" if unknown */
    const char *path;
    const char *file; /* the last part of the path */
    int line;
    const char *directory; /* the compiler's, from which a relative path starts; or NULL */
    const char *module;    /* the path of the executable or library, or NULL */
    uint64_t offset;       /* the call's address in that file */
} arc_dbg_frame;

typedef ARC_DBG_VECTOR(arc_dbg_frame) arc_dbg_frames;

/* What happened to an object's count. */
typedef enum arc_dbg_change {
    ARC_DBG_MADE,
    ARC_DBG_RETAINED,
    ARC_DBG_STORED,
    ARC_DBG_RELEASED,
    ARC_DBG_RELEASED_BY_FIELD
} arc_dbg_change;

static inline const char *arc_dbg_change_name(arc_dbg_change change) {
    static const char *const names[] = {"made", "retained", "stored", "released",
                                        "released by a field"};
    return names[change];
}

/* Where a pointer to an object can be. An earlier place says more about who holds the object. */
typedef enum arc_dbg_place {
    ARC_DBG_IN_UNREAD, /* in or behind an object whose edges are unknown */
    ARC_DBG_IN_GLOBAL,
    ARC_DBG_IN_MALLOC,
    ARC_DBG_IN_STACK, /* or in the thread-local variables at its top */
    ARC_DBG_IN_REGISTER,
    ARC_DBG_IN_THREAD_LOCAL,
    ARC_DBG_IN_MAPPING, /* other memory, such as another allocator's */
    ARC_DBG_IN_OBJECT,
    ARC_DBG_IN_EPOLL, /* the data of a registration, which the kernel keeps */
    ARC_DBG_PLACES
} arc_dbg_place;

/* What kept a capture from seeing everything. */
typedef enum arc_dbg_obstacle {
    ARC_DBG_NO_OBSTACLE,
    ARC_DBG_NO_COPY,        /* the process could not be copied */
    ARC_DBG_NO_SCAN,        /* a tool has replaced malloc, or /proc is missing */
    ARC_DBG_NO_REGISTERS,   /* the other threads could not be stopped */
    ARC_DBG_HEAP_CHANGING,  /* a change that a thread was making hid some objects */
    ARC_DBG_MEMORY_MISSING, /* a core file lacks memory that may hold pointers */
    ARC_DBG_UNKNOWN_MEMORY, /* some objects were reached only through it, and have no holder */
    ARC_DBG_NO_EPOLL,       /* the same, for the data that the kernel keeps for epoll or io_uring */
    ARC_DBG_OBSTACLES
} arc_dbg_obstacle;

/* How many objects were made, and by how many call instructions. */
typedef struct arc_dbg_tally {
    arc_atomic_u64 objects;
    arc_atomic_u64 sites;
} arc_dbg_tally;

typedef struct arc_dbg_stats {
    arc_dbg_tally tiers[ARC_TIERS];
    arc_dbg_tally total;
    uint64_t events[ARC_EVENTS];
} arc_dbg_stats;

#endif
