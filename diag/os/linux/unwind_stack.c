/* pthread_getattr_np would give the bounds of a thread's stack, but it calls malloc and opens a
 * file. So the kernel is asked about each page, once. A fiber's stack may be unmapped at any time,
 * so for those only the frames that proved readable are remembered. */
#include "diag/os/linux/unwind_stack.h"

#include "diag/os/tracking.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    PAGE = 4096, /* or a multiple */
    WORD = sizeof(void *),
    /* What is further below the known part of the thread's stack is treated like a fiber's. */
    REACH = 16 << 20
};

static uintptr_t page_of(uintptr_t address) {
    return address & -(uintptr_t)PAGE;
}

/* Above the first thread's frames are the kernel's arguments; above another's is its pthread. */
static uintptr_t top_of_own_stack(void) {
    return gettid() == getpid() ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
}

/* An address is on the thread's own stack if no guard page lies between it and the top. */
bool arc_on_own_stack(arc_unwinder *self, const void *address) {
    if (!self->high) {
        self->low = page_of(top_of_own_stack());
        self->high = self->low + PAGE;
    }
    uintptr_t first = page_of((uintptr_t)address);
    if (first >= self->low)
        return first < self->high;
    if (first < self->floor || self->low - first > REACH)
        return false;
    for (uintptr_t page = first + PAGE; page < self->low; page += PAGE) {
        if (!arc_os_is_readable((const void *)page)) {
            self->floor = page;
            return false;
        }
    }
    self->low = first;
    return true;
}

arc_window arc_window_around(arc_unwinder *self, uintptr_t address) {
    if (arc_on_own_stack(self, (const void *)address))
        return (arc_window){self->low, self->high - self->low - WORD};
    return (arc_window){page_of(address), PAGE - WORD};
}

/* The same code with a word at the same address is the same frame, on a stack of the same shape. */
arc_window arc_window_probe(arc_unwinder *self, uintptr_t code, uintptr_t address) {
    uintptr_t key = code * (uintptr_t)UINT64_C(0x9E3779B97F4A7C15) + address;
    uintptr_t *known =
        &self->probes[(key * UINT64_C(0x9E3779B97F4A7C15) >> 32) % ARC_UNWIND_PROBES];
    if (address % WORD || (*known != key && !arc_os_is_readable((const void *)address)))
        return (arc_window){0, 0};
    *known = key;
    return (arc_window){page_of(address), PAGE - WORD};
}
