/* Merging the JSON reports of many processes into one report, which has each finding once. */
#ifndef ARC_DBG_CLI_MERGE_H
#define ARC_DBG_CLI_MERGE_H

#include "diag/analysis/stages.h"

#include <jansson.h>

/* Adds the reports in a file, after judging each by the request's suppressions and baseline. False,
 * with a message, if the file holds anything else. */
bool merge_file(const char *path, arc_dbg_request request);

/* The merged report. No file may be added afterwards. */
const arc_dbg_report *merged_report(void);

/* Writes a baseline that covers each of the merged processes. False, with a message, on failure. */
bool write_merged_baseline(const char *path);

/* For merge.c: reads one report into `into->report`, whose strings are then copies. Returns what is
 * wrong with it, or NULL. */
const char *read_report(arc_dbg_analysis *into, const json_t *json);

#endif
