/* What lets a report arrive however a server lives and ends. For this Debug stands in front of the
 * C library's sigaction, signal, kill, chroot and setuid families. Release does not link this. */
#ifndef DIAG_OS_SERVER_H
#define DIAG_OS_SERVER_H

#include "diag/os/freeze.h"

/* Has a SIGTERM or SIGINT that would end the process call `report` first, if `has_report` says so.
 * The program still sees the default disposition. The signal is put off for a moment while the
 * thread is at work in the C library, or `is_busy` says so. `at_work` says that the thread was not
 * waiting in a system call. */
void arc_os_catch_termination(bool (*has_report)(void), bool (*is_busy)(void),
                              void (*report)(const arc_os_thread *caller, bool at_work));

/* If such a signal has arrived, ends the process by it once its report is done. */
void arc_os_finish_termination(void);

/* A signal that arrives between these ends the process at the second. The first never returns if a
 * signal's report is under way. */
void arc_os_begin_exit_report(void);
void arc_os_end_exit_report(void);

/* Has `prepare` called just before each change of the effective user or of the root directory. */
void arc_os_before_losing_rights(void (*prepare)(void));

/* Zeroed memory that forked children share, or NULL. /proc shows the name for it. */
void *arc_os_share(const char *name, size_t size);

/* Whether the caller's parent, or an earlier ancestor, has ended. */
bool arc_os_ancestor_has_ended(int process, bool is_parent);

#endif
