/* What the stages that measure usage share. usage.h defines their terms. */
#ifndef ARC_DBG_ANALYSIS_GROUPING_H
#define ARC_DBG_ANALYSIS_GROUPING_H

#include "diag/analysis/stages.h"

/* A *seed* is an object that a holder has. Paths start from the holders of the earliest rank that
 * leads to an object, so that a thread's passing use of the object does not change its path. */
typedef enum arc_dbg_seed_rank {
    ARC_DBG_SEED_OF_GLOBAL,
    ARC_DBG_SEED_OF_ROOT,
    ARC_DBG_SEED_OF_THREAD,
    ARC_DBG_SEED_OF_MEMBER, /* a member that no table of fields lists */
    ARC_DBG_SEED_OF_UNKNOWN,

    /* An object of these ranks is a seed only if no other seed leads to it. */
    ARC_DBG_SEED_OF_CYCLE,
    ARC_DBG_SEED_OF_NOTHING,
    ARC_DBG_SEED_RANKS
} arc_dbg_seed_rank;

#define ARC_DBG_CYCLE_HOLDER "(leaked cycle)"
#define ARC_DBG_GARBAGE_HOLDER "(awaiting collection)"

/* One snapshot's part in a measurement. Once it is grouped, each node's mark is the number of its
 * group, and the graph's queue has each object after all those that dominate it. */
typedef struct arc_dbg_side {
    arc_dbg_graph graph;
    arc_dbg_time time;
    arc_dbg_source *source; /* or NULL */
    uint32_t *dominators;   /* of each object, the nearest; or ARC_DBG_NONE */
    arc_dbg_map names;      /* by the offset of a string: its atom */
    arc_dbg_map holders;    /* by what a holder's row says: the atom of its name */
    arc_dbg_map symbols;    /* by the address of a global: the atom of its name */
} arc_dbg_side;

/* Both snapshots of a comparison share it, so that equal paths are one group. */
typedef struct arc_dbg_grouping {
    arc_dbg_analysis *analysis;
    arc_dbg_atoms names;
    arc_dbg_atoms by_path; /* the groups, by their parent, step and type */
    arc_dbg_groups groups; /* each after its parent */
    arc_dbg_map arrays;    /* the globals with no symbol, by their module and what they hold */
    size_t unnamed_globals;
} arc_dbg_grouping;

/* Equal names are one atom, whichever snapshot they come from. */
const arc_dbg_atom *arc_dbg_name(arc_dbg_grouping *self, const char *bytes);
const arc_dbg_atom *arc_dbg_name_of(arc_dbg_grouping *self, arc_dbg_side *side,
                                    arc_dbg_string string);

/* Calls `take` for each seed, rank by rank, and `end_rank` after each rank. A node whose mark is
 * not ARC_DBG_NONE counts as reached; `take` must mark all that a seed leads to, or leave that to
 * `end_rank`, which is then called after each seed of the last two ranks. */
typedef struct arc_dbg_seeder {
    void (*take)(struct arc_dbg_seeder *self, uint32_t seed);
    void (*end_rank)(struct arc_dbg_seeder *self);
} arc_dbg_seeder;

/* Without symbols, each element of a global array looks like a global of its own. Many such globals
 * of one module that hold one type therefore become one holder. Call this for each snapshot before
 * any holder is named, and only if the snapshot has all of its symbols. */
void arc_dbg_find_arrays(arc_dbg_grouping *self, const arc_dbg_snapshot *snapshot);

void arc_dbg_each_seed(const arc_dbg_graph *graph, arc_dbg_seeder *seeder);
const arc_dbg_atom *arc_dbg_holder_name(arc_dbg_grouping *self, arc_dbg_side *side, uint32_t seed);

/* Each object's nearest dominator, or ARC_DBG_NONE. */
uint32_t *arc_dbg_find_dominators(arc_dbg_analysis *self, arc_dbg_graph *graph);

/* Puts each object in its group, and counts it there. */
void arc_dbg_group_objects(arc_dbg_grouping *self, arc_dbg_side *side);

#endif
