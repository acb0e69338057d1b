/* A report, as every format sees it. All of its text is UTF-8, and it points to no object. */
#ifndef ARC_DBG_MODEL_H
#define ARC_DBG_MODEL_H

#include "diag/analysis/usage.h"

/* The limits that keep a finding small, however many objects it has. */
enum {
    ARC_DBG_MAX_STEPS = 32,
    ARC_DBG_MAX_EXAMPLES = 32,
    ARC_DBG_MAX_MEMBERS = 64,
    ARC_DBG_MAX_HELD = 8,
    ARC_DBG_MAX_COMMANDS = 8
};

/* An object on a path, and the field by which the path leaves it. */
typedef struct arc_dbg_step {
    const char *type;
    const char *field; /* NULL at the end of a path that is no cycle */
    const char *label; /* or NULL */
    arc_dbg_frames made_at;
    size_t repeat; /* this step and the `span` - 1 after it come this many times in a row */
    size_t span;
    bool weaken;
} arc_dbg_step;

typedef struct arc_dbg_held {
    const char *type;
    size_t objects;
} arc_dbg_held;

typedef ARC_DBG_VECTOR(const char *) arc_dbg_texts;

/* One line of a history, and how much of it is left once retains and releases are paired. */
typedef struct arc_dbg_balance {
    const char *what;  /* "made", "retained", "stored", "released" or "released by a field" */
    int64_t times;     /* negative for releases */
    int64_t left;      /* how many of those found no partner, with the same sign */
    arc_dbg_frames at; /* empty for the sites that did not fit */
    bool guessed;      /* what is left might belong to a candidate instead */
    bool candidate;    /* it was paired by a guess */
} arc_dbg_balance;

typedef ARC_DBG_VECTOR(arc_dbg_balance) arc_dbg_ledger;

/* A member that holds a leaked object, and is missing from its type's table of fields. */
typedef struct arc_dbg_unlisted {
    const char *type; /* NULL if no such member is known */
    uint64_t offset;
    bool stored; /* by arc_store; a member that was assigned may be a borrowed pointer */
} arc_dbg_unlisted;

/* What the scan for pointers says of a finding's instances that are held from outside. With no
 * scan, they are neither lost nor reachable. */
typedef struct arc_dbg_reach {
    size_t lost;
    size_t reachable;
    size_t over_retained; /* reachable, with more references than there are pointers to them */
    size_t failing;       /* instances that fail the run, cycles included */

    /* Of one reachable instance, an over-retained one if there is any. */
    const char *place;  /* "global", "stack", "malloc" and so on; NULL if none is reachable */
    const char *symbol; /* the global at which the chain of pointers starts, or NULL */
    const char *holder; /* all of that as a phrase */
    size_t references;
    size_t pointers;
} arc_dbg_reach;

/* Text shows cycles and lost objects first, then over-retained ones, then other reachable ones. */
#define ARC_DBG_REACH_RANKS 3
static inline int arc_dbg_reach_rank(const arc_dbg_reach *reach) {
    return reach->lost || !reach->reachable ? 0 : reach->over_retained ? 1 : 2;
}

/* Some of a stack's instances. */
typedef struct arc_dbg_share {
    size_t instances;
    size_t objects;
    uint64_t kept;
} arc_dbg_share;

static inline void arc_dbg_add_share(arc_dbg_share *sum, arc_dbg_share more) {
    sum->instances += more.instances;
    sum->objects += more.objects;
    sum->kept += more.kept;
}

/* The instances of a finding that one call stack made. A cycle is made where its oldest object is.
 * A stack is *excused* if a suppression or the baseline covers it. */
typedef struct arc_dbg_stack {
    arc_dbg_frames frames;
    const char *signature;
    const char *former; /* or NULL: what a cycle would be called as a lost object, see findings.c */
    size_t instances;
    size_t objects;
    uint64_t bytes;
    uint64_t kept; /* those bytes, and the other memory that the objects own */
    arc_dbg_reach reach;
    size_t failing_objects; /* in the instances that fail the run */
    uint64_t failing_kept;
    arc_dbg_share in_use;   /* reachable instances that neither fail nor look over-retained */
    arc_dbg_ledger history; /* of the oldest instance */

    bool suppressed;
    bool baselined;
    const char *excess; /* or NULL: why a greatest count or the baseline does not excuse it */

    const char *suppression; /* or NULL: a line that leaves out others of the finding's stacks */
    size_t telling;          /* the first frame that this line names */
    size_t number;           /* its place in the order of discovery */
    uint32_t oldest;         /* the index of its oldest object in the snapshot */
} arc_dbg_stack;

