/* Where in a frozen process the program may keep pointers. A *root* always counts: a module's
 * variables, the live part of a stack, registers, thread-local storage. A *block* counts only if
 * something that counts points into it: a block that malloc has given out, or a stretch of other
 * mapped memory as a whole. Nothing here uses malloc, stdio or a lock. */
#ifndef DIAG_OS_ROOTS_H
#define DIAG_OS_ROOTS_H

#include "diag/os/freeze.h"
#include "diag/os/mappings.h"
#include "diag/os/search.h"

typedef enum arc_os_use {
    ARC_OS_GLOBALS,
    ARC_OS_LIBC_GLOBALS, /* they point to malloc's headers, which overlap the blocks before them */
    ARC_OS_STACK,
    ARC_OS_REGISTERS,
    ARC_OS_THREAD_LOCALS,
    ARC_OS_EPOLL,
    ARC_OS_MALLOC,
    ARC_OS_MAPPING,
    ARC_OS_UNKNOWN, /* an allocator's memory, of which the freed part cannot be told from the rest
                     */
    ARC_OS_FREED    /* a block in one of malloc's caches */
} arc_os_use;

typedef struct arc_os_extent {
    uintptr_t start;
    uintptr_t end;
    int owner; /* the id of its thread, or the number of the object that it is */
    uint8_t use;
    bool marked; /* a block that is scanned already: as a root, or by the scan */
} arc_os_extent;

typedef struct arc_os_extents {
    arc_os_extent *items;
    size_t count;
    size_t capacity;
} arc_os_extents;

/* A program or a shared library. */
typedef struct arc_os_found_module {
    struct arc_os_found_module *next;
    uintptr_t bias; /* an address in the process, less the same address in the file */
    uintptr_t start;
    uintptr_t end;
    const char *path;
    uint8_t build_id[32];
    uint32_t build_id_size;
} arc_os_found_module;

/* A process whose memory no longer changes, and lies in this one at its own addresses. That is a
 * frozen copy of this process, or what arc-leaks has read from another or from a core file. */
typedef struct arc_os_frozen {
    arc_os_threads threads;
    arc_os_mappings mappings; /* none if /proc could not be read */
    arc_os_extents used;      /* in order of address; no other private page has been written */
    arc_os_epoll_data epoll;
    bool musl;       /* its C library; otherwise glibc */
    bool incomplete; /* a core file lacks some thread's thread pointer */
} arc_os_frozen;

/* In a frozen copy, before it maps anything: fills in all but the threads. */
void arc_os_describe_copy(arc_os_frozen *self);

/* All zero is ready for use. Its memory lasts as long as the process that finds them. */
typedef struct arc_os_roots {
    const arc_os_frozen *process;
    arc_os_extents roots;
    arc_os_extents blocks; /* in order of address */
    arc_os_found_module *modules;
    arc_os_extents stacks;           /* of threads, whole, in order of address */
    arc_os_extents jemalloc;         /* all of its memory, in order of address */
    arc_os_extents jemalloc_records; /* each starts at the record of the same item of `jemalloc` */
    const struct arc_jemalloc_layout *jemalloc_layout;
    size_t thread_local_size; /* of all modules */
    bool unknown_malloc; /* set by the caller: all anonymous memory but stacks is ARC_OS_UNKNOWN */
    bool has_missing;    /* a core file lacks some mapping's contents */
    bool incomplete;     /* it lacks some thread's thread pointer, or the memory there */
    bool disturbed;      /* a thread was changing malloc's heap, so some of that is unknown */
    bool has_jemalloc_cache;
    bool failed;
} arc_os_roots;

/* False for want of memory. Damaged memory may crash it, so guard the call. */
bool arc_os_find_roots(arc_os_roots *self, const arc_os_frozen *process);

/* The process's own functions. */
typedef struct arc_os_malloc {
    void *(*allocate)(size_t size);
    size_t (*usable_size)(void *block);
} arc_os_malloc;

/* Whether the process's malloc is one whose blocks were found, and found rightly. It allocates in
 * the frozen memory, in guarded calls of its own. `calls` is NULL if no code may run. */
bool arc_os_malloc_agrees(const arc_os_roots *self, const arc_os_malloc *calls);

/* The first mapping within these bounds whose contents a core file lacks, or NULL. */
const arc_os_mapping *arc_os_missing_in(const arc_os_roots *self, uintptr_t start, uintptr_t end);

/* By their starts. */
void arc_os_sort_extents(arc_os_extents *list);

/* The extent that has this address, in a list that is in order; or NULL. */
arc_os_extent *arc_os_extent_at(const arc_os_extents *list, uintptr_t address);

static inline arc_os_extent *arc_os_block_at(const arc_os_roots *self, uintptr_t address) {
    return arc_os_extent_at(&self->blocks, address);
}

/* The first run of used pages that ends after the address, from that address on. It starts at
 * UINTPTR_MAX if there is none. */
arc_os_bounds arc_os_used_from(const arc_os_roots *self, uintptr_t address);

#endif
