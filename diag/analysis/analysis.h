/* One analysis of the live set. It runs under Debug's mutex, so no object is born or freed
 * meanwhile, and in bounded stack. All of its memory is in one arena. */
#ifndef ARC_DBG_ANALYSIS_H
#define ARC_DBG_ANALYSIS_H

#include "diag/analysis/graph.h"
#include "diag/analysis/model.h"

#include <iconv.h>
#include <setjmp.h>

typedef enum arc_dbg_occasion {
    ARC_DBG_CHECK,   /* the program runs on: outstanding objects are no leaks */
    ARC_DBG_VERDICT, /* the exit report and the assertions: they are */
    ARC_DBG_WATCH    /* a mutation may be under way: no hook is called and no buffer read */
} arc_dbg_occasion;

typedef struct arc_dbg_request {
    arc_dbg_occasion occasion;
    bool quiescent;
    bool detailed; /* somebody will read the findings */
    uint64_t since;
    const arc_header *subject; /* if set, only what holds it is found; the caller holds it once */
} arc_dbg_request;

typedef struct arc_dbg_analysis {
    arc_dbg_request request;
    arc_dbg_report report;
    arc_dbg_graph graph;
    arc_dbg_arena arena;
    arc_dbg_atoms names; /* of edges and of steps */
    arc_dbg_atoms problems;
    arc_dbg_symbols symbols;
    arc_dbg_probe probe;
    iconv_t to_utf8;
    bool others_run;
    jmp_buf no_memory;
} arc_dbg_analysis;

/* The finished analysis, or NULL for want of memory. Its report may be read without the mutex. */
arc_dbg_analysis *arc_dbg_analyze(arc_dbg_request request);
void arc_dbg_analysis_free(arc_dbg_analysis *analysis);

/* The rest is for its stages. These end the analysis if there is no memory. */
void arc_dbg_require_memory(arc_dbg_analysis *self, bool enough);
__attribute__((returns_nonnull)) void *arc_dbg_need(arc_dbg_analysis *self, void *memory);
#define ARC_DBG_NEW(self, T, count)                                                                \
    ((T *)arc_dbg_need(self, arc_dbg_arena_new(&(self)->arena, count, sizeof(T))))
#define ARC_DBG_PUSH(self, vector)                                                                 \
    ((__typeof__((vector).items))arc_dbg_need(self, ARC_DBG_APPEND(&(self)->arena, vector)))

/* A copy without the bytes that are not UTF-8. All text enters the report through this. */
const char *arc_dbg_text(arc_dbg_analysis *self, const char *bytes);
__attribute__((format(printf, 2, 3))) char *arc_dbg_format(arc_dbg_analysis *self,
                                                           const char *format, ...);
arc_dbg_frames arc_dbg_frames_of(arc_dbg_analysis *self, uint32_t site);
void arc_dbg_clean_frames(arc_dbg_analysis *self, arc_dbg_frames *frames);

/* The stages, in order. */
void arc_dbg_build_graph(arc_dbg_analysis *self);
void arc_dbg_classify(arc_dbg_analysis *self);
void arc_dbg_confirm(arc_dbg_analysis *self); /* only while other threads run */
void arc_dbg_find_components(arc_dbg_analysis *self);
void arc_dbg_collect_findings(arc_dbg_analysis *self);
void arc_dbg_explain_holder(arc_dbg_analysis *self);

/* For findings: gives one the shortest cycle through a node, with the hints, or the node alone. */
void arc_dbg_trace(arc_dbg_analysis *self, arc_dbg_finding *finding, uint32_t node);

/* "Type.field", from the number that an edge has. */
const char *arc_dbg_step_name(arc_dbg_analysis *self, uint32_t step);

/* What the node's describe hook says, or NULL if it has none or that is not safe to call. */
const char *arc_dbg_label(arc_dbg_analysis *self, uint32_t index);

#endif
