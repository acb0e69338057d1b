/* How the Debug library looks at its own process: at memory that may be unmapped, at the threads,
 * and at the loaded modules. Release links the calls for memory and threads. */
#ifndef DIAG_OS_INSPECT_H
#define DIAG_OS_INSPECT_H

#include "arc/base/core.h"

/* A probe reads memory without the risk of a crash. All zero is ready for use. */
typedef struct arc_os_probe {
    bool refused; /* the kernel will not copy, as under a filter, or the memory is frozen */
} arc_os_probe;

/* No page is smaller. */
#define ARC_OS_LEAST_PAGE ((size_t)4096)

/* Copies at most ARC_OS_LEAST_PAGE bytes. False if they are unmapped, or poisoned by ASan. */
bool arc_os_probe_read(arc_os_probe *probe, void *to, const void *from, size_t size);

/* Has AddressSanitizer, if it is present, report any use of these bytes until they are freed. */
void arc_os_poison(const void *start, size_t size);

/* For a reader of the process's memory: if a sanitizer has replaced malloc, one of these is not
 * NULL. */
typedef struct arc_os_sanitizer_marks {
    void (*with_allocator)(void);
    void (*with_leak_checker)(const void *block);
} arc_os_sanitizer_marks;

ARC_HIDDEN const arc_os_sanitizer_marks arc_os_sanitizers;

/* The ids by which the system and its debuggers know the caller. */
int arc_os_process_id(void);
int arc_os_thread_id(void);

/* The start of the command line, quoted for a shell, in memory from malloc; or NULL. */
char *arc_os_command_line(void);

/* Whether the process has a thread besides the caller and a sanitizer's own; true if that cannot be
 * found out. `forked` says that the process is a forked child. */
bool arc_os_other_threads_exist(bool forked);

/* Waits, for a bounded time, until each other thread that wants a processor has had one. Returns
 * whether any wanted one. */
bool arc_os_let_others_run(void);

typedef struct arc_os_bounds {
    uintptr_t low;
    uintptr_t high;
} arc_os_bounds;

/* Whether the environment has the loader preload a library whose name contains `name`. */
bool arc_os_is_preloaded(const char *name);

/* Whether some loaded module is linked to a library whose name contains `name`. */
bool arc_os_is_needed(const char *name);

#endif
