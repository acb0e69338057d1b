/* This process's file for log_path. */
#ifndef ARC_DBG_RUN_LOG_H
#define ARC_DBG_RUN_LOG_H

#include <limits.h>

/* Opens the file now, if there is to be one, and holds it for the report. */
void arc_dbg_hold_log(void);

/* A descriptor for the report, or -1 and errno. The file's name goes to `path`. */
int arc_dbg_open_log(char path[PATH_MAX + 16]);

#endif
