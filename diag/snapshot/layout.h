/* What the writer and the reader of a snapshot's bytes share.
 *
 * Rows are written as they lie in memory, so the structs of snapshot.h are stored data. To store
 * more within version 1, add a table or a word of the summary at the end of its list: an older
 * reader skips it, and a newer one finds it empty in an older file. */
#ifndef ARC_DBG_SNAPSHOT_LAYOUT_H
#define ARC_DBG_SNAPSHOT_LAYOUT_H

#include "diag/snapshot/snapshot.h"

/* The first byte is no text, and the last two show a conversion of line ends. */
#define ARC_DBG_MAGIC "\211ARCSNAP\r\n\032\n"

enum {
    ARC_DBG_FILE_VERSION = 1
};

typedef struct arc_dbg_file_header {
    char magic[sizeof ARC_DBG_MAGIC - 1];
    uint32_t version;
    uint32_t tables; /* the summary is the first */
} arc_dbg_file_header;

typedef struct arc_dbg_table_header {
    uint32_t row_size;
    uint32_t rows;
} arc_dbg_table_header;

/* Each table after the summary, and the size of its rows. */
#define ARC_DBG_EACH_TABLE(X)                                                                      \
    X(text, 1)                                                                                     \
    X(objects, 32)                                                                                 \
    X(edges, 8)                                                                                    \
    X(steps, 8)                                                                                    \
    X(sites, 32)                                                                                   \
    X(calls, 8)                                                                                    \
    X(modules, 4168)                                                                               \
    X(extras, 16)                                                                                  \
    X(frames, 32)                                                                                  \
    X(changes, 24)                                                                                 \
    X(unlisted, 24)                                                                                \
    X(holders, 32)                                                                                 \
    X(problems, 4)

/* Each member of the summary, which is stored as one 64-bit word. */
#define ARC_DBG_EACH_WORD(X)                                                                       \
    X(pid)                                                                                         \
    X(release)                                                                                     \
    X(fork_serial)                                                                                 \
    X(unread)                                                                                      \
    X(scanned)                                                                                     \
    X(settled)                                                                                     \
    X(obstacle)                                                                                    \
    X(disturbed)                                                                                   \
    X(subject)                                                                                     \
    X(has_stats)                                                                                   \
    ARC_DBG_TALLY_WORDS(X, tiers[ARC_TIER_HEAP])                                                   \
    ARC_DBG_TALLY_WORDS(X, tiers[ARC_TIER_REUSED])                                                 \
    ARC_DBG_TALLY_WORDS(X, tiers[ARC_TIER_STACK])                                                  \
    ARC_DBG_TALLY_WORDS(X, tiers[ARC_TIER_REGION])                                                 \
    ARC_DBG_TALLY_WORDS(X, total)                                                                  \
    X(stats.events[ARC_EVENT_PRIVATE_COUNT])                                                       \
    X(stats.events[ARC_EVENT_ATOMIC_COUNT])                                                        \
    X(stats.events[ARC_EVENT_PUBLICATION_VISIT])                                                   \
    X(stats.events[ARC_EVENT_WEAK_REGISTRATION])                                                   \
    X(stats.events[ARC_EVENT_WEAK_LOAD])                                                           \
    X(stats.events[ARC_EVENT_WEAK_INVALIDATION])                                                   \
    X(stats.events[ARC_EVENT_DEFERRED])                                                            \
    X(no_lines)                                                                                    \
    X(taken)                                                                                       \
    X(resident)                                                                                    \
    X(no_hooks)                                                                                    \
    X(busy_threads)

#define ARC_DBG_TALLY_WORDS(X, tally) X(stats.tally.objects) X(stats.tally.sites)

#define ARC_DBG_PLUS_ONE(...) +1
enum {
    ARC_DBG_TABLES = ARC_DBG_EACH_TABLE(ARC_DBG_PLUS_ONE),
    ARC_DBG_WORDS = ARC_DBG_EACH_WORD(ARC_DBG_PLUS_ONE)
};

/* Any table, but for the type of its rows. */
typedef ARC_DBG_VECTOR(void) arc_dbg_table;

#define ARC_DBG_CHECK_ROW(name, size)                                                              \
    _Static_assert(sizeof *((arc_dbg_snapshot *)NULL)->name.items == (size),                       \
                   "a row of " #name " is stored data");
ARC_DBG_EACH_TABLE(ARC_DBG_CHECK_ROW)

_Static_assert(offsetof(arc_dbg_snapshot, arena) - offsetof(arc_dbg_snapshot, text) ==
                   ARC_DBG_TABLES * sizeof(arc_dbg_table),
               "each table of a snapshot must be listed here");
_Static_assert(ARC_TIERS == 4 && ARC_EVENTS == 7, "each statistic must be listed here");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is little-endian");

#endif
