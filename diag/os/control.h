/* How the Debug library takes part in the life of its process: start-up, fork, thread
 * cancellation and exit. Release links only the calls for cancellation. */
#ifndef DIAG_OS_CONTROL_H
#define DIAG_OS_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

/* The parts of Debug that are set up on first use. */
typedef enum arc_os_setup {
    ARC_OS_SETUP_TRACKING,
    ARC_OS_SETUP_REPORTING,
    ARC_OS_SETUPS
} arc_os_setup;

/* Runs `set_up` unless the part is set up already. Other callers wait for it, unseen by TSan. */
void arc_os_once(arc_os_setup part, void (*set_up)(void));

/* Registers fork handlers, any of which may be NULL. False for want of memory. */
bool arc_os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* The calling thread cannot be cancelled between these. The second takes the first's result. */
int arc_os_forbid_cancellation(void);
void arc_os_restore_cancellation(int previous);

/* Runs `work` with at least `size` bytes of stack: on the caller's if that has room, and otherwise
 * on a thread that the caller waits for. False if that thread could not be started. */
bool arc_os_run_with_stack(size_t size, void (*work)(void *context), void *context);

/* Has exit call `handler` with its status. Registered from a destructor, the handler runs after
 * every module's destructors. False if it cannot be done. Where the C library allows neither, the
 * handler runs at once and is given 0. */
bool arc_os_at_exit(void (*handler)(int status, void *unused));

/* The last act of such a handler: the process ends with this status, if it would have with 0. */
void arc_os_change_exit_status(int status);

/* LeakSanitizer ends the process before the last exit handlers if it finds a leak. This has it
 * call `handler` first. Without LeakSanitizer it does nothing. */
void arc_os_at_leak_checker_exit(void (*handler)(void));

/* Flushes stdout, unless another thread holds its lock and so might never give it up. */
void arc_os_try_flush_stdout(void);

/* The variable's value; NULL if it is not set, or if the program runs with raised privileges. */
const char *arc_os_trusted_variable(const char *name);

#endif
