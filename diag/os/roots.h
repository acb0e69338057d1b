/* A *survey* says where in a frozen copy the program may keep pointers. A *root* always counts: a
 * module's variables, the live part of a stack, registers, thread-local storage. A *block* counts
 * only if something that counts points into it: a block that malloc has given out, or another
 * mapping as a whole. It uses no malloc, stdio or lock. */
#ifndef DIAG_OS_ROOTS_H
#define DIAG_OS_ROOTS_H

#include "diag/os/freeze.h"

typedef enum arc_os_use {
    ARC_OS_GLOBALS,
    ARC_OS_LIBC_GLOBALS, /* they point to malloc's headers, which overlap the blocks before them */
    ARC_OS_STACK,
    ARC_OS_REGISTERS,
    ARC_OS_THREAD_LOCALS,
    ARC_OS_MALLOC,
    ARC_OS_MAPPING,
    ARC_OS_SHARED_MAPPING,
    ARC_OS_FREED /* a block in one of malloc's caches */
} arc_os_use;

typedef struct arc_os_extent {
    uintptr_t start;
    uintptr_t end;
    int thread;
    uint8_t use;
    bool marked; /* a block that is scanned already: as a root, or by the survey's user */
} arc_os_extent;

typedef struct arc_os_extents {
    arc_os_extent *items;
    size_t count;
    size_t capacity;
} arc_os_extents;

/* A program or a shared library. */
typedef struct arc_os_surveyed_module {
    struct arc_os_surveyed_module *next;
    uintptr_t bias; /* an address in the process, less the same address in the file */
    uintptr_t start;
    uintptr_t end;
    const char *path;
} arc_os_surveyed_module;

/* Calls `action` for each variable in the symbol table of the module's file, if that can be read.
 * The name lasts as long as the copy. A damaged file may crash this, so guard the call. */
void arc_os_each_variable(const arc_os_surveyed_module *module,
                          void (*action)(const char *name, uintptr_t start, size_t size,
                                         void *context),
                          void *context);

enum {
    ARC_OS_PAGES_AT_ONCE = 256
};

/* All zero is ready for use. Its memory lasts as long as the copy. */
typedef struct arc_os_survey {
    arc_os_extents roots;
    arc_os_extents blocks; /* in order of address */
    arc_os_surveyed_module *modules;
    bool disturbed; /* a thread was changing malloc's heap, which is therefore one block */
    bool failed;

    long page_map; /* a descriptor, or negative */
    uintptr_t first_page;
    uint64_t pages[ARC_OS_PAGES_AT_ONCE];
} arc_os_survey;

/* To be called before the copy maps anything. False without /proc, or for want of memory. */
bool arc_os_take_survey(arc_os_survey *self, const arc_os_threads *threads);

/* The extent that has this address, in a list that is in order; or NULL. */
arc_os_extent *arc_os_extent_at(const arc_os_extents *list, uintptr_t address);

static inline arc_os_extent *arc_os_block_at(const arc_os_survey *self, uintptr_t address) {
    return arc_os_extent_at(&self->blocks, address);
}

/* False if a private page has never been written, and so has no pointer. */
bool arc_os_page_is_used(arc_os_survey *self, uintptr_t address);

#endif
