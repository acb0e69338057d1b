/* How the Debug library and arc-leaks talk. It is private to the two.
 *
 * arc-leaks names a directory in the environment. Each process that uses arcrt makes a file there,
 * PID-N.state, and adds a line to it at each step: first ARC_DBG_STARTED, and after it has written
 * PID-N.report and .dot, its verdict. So a process that never reported is always noticed. A process
 * that is about to give up its rights opens all three files first. If its state stays empty, it has
 * nothing to report.
 *
 * The Debug library cannot be preloaded into a program of another word size. So arc-leaks names its
 * own size in the environment too, and a Release of another size makes the file PID.foreign.
 * Any other Release that was used makes PID.own. */
#ifndef ARC_DBG_CLI_PROTOCOL_H
#define ARC_DBG_CLI_PROTOCOL_H

#define ARC_DBG_RUN_VARIABLE "ARC_LEAKS_RUN"
#define ARC_DBG_BITS_VARIABLE "ARC_LEAKS_BITS"
#define ARC_DBG_BITS (sizeof(void *) == 8 ? "64" : "32")
#define ARC_DBG_FOREIGN ".foreign"
#define ARC_DBG_OWN_COPY ".own"
#define ARC_DBG_STATE ".state"
#define ARC_DBG_REPORT ".report"
#define ARC_DBG_PICTURE ".dot"

/* The lines of a state. */
#define ARC_DBG_STARTED "started\n"
#define ARC_DBG_CLEAN "clean\n"
#define ARC_DBG_LEAKS "leaks\n"
#define ARC_DBG_UNREAD "unread\n"
#define ARC_DBG_INHERITED "inherited %d\n" /* a daemon has answered for this ancestor */
#define ARC_DBG_STRAY "stray\n" /* from a forked child that could not make files of its own */

/* The name of a mapping that a process has if it or an ancestor has forked, until it calls exec. */
#define ARC_DBG_LINEAGE "arcrt-lineage"

#endif
