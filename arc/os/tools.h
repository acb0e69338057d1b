/* Everything that the runtime knows about sanitizers and Valgrind. They are found at run time, so
 * that one uninstrumented library serves programs built with or without them. */
#ifndef ARC_TOOLS_H
#define ARC_TOOLS_H

#include "arc/base/core.h"

#if defined(__SANITIZE_THREAD__)
#define ARC_BUILT_WITH_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define ARC_BUILT_WITH_TSAN 1
#endif
#endif
#ifndef ARC_BUILT_WITH_TSAN
#define ARC_BUILT_WITH_TSAN 0
#endif

/* WebAssembly has none of them. */
#ifdef __wasm__
#define ARC_TOOLS_EXIST 0
#else
#define ARC_TOOLS_EXIST 1
#endif

#define ARC_WEAK_SYMBOL(name) __asm__(#name) __attribute__((weak, visibility("default")))
void arc_tsan_acquire(const void *address) ARC_WEAK_SYMBOL(__tsan_acquire);
void arc_tsan_release(const void *address) ARC_WEAK_SYMBOL(__tsan_release);
void arc_lsan_ignore(const void *block) ARC_WEAK_SYMBOL(__lsan_ignore_object);
void arc_asan_poison(const void *start, size_t size) ARC_WEAK_SYMBOL(__asan_poison_memory_region);
void *arc_asan_find_poison(const void *start, size_t size)
    ARC_WEAK_SYMBOL(__asan_region_is_poisoned);

ARC_INLINE bool arc_under_tsan(void) {
    return ARC_TOOLS_EXIST && arc_tsan_acquire != NULL;
}

/* TSan cannot see an uninstrumented library's atomics, so their ordering is told to it. In an
 * instrumented build it is not, so that TSan judges the memory orders themselves. */
ARC_INLINE void arc_tools_acquire(const void *address) {
    if (!ARC_BUILT_WITH_TSAN && ARC_UNLIKELY(arc_under_tsan()))
        arc_tsan_acquire(address);
}

ARC_INLINE void arc_tools_release(const void *address) {
    if (!ARC_BUILT_WITH_TSAN && ARC_UNLIKELY(arc_under_tsan()))
        arc_tsan_release(address);
}

bool arc_under_valgrind(void);

/* Whether a tool is watching malloc, and so must see each object come from it. */
bool arc_tools_watch_malloc(void);

/* Tells leak checkers that an object from malloc is meant to stay. */
void arc_tools_keep(const void *object);

/* Between these, TSan sees none of this thread's synchronization or accesses. The runtime's own
 * locks would otherwise order the program's threads, and hide its races. They nest. */
void arc_tools_hide_begin(void);
void arc_tools_hide_end(void);

/* Between these, TSan sees none of this thread's accesses, even in an instrumented build. They
 * surround reads that race with the program on purpose, and are checked afterwards. */
void arc_tools_peek_begin(void);
void arc_tools_peek_end(void);

#endif
