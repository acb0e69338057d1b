/* Leak reports and assertions. They work in the Debug library. In Release every call but
 * arc_diag_snapshot does nothing, and says so: it never answers "clean". Any thread may call them,
 * but no hook. */
#ifndef ARCRT_DIAG_H
#define ARCRT_DIAG_H

#include <arcrt/type.h>

#include <stdlib.h>

/* Whether the Debug library is the one running. */
ARC_API bool arc_diag_enabled(void);

/* Says that what the strong slot at this address holds, now or later, is no leak. The slot may be
 * a pointer variable, an arc_atomic or a NaN-boxed word. Unroot it before it goes away. Rooting
 * twice is as once. */
ARC_API void arc_diag_root(const void *slot);
ARC_API void arc_diag_unroot(const void *slot);

/* A point in time, for `since`: it separates the objects made so far from later ones. */
ARC_API uint64_t arc_diag_checkpoint(void);

typedef enum arc_diag_result {
    ARC_DIAG_CLEAN = 0,
    ARC_DIAG_LEAKS = 1,      /* there is a cycle that no suppression matches */
    ARC_DIAG_UNAVAILABLE = 2 /* Release, or no memory for the analysis */
} arc_diag_result;

typedef enum arc_diag_format {
    ARC_FORMAT_TEXT = 0,
    ARC_FORMAT_JSON = 1,
    ARC_FORMAT_DOT = 2,
    ARC_FORMAT_GITHUB = 3,       /* annotations for a pull request */
    ARC_FORMAT_HEAPSNAPSHOT = 4, /* every object, for Chrome's DevTools */
    ARC_FORMAT_PPROF = 5         /* memory by path of fields, for pprof; binary */
} arc_diag_format;

/* All zero is the default. */
typedef struct arc_diag_options {
    FILE *out ARC_IMPL_ZERO; /* where the report goes, or NULL for none */
    arc_diag_format format ARC_IMPL_ZERO;
    bool quiescent ARC_IMPL_ZERO; /* the caller's word that all other threads are idle */
    uint64_t since ARC_IMPL_ZERO; /* count only younger objects, and findings that hold one */
    uintptr_t reserved[4] ARC_IMPL_ZERO;
} arc_diag_options;

/* Each live object is in one class. */
typedef struct arc_diag_counts {
    size_t live;
    size_t rooted;        /* immortal, on the stack, in a region, or reachable from a root */
    size_t unexamined;    /* dying, changing or unread, or perhaps held by such */
    size_t outstanding;   /* held from outside any object, or reachable from one that is */
    size_t cycle;         /* unreachable, and on an all-strong cycle */
    size_t held_by_cycle; /* unreachable, and kept alive only by a cycle */
    size_t collectable ARC_IMPL_ZERO; /* unreachable, but a live collector will free it */
    size_t reserved[3] ARC_IMPL_ZERO;
} arc_diag_counts;

/* Makes the exit report's analysis now, and changes nothing. Either argument may be NULL. While
 * the program runs, outstanding objects are normal: they are reported, but are not LEAKS. */
ARC_API arc_diag_result arc_diag_check(const arc_diag_options *options, arc_diag_counts *counts);

typedef struct arc_diag_usage {
    const char *type; /* the name; valid for the life of the process */
    size_t objects;
    size_t bytes;
} arc_diag_usage;

/* The live objects made since a checkpoint, by type name, rooted ones included, most bytes first.
 * Fills at most `capacity` rows and returns how many types there are, or -1 if unavailable. */
ARC_API ptrdiff_t arc_diag_census(uint64_t since, arc_diag_usage *rows, size_t capacity);

/* In both profiles: saves the live objects and what holds them, for `arc-leaks --read`. The other
 * threads pause only while the process is copied, and its memory hardly grows. The file has mode
 * 0600, and replaces `path` only once it is whole. On failure this explains on stderr, sets errno
 * and returns false. */
ARC_API bool arc_diag_snapshot(const char *path);

/* For tests, inside any framework's assertion: ck_assert(arc_diag_expect_no_leaks(start)). Each
 * returns true, or explains on stderr and returns false, as it always does in Release.
 *
 * No leaks: nothing made since the checkpoint is leaked, outstanding or unexamined, suppressed
 * findings apart. Dead: the observer's target has died; if not, the path that holds it is shown. */
ARC_API bool arc_diag_expect_no_leaks(uint64_t since);
ARC_API bool arc_diag_expect_dead(arc_weak observer);

/* The same with no framework: a failure names its line and aborts. NDEBUG has no effect. */
#define ARC_ASSERT_NO_LEAKS(since) ARC_IMPL_REQUIRE(arc_diag_expect_no_leaks(since), "NO_LEAKS")
#define ARC_ASSERT_DEAD(observer) ARC_IMPL_REQUIRE(arc_diag_expect_dead(observer), "DEAD")

/* Not API. For arcrt-clang: a number for the caller's stack (0 in Release), and a warning on stderr
 * that shows such a stack after `verb`. */
ARC_API uint32_t arc_impl_diag_site(void);
ARC_API void arc_impl_diag_warn(const char *message, const char *verb, uint32_t site);

#define ARC_IMPL_REQUIRE(holds, name)                                                              \
    ((holds) ? (void)0                                                                             \
             : ((void)fprintf(stderr, "%s:%d: ARC_ASSERT_" name " failed\n", __FILE__, __LINE__),  \
                abort()))

#endif
