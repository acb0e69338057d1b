/* A release must leave errno alone, as free does. */
#include "arc/os/memory.h"

#include "arc/os/tools.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

size_t arc_os_page_size(void) {
    return (size_t)getpagesize();
}

/* TSan takes a mapping for a write to all of it. */
static char *map(size_t size) {
    arc_tools_hide_begin();
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arc_tools_hide_end();
    return memory == MAP_FAILED ? NULL : memory;
}

/* The kernel fills the address space downwards, so taking the top of a larger mapping leaves no gap
 * below the one before, and the two merge. */
void *arc_os_map(size_t size, size_t alignment) {
    size_t slack = alignment > arc_os_page_size() ? alignment - arc_os_page_size() : 0;
    char *memory = map(size + slack);
    if (!memory || !slack)
        return memory;
    size_t after = (uintptr_t)(memory + slack) % alignment;
    arc_os_unmap(memory, slack - after);
    arc_os_unmap(memory + slack - after + size, after);
    return memory + slack - after;
}

void arc_os_unmap(void *memory, size_t size) {
    int saved = errno;
    if (size)
        munmap(memory, size);
    errno = saved;
}

static bool advise(void *start, size_t size, int advice) {
    int saved = errno;
    bool done = madvise(start, size, advice) == 0;
    errno = saved;
    return done;
}

bool arc_os_discard(void *start, size_t size) {
    return advise(start, size, MADV_DONTNEED);
}

void arc_os_offer(void *start, size_t size) {
    advise(start, size, MADV_FREE);
}

void arc_os_set_huge_pages(void *start, size_t size, bool wanted) {
    advise(start, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

uint64_t arc_os_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
