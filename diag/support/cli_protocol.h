/* How the Debug library and arc-leaks talk. It is private to the two.
 *
 * arc-leaks names a directory in the environment. Each process that uses arcrt makes a file there,
 * PID-N.started. At its end it writes PID-N.report and .dot, and then an empty file that ends in
 * .clean, .leaks or .unread. So a process that never reported is always noticed. A daemon that has
 * answered for an ancestor also makes PID.inherited, with the ancestor's id.
 *
 * The Debug library cannot be preloaded into a program of another word size. So arc-leaks names its
 * own size in the environment too, and a Release of another size makes the file PID.foreign. */
#ifndef ARC_DBG_CLI_PROTOCOL_H
#define ARC_DBG_CLI_PROTOCOL_H

#define ARC_DBG_RUN_VARIABLE "ARC_LEAKS_RUN"
#define ARC_DBG_BITS_VARIABLE "ARC_LEAKS_BITS"
#define ARC_DBG_BITS (sizeof(void *) == 8 ? "64" : "32")
#define ARC_DBG_FOREIGN ".foreign"
#define ARC_DBG_STARTED ".started"
#define ARC_DBG_CLEAN ".clean"
#define ARC_DBG_LEAKS ".leaks"
#define ARC_DBG_UNREAD ".unread"
#define ARC_DBG_INHERITED ".inherited"
#define ARC_DBG_REPORT ".report"
#define ARC_DBG_PICTURE ".dot"

/* The name of a mapping that a process has if it or an ancestor has forked, until it calls exec. */
#define ARC_DBG_LINEAGE "arcrt-lineage"

#endif
