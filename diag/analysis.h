/* One analysis of the live set. It runs under Debug's mutex, so no object is born or freed
 * meanwhile, and in bounded stack. All of its memory is in one arena. */
#ifndef DIAG_ANALYSIS_H
#define DIAG_ANALYSIS_H

#include "diag/graph.h"
#include "diag/model.h"

#include <iconv.h>
#include <setjmp.h>

typedef enum diag_occasion {
    DIAG_CHECK,   /* the program runs on: outstanding objects are no leaks */
    DIAG_VERDICT, /* the exit report and the assertions: they are */
    DIAG_WATCH    /* a mutation may be under way: no hook is called and no buffer read */
} diag_occasion;

typedef struct diag_request {
    diag_occasion occasion;
    bool quiescent;
    bool detailed; /* somebody will read the findings */
    uint64_t since;
    const arc_header *subject; /* if set, only what holds it is found; the caller holds it once */
} diag_request;

typedef struct diag_analysis {
    diag_request request;
    diag_report report;
    diag_graph graph;
    diag_arena arena;
    diag_atoms names; /* of edges and of steps */
    diag_atoms problems;
    diag_symbols symbols;
    diag_probe probe;
    iconv_t to_utf8;
    bool others_run;
    jmp_buf no_memory;
} diag_analysis;

/* The finished analysis, or NULL for want of memory. Its report may be read without the mutex. */
diag_analysis *diag_analyze(diag_request request);
void diag_analysis_free(diag_analysis *analysis);

/* The rest is for its stages. These end the analysis if there is no memory. */
void *diag_need(diag_analysis *self, void *memory);
#define DIAG_NEW(self, T, count)                                                                   \
    ((T *)diag_need(self, diag_arena_new(&(self)->arena, count, sizeof(T))))
#define DIAG_PUSH(self, vector)                                                                    \
    ((__typeof__((vector).items))diag_need(self, DIAG_APPEND(&(self)->arena, vector)))

/* A copy without the bytes that are not UTF-8. All text enters the report through this. */
const char *diag_text(diag_analysis *self, const char *bytes);
__attribute__((format(printf, 2, 3))) char *diag_format(diag_analysis *self, const char *format,
                                                        ...);
diag_frames diag_frames_of(diag_analysis *self, uint32_t site);
void diag_clean_frames(diag_analysis *self, diag_frames *frames);

/* The stages, in order. */
void diag_build_graph(diag_analysis *self);
void diag_classify(diag_analysis *self);
void diag_find_components(diag_analysis *self);
void diag_collect_findings(diag_analysis *self);
void diag_explain_holder(diag_analysis *self);

/* For findings: gives one the shortest cycle through a node, with the hints, or the node alone. */
void diag_trace(diag_analysis *self, diag_finding *finding, uint32_t node);

/* "Type.field", from the number that an edge has. */
const char *diag_step_name(diag_analysis *self, uint32_t step);

/* What the node's describe hook says, or NULL if it has none or that is not safe to call. */
const char *diag_label(diag_analysis *self, uint32_t node);

#endif
