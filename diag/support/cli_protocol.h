/* How the Debug library and arc-leaks talk. It is private to the two.
 *
 * arc-leaks names a directory in the environment. Each process that uses arcrt makes a file there,
 * PID-XXXXXX.started. At exit it writes PID-XXXXXX.report and .dot, and then renames the first file
 * to end in .clean or .leaks. So a process that never reported is always noticed. */
#ifndef ARC_DBG_CLI_PROTOCOL_H
#define ARC_DBG_CLI_PROTOCOL_H

#define ARC_DBG_RUN_VARIABLE "ARC_LEAKS_RUN"
#define ARC_DBG_STARTED ".started"
#define ARC_DBG_CLEAN ".clean"
#define ARC_DBG_LEAKS ".leaks"
#define ARC_DBG_UNREAD ".unread"
#define ARC_DBG_REPORT ".report"
#define ARC_DBG_PICTURE ".dot"

#endif
