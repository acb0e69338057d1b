/* The embedder's controls over the heap that objects come from. Any thread may call them. */
#ifndef ARCRT_HEAP_H
#define ARCRT_HEAP_H

#include <arcrt/inline/language.h>

/* In bytes. Each may be off by what other threads keep for their next objects: 256 KiB a thread,
 * and 4 MiB more among them all.
 * What the program takes from malloc is not counted. */
typedef struct arc_heap_usage {
    size_t live; /* objects, regions, buffers, notices and weak maps' entries, in whole blocks */
    size_t resident; /* that, free memory that is not back with the system, and the weak registry */
    size_t peak;     /* the most that `resident` has been */
    size_t reserved[5];
} arc_heap_usage;

/* Takes no lock and makes no system call. */
ARC_API arc_heap_usage arc_heap_stats(void);

/* Gives back all the free memory that can be given back now. Other threads keep their caches. */
ARC_API void arc_heap_trim(void);

/* Sets the most that `live` may reach, or with 0 lifts the limit. Past it there is no memory for an
 * object: arc_try_new returns NULL, and arc_new is a fault. Releases go on working. What other
 * threads keep for their next objects does not count, so they may pass the limit by that much. */
ARC_API void arc_heap_set_limit(size_t bytes);

/* Asks the kernel for transparent huge pages in the memory that the heap takes from now on, once it
 * has 4 MiB. A heap then grows faster, but 2 MiB at a time, so `resident` may be short by that much
 * for each area, and a fault can pause for longer. It does not apply to the program's own source.
 */
ARC_API void arc_heap_use_huge_pages(bool on);

/* Where the heap gets its memory, in areas of 1 MiB or more. The functions may be called on any
 * thread and on several at once, never under a lock of the runtime's. They must not call it. */
typedef struct arc_heap_source {
    /* `size` bytes with any contents, aligned to `alignment`, a power of two of at most 64 KiB; or
     * NULL. */
    void *(*allocate)(size_t size, size_t alignment, void *context)ARC_IMPL_ZERO;

    /* Takes back a whole area, of the size that was asked for. */
    void (*deallocate)(void *area, size_t size, void *context) ARC_IMPL_ZERO;

    /* Optional: the heap has no use for the contents of these whole system pages, in an area that
     * it keeps. It may touch them again with no notice. Without this, only whole areas go back. */
    void (*discard)(void *start, size_t size, void *context) ARC_IMPL_ZERO;

    void *context ARC_IMPL_ZERO;
    uintptr_t reserved[4] ARC_IMPL_ZERO; /* zero */
} arc_heap_source;

/* Copies `source`, or with NULL goes back to the default. Call it before other threads use the
 * runtime. It returns false, and changes nothing, if the heap still has memory in use from the
 * source before. Under a sanitizer or Valgrind, objects come from malloc whatever the source. */
ARC_API bool arc_heap_set_source(const arc_heap_source *source);

#endif
