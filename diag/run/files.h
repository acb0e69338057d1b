/* The files that a report needs. After the program has dropped root or changed its root directory,
 * the keeper (diag/os/server.h) opens them. Each function gives a descriptor, or -1 and errno. */
#ifndef ARC_DBG_RUN_FILES_H
#define ARC_DBG_RUN_FILES_H

#include "diag/snapshot/module.h"

#include <limits.h>

/* At start-up. Returns the directory of the arc-leaks that runs this process, or "". */
const char *arc_dbg_find_run_directory(void);

/* Once the process is known to use arcrt. */
void arc_dbg_keep_files(void);

/* This process's file for log_path, whose name goes to `path`. */
int arc_dbg_open_log(char path[PATH_MAX + 16]);

/* A new file in the directory of arc-leaks. */
int arc_dbg_create_run_file(const char *stem, const char *suffix);

/* For the symbolizer, which opens the file itself if this fails. */
int arc_dbg_open_module(const arc_dbg_module *module, void *unused);

#endif
