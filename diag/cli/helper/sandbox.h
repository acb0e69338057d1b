/* Confining the helper before it runs the target's hooks, which are someone else's code. */
#ifndef ARC_DBG_CLI_HELPER_SANDBOX_H
#define ARC_DBG_CLI_HELPER_SANDBOX_H

#include <stdbool.h>

/* Gives up every privilege and every descriptor but `pipe`, and installs a filter that allows no
 * call on files, the network or other processes. False if any of that failed; the rest is done. */
bool enter_sandbox(int pipe);

#endif
