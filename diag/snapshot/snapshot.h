/* A snapshot: the live objects of a process at one moment, and the strong edges between them.
 *
 * A snapshot is a summary and a few flat tables of fixed-size rows. A row refers to other rows by
 * index, and to a string by its offset in `text`. No row holds a pointer, so the tables can be
 * written out and read in another process as they are. An object takes 32 bytes, and an edge 8.
 *
 * The names of functions and of globals are slow to get, and a report shows few of them. A snapshot
 * may therefore start without them, and get each from a *source* when the analysis first wants it.
 * With no source, the analysis uses the names that are there. */
#ifndef ARC_DBG_SNAPSHOT_SNAPSHOT_H
#define ARC_DBG_SNAPSHOT_SNAPSHOT_H

#include "diag/snapshot/module.h"
#include "diag/snapshot/terms.h"
#include "diag/support/map.h"

/* No object, or no other index. */
#define ARC_DBG_NONE UINT32_MAX

/* The offset of a string in the snapshot's text, or 0 for none. Equal strings have one offset. The
 * bytes are the program's, and need not be UTF-8. */
typedef uint32_t arc_dbg_string;

/* Consecutive rows of a table. */
typedef struct arc_dbg_rows {
    uint32_t first;
    uint32_t count;
} arc_dbg_rows;

enum {
    ARC_DBG_IS_ROOT = 1,     /* immortal, on the stack, in a region, or in a rooted slot */
    ARC_DBG_IS_FOREIGN = 2,  /* another thread may be using it, or was at a fork */
    ARC_DBG_IS_DOUBTFUL = 4, /* dying, unreadable, or changing while it was read */
    ARC_DBG_IS_GONE = 8,     /* its storage is gone, so its count and edges are unknown */
    ARC_DBG_IS_REACHED = 64, /* the scan found a chain of pointers and edges to it */
    ARC_DBG_IS_UNREAD = 128, /* a hook or a buffer of it hung, crashed or was not safe to read */
    ARC_DBG_IS_IN_USE = 256, /* a thread may have been moving a reference to it */
    ARC_DBG_IS_SHARED_CANDIDATE = 512, /* it is shared, and a collector has known it */
    ARC_DBG_IS_COLLECTABLE = 1024,     /* it is garbage that a live collector will free */
    /* A thread was at work, and memory other than its stack and registers points to the object. */
    ARC_DBG_IS_POINTED_AT = 2048
};

typedef struct arc_dbg_object {
    uint64_t serial; /* from 1, in order of birth; 0 for a static object */
    uint64_t size : 48;
    uint64_t flags : 16;
    uint32_t references; /* its count */
    uint32_t first_edge; /* its edges end where the next object's start */
    uint32_t site;
    arc_dbg_string label;
} arc_dbg_object;

_Static_assert(sizeof(arc_dbg_object) == 32, "a snapshot of a large heap must stay small");

typedef struct arc_dbg_edge {
    uint32_t target;
    uint32_t step;
} arc_dbg_edge;

/* A step is the name of an edge, "Type.field". Each distinct step has one row. */
typedef struct arc_dbg_step_row {
    arc_dbg_string type;
    arc_dbg_string field;
} arc_dbg_step_row;

/* The field of the edge from an object to the owner of its type. */
#define ARC_DBG_OWNER_FIELD "(owner)"

/* How the field of an edge that no table or hook describes starts, as in "(offset 16)". */
#define ARC_DBG_HIDDEN_FIELD "(offset "

/* A site is a call stack, and the type of the objects that were made there, if any were. */
typedef struct arc_dbg_site_row {
    arc_dbg_string type;
    arc_dbg_rows calls;  /* innermost first */
    arc_dbg_rows frames; /* the same as functions and lines, once `resolved` is set */
    uint32_t resolved;
    uint32_t unused[2];
} arc_dbg_site_row;

typedef struct arc_dbg_frame_row {
    arc_dbg_string function;
    arc_dbg_string path;
    int32_t line;
    arc_dbg_string directory; /* the compiler's, from which a relative path starts */
    arc_dbg_string module;
    uint32_t unused;
    uint64_t offset; /* the call's address in the module's file */
} arc_dbg_frame_row;

/* One line of an object's history. An object's lines are consecutive, in the order of their first
 * occurrence. */
typedef struct arc_dbg_change_row {
    int64_t times; /* negative for releases */
    uint32_t object;
    uint32_t change; /* an arc_dbg_change */
    uint32_t site;   /* ARC_DBG_NONE for the calls that were not told apart */
    uint32_t unused;
} arc_dbg_change_row;

/* A member that is missing from its type's table of fields, and points to `target`, or did when
 * the member's object died. */
typedef struct arc_dbg_unlisted_row {
    uint64_t offset;
    arc_dbg_string type;
    uint32_t target;
    uint32_t stored; /* arc_store set the member, which is therefore known to own the target */
    uint32_t unused;
} arc_dbg_unlisted_row;

/* Where the scan found pointers to an object that has references from outside any object.
 * The rows are in the order of their objects. */
typedef struct arc_dbg_holder_row {
    uint64_t address; /* of the global at which the chain of pointers starts, or 0 */
    uint32_t object;
    uint32_t pointers;     /* how many words and edges point to it in all */
    arc_dbg_string symbol; /* the global's name */
    arc_dbg_string type;   /* for ARC_DBG_IN_OBJECT */
    int32_t thread;        /* the id of the thread at which the chain starts, or 0 */
    uint8_t place;         /* an arc_dbg_place: where the most telling pointer is */
    uint8_t origin;        /* likewise, where the chain to that place starts */
    uint16_t places;       /* a bit for each place that has a pointer to it */
} arc_dbg_holder_row;

