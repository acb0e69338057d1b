/* What the stages of one analysis share. */
#ifndef ARC_DBG_ANALYSIS_STAGES_H
#define ARC_DBG_ANALYSIS_STAGES_H

#include "diag/analysis/analysis.h"
#include "diag/analysis/graph.h"

#ifndef __wasm__
#include <setjmp.h>
#endif
#include <stdlib.h>
#include <string.h>

typedef struct arc_dbg_analysis {
    arc_dbg_report report; /* first, so that freeing the report frees the analysis */
    arc_dbg_request request;
    arc_dbg_snapshot *snapshot;
    arc_dbg_graph graph;
    arc_dbg_arena arena;     /* all of the memory of the analysis and its report */
    const char **step_names; /* for each step, its name once that has been asked for */
    arc_dbg_map texts;       /* the report's copy of each of the snapshot's strings */
    arc_dbg_atoms stacks;    /* by their finding and frames */
    arc_dbg_atoms names;     /* of those frames */
    arc_dbg_baseline tally;  /* the report's own leaks, to compare with the baseline */
    arc_dbg_map histories;   /* by object: the index of its first change, plus 1 */
    size_t changes_indexed;
#ifndef __wasm__
    jmp_buf no_memory;
#endif
} arc_dbg_analysis;

/* If there is no memory, these end the analysis with a jump to `no_memory`. */
void arc_dbg_require_memory(arc_dbg_analysis *self, bool enough);
__attribute__((returns_nonnull)) void *arc_dbg_need(arc_dbg_analysis *self, void *memory);
#define ARC_DBG_NEW(self, T, count)                                                                \
    ((T *)arc_dbg_need(self, arc_dbg_arena_new(&(self)->arena, count, sizeof(T))))
#define ARC_DBG_PUSH(self, vector)                                                                 \
    ((__typeof__((vector).items))arc_dbg_need(self, ARC_DBG_APPEND(&(self)->arena, vector)))

/* A copy without the bytes that are not UTF-8. All text enters the report through these two. */
const char *arc_dbg_text(arc_dbg_analysis *self, const char *bytes);
const char *arc_dbg_text_of(arc_dbg_analysis *self, arc_dbg_string string);
__attribute__((format(printf, 2, 3))) char *arc_dbg_format(arc_dbg_analysis *self,
                                                           const char *format, ...);

/* "Type.field". */
const char *arc_dbg_step_name(arc_dbg_analysis *self, uint32_t step);

/* Frames come from the source if need be. The label is NULL if the object has none. */
const char *arc_dbg_label(arc_dbg_analysis *self, uint32_t node);
arc_dbg_frames arc_dbg_frames_of(arc_dbg_analysis *self, uint32_t site);

/* The stages, in order. The last two are alternatives. */
void arc_dbg_classify(arc_dbg_analysis *self);
void arc_dbg_find_components(arc_dbg_analysis *self);
void arc_dbg_collect_findings(arc_dbg_analysis *self);
void arc_dbg_explain_holder(arc_dbg_analysis *self);

/* The stages that follow the findings, for a request that has a view. */
void arc_dbg_measure_usage(arc_dbg_analysis *self);
void arc_dbg_make_devtools_graph(arc_dbg_analysis *self);

/* Whether an object that is held from outside is ordinary live data, and so no concern of a reader.
 */
bool arc_dbg_is_in_use(const arc_dbg_analysis *self, uint32_t node);

/* Counts the instance that starts at `node` in a stack's `reach`. */
void arc_dbg_note_reach(arc_dbg_analysis *self, arc_dbg_reach *reach, uint32_t node);
void arc_dbg_add_reach(arc_dbg_reach *sum, const arc_dbg_reach *more);

arc_dbg_atom *arc_dbg_atom_for(arc_dbg_analysis *self, arc_dbg_atoms *atoms, const char *text);

/* The finding's stack with the model's frames, signatures and excuses. A new one has no instances.
 */
arc_dbg_stack *arc_dbg_stack_like(arc_dbg_analysis *self, arc_dbg_finding *finding,
                                  const arc_dbg_stack *model);

/* Gives each of the finding's stacks its `suppression` and `telling`. */
void arc_dbg_tell_stacks_apart(arc_dbg_analysis *self, arc_dbg_finding *finding);

/* These two need only the report's findings with their stacks, and no snapshot. The first applies
 * the request's suppressions and baseline. The second sums up each finding, sorts them, and sets
 * `shown` and `has_leaks`. */
void arc_dbg_excuse(arc_dbg_analysis *self);
void arc_dbg_rank(arc_dbg_analysis *self);

/* Sets the report's `unread` and `why_unread`. */
void arc_dbg_count_unread(arc_dbg_analysis *self);

/* Gives a finding its path: the shortest cycle through a node, with hints, or the node alone. */
void arc_dbg_trace(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node);

/* Pairs off the retains and releases in a node's history. Empty if the node has no history. */
arc_dbg_ledger arc_dbg_balance_history(arc_dbg_analysis *self, uint32_t node);

#endif
