/* How the Debug library and arc-leaks talk. It is private to the two.
 *
 * arc-leaks names a directory in the environment. Each process that uses arcrt makes a file there,
 * PID-XXXXXX.started. At exit it writes PID-XXXXXX.report and .dot, and then renames the first file
 * to end in .clean or .leaks. So a process that never reported is always noticed. */
#ifndef DIAG_CLI_PROTOCOL_H
#define DIAG_CLI_PROTOCOL_H

#define DIAG_RUN_VARIABLE "ARC_LEAKS_RUN"
#define DIAG_STARTED ".started"
#define DIAG_CLEAN ".clean"
#define DIAG_LEAKS ".leaks"
#define DIAG_REPORT ".report"
#define DIAG_PICTURE ".dot"

#endif