/* Memory that an object owns besides its own: its buffers, and what its extra_size hook reports. */
typedef struct arc_dbg_extra_row {
    uint64_t bytes;
    uint32_t object;
    uint32_t unused;
} arc_dbg_extra_row;

typedef struct arc_dbg_summary {
    arc_dbg_stats stats;
    uint64_t fork_serial; /* objects up to this one were inherited from a parent process */
    uint64_t taken;       /* nanoseconds since 1970, or 0 if unknown */
    uint64_t resident;    /* bytes in RAM that belong to no file, or 0 if unknown */
    int32_t pid;
    uint32_t busy_threads; /* how many were at work, if ARC_DBG_IS_POINTED_AT is used */
    uint32_t subject;      /* the object that the capture was asked about, or ARC_DBG_NONE */
    bool release; /* of the Release library: a serial is an address, and a site only a type */
    bool has_stats;
    bool unread;      /* some hooks or buffers were not read, so edges are missing */
    bool scanned;     /* memory was scanned for pointers, so objects have ARC_DBG_IS_REACHED */
    bool settled;     /* a foreign object that is held from outside can be judged all the same */
    bool disturbed;   /* another thread was in a change, so another capture may see more */
    bool no_lines;    /* its frames were named by a Debug library that has no libdw */
    bool no_hooks;    /* some type has hooks, and it was not safe to run them */
    uint8_t obstacle; /* an arc_dbg_obstacle */
} arc_dbg_summary;

/* All zero is empty. */
typedef struct arc_dbg_snapshot {
    arc_dbg_summary summary;
    ARC_DBG_VECTOR(char) text;
    ARC_DBG_VECTOR(arc_dbg_object) objects;
    ARC_DBG_VECTOR(arc_dbg_edge) edges;
    ARC_DBG_VECTOR(arc_dbg_step_row) steps;
    ARC_DBG_VECTOR(arc_dbg_site_row) sites;
    ARC_DBG_VECTOR(uint64_t) calls; /* see module.h */
    ARC_DBG_VECTOR(arc_dbg_module) modules;
    ARC_DBG_VECTOR(arc_dbg_extra_row) extras;
    ARC_DBG_VECTOR(arc_dbg_frame_row) frames;
    ARC_DBG_VECTOR(arc_dbg_change_row) changes;
    ARC_DBG_VECTOR(arc_dbg_unlisted_row) unlisted;
    ARC_DBG_VECTOR(arc_dbg_holder_row) holders;
    ARC_DBG_VECTOR(arc_dbg_string) problems; /* a sentence for each misuse that capture saw */

    /* The rest serves to build the tables, and is no part of the data. */
    arc_dbg_arena arena;
    arc_dbg_atoms known_strings;
    arc_dbg_map known_steps;
    bool failed; /* something was left out for want of memory, or of 32-bit indices */
} arc_dbg_snapshot;

/* Each function adds names to the snapshot, and sets `failed` if it cannot. */
typedef struct arc_dbg_source {
    void (*add_frames)(struct arc_dbg_source *self, uint32_t site);
    void (*add_symbol)(struct arc_dbg_source *self, uint32_t holder);
} arc_dbg_source;

/* Appends a row to a table. Like the functions below, it sets `failed` rather than return an
 * error, because a traverse hook that is being served has to run to its end. Rows may move. */
#define ARC_DBG_ADD_ROW(snapshot, table, ...)                                                      \
    do {                                                                                           \
        __typeof__(*(snapshot)->table.items) new_row = __VA_ARGS__;                                \
        __typeof__(new_row) *new_place =                                                           \
            (snapshot)->table.count < ARC_DBG_NONE - 1                                             \
                ? ARC_DBG_APPEND(&(snapshot)->arena, (snapshot)->table)                            \
                : NULL;                                                                            \
        if (new_place)                                                                             \
            *new_place = new_row;                                                                  \
        (snapshot)->failed |= !new_place;                                                          \
    } while (0)

arc_dbg_string arc_dbg_add_string(arc_dbg_snapshot *self, const char *bytes);

/* The index of a step. Each of its names is cut at 255 bytes. */
uint32_t arc_dbg_add_step(arc_dbg_snapshot *self, const char *type, const char *field);

/* Adds the sentence "Type.field PROBLEM OTHER", unless it is there or there are 50 already. */
void arc_dbg_add_problem(arc_dbg_snapshot *self, const char *type, const char *field,
                         const char *problem, const char *other);

/* NULL if the scan found no pointer to the object. */
arc_dbg_holder_row *arc_dbg_holder_of(const arc_dbg_snapshot *self, uint32_t object);

/* Leaves the snapshot empty. */
void arc_dbg_snapshot_free(arc_dbg_snapshot *self);

/* Valid until the next string is added. */
static inline const char *arc_dbg_string_at(const arc_dbg_snapshot *self, arc_dbg_string string) {
    return string ? self->text.items + string : "";
}

static inline arc_dbg_string arc_dbg_type_name(const arc_dbg_snapshot *self, uint32_t object) {
    return self->sites.items[self->objects.items[object].site].type;
}

static inline bool arc_dbg_is_hidden_step(const arc_dbg_snapshot *self, uint32_t step) {
    return strncmp(arc_dbg_string_at(self, self->steps.items[step].field), ARC_DBG_HIDDEN_FIELD,
                   sizeof ARC_DBG_HIDDEN_FIELD - 1) == 0;
}

static inline uint32_t arc_dbg_edges_end(const arc_dbg_snapshot *self, uint32_t object) {
    return object + 1 < self->objects.count ? self->objects.items[object + 1].first_edge
                                            : (uint32_t)self->edges.count;
}

#endif
