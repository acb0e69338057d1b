/* A process's address space, as /proc shows it. Nothing here uses malloc, stdio or a lock. */
#ifndef DIAG_OS_MAPPINGS_H
#define DIAG_OS_MAPPINGS_H

#include "diag/os/inspect.h"

typedef struct arc_os_mapping {
    uintptr_t start;
    uintptr_t end;
    uint64_t offset; /* in its file */
    bool readable, writable, executable, shared;
    bool missing;     /* the copy lacks some of its contents, which may be more than zeros */
    const char *name; /* a path, a name such as "[stack]", or "" */
    uint64_t inode;   /* of its file, if /proc gave one */
} arc_os_mapping;

typedef struct arc_os_mappings {
    arc_os_mapping *items; /* in order of address */
    size_t count;
    size_t size; /* of the memory that arc_os_read_mappings took for the items and their names */
} arc_os_mappings;

/* Reads a file such as /proc/self/maps. False, with errno set, on failure. A process that has ended
 * has no mappings. */
bool arc_os_read_mappings(const char *path, arc_os_mappings *list);
void arc_os_free_mappings(arc_os_mappings *list);

/* NULL if no mapping has the address. */
const arc_os_mapping *arc_os_mapping_at(const arc_os_mappings *list, uintptr_t address);

/* Whether it is a part of the shared C library. */
bool arc_os_is_libc(const arc_os_mapping *area);

/* Whether the program could have stored a pointer there, as it is taken not to in a device's
 * memory, the kernel's own pages, a file that is only read, or shared memory of over 1 GiB. */
bool arc_os_may_hold_pointers(const arc_os_mapping *area);

/* Calls `action`, in order of address, for the runs of pages within `range` that are in memory or
 * in swap. No other private page has been written. `page_map` is the process's /proc/PID/pagemap;
 * if that cannot be read, all pages count. `copy_on_write` says that another process may share the
 * run. */
typedef void arc_os_range_action(arc_os_bounds used, bool copy_on_write, void *context);
void arc_os_each_used_range(int page_map, arc_os_bounds range, arc_os_range_action *action,
                            void *context);

/* The same, for the parts of a shared mapping where its file has data. Returns the address up to
 * which it could tell. */
uintptr_t arc_os_each_data_range(int file, const arc_os_mapping *area, arc_os_range_action *action,
                                 void *context);

/* Opens the regular file that a process has mapped under `path`, or returns -1. `process` is its
 * directory in /proc. The process may have another root, and its program may have been deleted. */
int arc_os_open_mapped_file(const char *process, const char *path);

/* The same, for the very file of a mapping, which may have no name. */
int arc_os_open_file_of(const char *process, const arc_os_mapping *area);

/* Opens a file for reading, unless it is a device or a pipe. Returns -1 and sets errno if not. */
int arc_os_open_regular(const char *path);

#endif
