/* The parts of a report that say where the memory is. All of their text is UTF-8.
 *
 * A *holder* is something outside the objects that keeps some alive, such as a global. Each object
 * has a shortest path of fields from a holder, and a *group* is the objects of one type whose paths
 * read the same once repeats are collapsed. One object *dominates* another if every path to the
 * other passes through it, and it *retains* all that it dominates. */
#ifndef ARC_DBG_ANALYSIS_USAGE_H
#define ARC_DBG_ANALYSIS_USAGE_H

#include "diag/snapshot/terms.h"

#include <stdint.h>

enum {
    ARC_DBG_MAX_LINKS = 4,
    ARC_DBG_MAX_DEPTH = 32
};

/* A snapshot, and the earlier one that it is compared with. */
typedef enum arc_dbg_time {
    ARC_DBG_NOW,
    ARC_DBG_BEFORE,
    ARC_DBG_TIMES
} arc_dbg_time;

/* Bytes include buffers and extra_size. */
typedef struct arc_dbg_bulk {
    int64_t objects;
    int64_t bytes;
} arc_dbg_bulk;

typedef struct arc_dbg_type_usage {
    const char *type;
    arc_dbg_bulk own[ARC_DBG_TIMES];
} arc_dbg_type_usage;

/* The members of a group that one call stack made. */
typedef struct arc_dbg_maker {
    arc_dbg_frames frames;
    arc_dbg_bulk own;
} arc_dbg_maker;

typedef struct arc_dbg_group {
    const struct arc_dbg_group *parent; /* NULL if the holder has the members itself */
    const char *holder;
    const char *step; /* "Type.field", from the parent to the members; NULL with no parent */
    const char *type;
    uint32_t number; /* from 0, in order of discovery */
    uint32_t depth;  /* how many ancestors it has */
    bool cut;        /* steps are left out between the parent and `step` */

    /* The steps that lead back into the group, from itself or from groups below, as in a list. */
    const char *links[ARC_DBG_MAX_LINKS];
    size_t link_count;

    arc_dbg_bulk own[ARC_DBG_TIMES]; /* the members */
    int64_t shared;                  /* members that some other path holds too */
    const char *shared_by;           /* the last step of one such path, or NULL */

    /* The rest is set only in a group that the report lists. */
    arc_dbg_bulk retained[ARC_DBG_TIMES]; /* less what other listed groups retain within that */
    arc_dbg_bulk moved;                   /* the part of that growth that other groups have lost */
    ARC_DBG_VECTOR(arc_dbg_type_usage) parts; /* what is retained besides members, most first */
    ARC_DBG_VECTOR(arc_dbg_maker) makers;     /* most first; in a comparison, of new members */
} arc_dbg_group;

typedef ARC_DBG_VECTOR(arc_dbg_group *) arc_dbg_groups;

/* In a comparison the lists have only what grew, and go by growth less what only moved. */
typedef struct arc_dbg_usage {
    arc_dbg_bulk total[ARC_DBG_TIMES];
    arc_dbg_groups listed;                    /* most bytes first */
    ARC_DBG_VECTOR(arc_dbg_type_usage) types; /* likewise */
    const char *type;                         /* the one that was asked about, or NULL */
    arc_dbg_bulk of_type[ARC_DBG_TIMES];
    int64_t resident[ARC_DBG_TIMES]; /* the process's bytes, or 0 if unknown */
    bool compared;
    bool from_release; /* so there are no allocation stacks */
} arc_dbg_usage;

/* With nothing to compare with, the growth is the whole. */
static inline arc_dbg_bulk arc_dbg_growth(const arc_dbg_bulk bulk[ARC_DBG_TIMES]) {
    return (arc_dbg_bulk){bulk[ARC_DBG_NOW].objects - bulk[ARC_DBG_BEFORE].objects,
                          bulk[ARC_DBG_NOW].bytes - bulk[ARC_DBG_BEFORE].bytes};
}

/* The graph for DevTools has every object and edge, for a viewer that makes its own analysis. Its
 * rows refer to names by their index in `names`, where 0 is the empty name. */
typedef struct arc_dbg_devtools_node {
    uint64_t size;
    uint64_t extra; /* buffers and extra_size */
    uint32_t id;    /* odd and unique; the same in each snapshot of one process, as a rule */
    uint32_t name;  /* the type's, or the holder's */
    uint32_t label; /* these two are the index of a note, plus 1; or 0 */
    uint32_t made_at;
    uint32_t first_edge;
    uint32_t edges;
} arc_dbg_devtools_node;

typedef struct arc_dbg_devtools_edge {
    uint32_t target;
    uint32_t field; /* 0 in an edge from a holder */
} arc_dbg_devtools_edge;

typedef struct arc_dbg_devtools_graph {
    ARC_DBG_VECTOR(const char *) names;
    ARC_DBG_VECTOR(arc_dbg_devtools_node) nodes; /* the objects, and then the holders */
    ARC_DBG_VECTOR(arc_dbg_devtools_edge) edges;
    ARC_DBG_VECTOR(uint32_t) notes; /* the names that are labels or allocation sites */
    size_t objects;
    uint32_t first_free_id; /* it is odd, and no node has it or a greater one */
} arc_dbg_devtools_graph;

#endif