typedef ARC_DBG_VECTOR(arc_dbg_stack *) arc_dbg_stacks;

static inline bool arc_dbg_is_excused(const arc_dbg_stack *stack) {
    return stack->suppressed || stack->baselined;
}

static inline bool arc_dbg_is_all_in_use(const arc_dbg_stack *stack) {
    return stack->in_use.instances == stack->instances;
}

typedef struct arc_dbg_finding {
    const char *kind; /* "cycle" or "outstanding" */
    const char *signature;
    const char *suppression; /* the line that would suppress it */
    bool suppressed;         /* every stack is */
    bool baselined;          /* every stack is excused, and some by the baseline */
    bool is_leak;
    size_t instances;
    size_t objects;
    uint64_t bytes;
    uint64_t kept;
    arc_dbg_stacks stacks;              /* the most urgent first */
    size_t excused;                     /* in a report's `shown`: the instances that are left out */
    ARC_DBG_VECTOR(arc_dbg_held) holds; /* what the instances keep alive, by type, most first */
    ARC_DBG_VECTOR(arc_dbg_texts)
    examples; /* the labels in each of a few instances, the oldest first */

    arc_dbg_unlisted unlisted;
    arc_dbg_reach reach;

    /* In a merged report: the first distinct commands in which it is a leak. */
    arc_dbg_texts commands;
    size_t more_commands; /* how many further processes it is a leak in */

    /* The rest describes the oldest instance that is not excused, or else the oldest. */
    ARC_DBG_VECTOR(arc_dbg_step) path;
    size_t path_length;        /* before repeats were collapsed and the end was cut */
    bool path_cut;             /* steps are left out before the last one */
    bool on_cycle;             /* the path ends where it starts */
    bool shared_candidate;     /* the cycle has one, which a collector may have had to leave */
    arc_dbg_texts also_weaken; /* steps that close other cycles among the same objects */
    size_t outside;            /* references from outside any object */
    arc_dbg_ledger history;
} arc_dbg_finding;

typedef struct arc_dbg_suppression_use {
    const char *entry;
    size_t line;
    size_t findings;
} arc_dbg_suppression_use;

/* What a report has besides its findings. */
typedef enum arc_dbg_view {
    ARC_DBG_VIEW_NONE,
    ARC_DBG_VIEW_USAGE,   /* the groups that retain the most */
    ARC_DBG_VIEW_PROFILE, /* every group */
    ARC_DBG_VIEW_DEVTOOLS
} arc_dbg_view;

typedef struct arc_dbg_report {
    int pid;
    size_t processes; /* how many reports were merged into this one, or 0 */
    arc_diag_counts counts;
    ARC_DBG_VECTOR(arc_dbg_finding *) findings; /* most bytes first */
    /* The same less what is excused or in use, most urgent first. */
    ARC_DBG_VECTOR(arc_dbg_finding *) shown;
    arc_dbg_share in_use;
    const char *command;    /* or NULL: the process's command line, quoted for a shell */
    bool skipped_scopes;    /* exit was called before main returned */
    arc_dbg_texts problems; /* misuse that the analysis came across */
    ARC_DBG_VECTOR(arc_dbg_suppression_use) suppressions;
    bool has_leaks;
    size_t unread;          /* objects that could be leaked, but could not be judged */
    const char *why_unread; /* if there are any */
    bool no_lines;          /* as in arc_dbg_summary */
    bool no_hooks;          /* likewise */
    bool has_stats;
    arc_dbg_stats stats;

    /* Each is NULL unless it is the request's view. */
    const arc_dbg_usage *usage;
    const arc_dbg_usage *profile;
    const arc_dbg_devtools_graph *devtools;

    /* Instead of all that, for a request to explain an object: the path to it, and what holds the
     * first object of that path. */
    arc_dbg_finding holder;
    const char *held_by;
} arc_dbg_report;

#endif
