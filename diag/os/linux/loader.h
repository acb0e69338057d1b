/* Which module has an address. Nothing here calls malloc. */
#ifndef DIAG_OS_LINUX_LOADER_H
#define DIAG_OS_LINUX_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct arc_loaded {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const char *name;     /* empty for the main program */
    const void *eh_frame; /* its sorted table of frame descriptions, or NULL */
    const ElfW(Phdr) * segments;
    size_t segment_count; /* 0 if they cannot be found */
} arc_loaded;

/* With glibc this takes no lock. With musl it takes the loader's for reading, unless the address is
 * in a module that is known to stay. */
bool arc_find_loaded(uintptr_t address, arc_loaded *found);

/* The same, but only for a module that is known never to be unloaded. It takes no lock. */
bool arc_find_lasting(uintptr_t address, arc_loaded *found);

#endif
