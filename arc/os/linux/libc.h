/* Where glibc and musl differ. musl defines no macro, so a library that is not glibc is taken for
 * musl. */
#ifndef ARC_OS_LINUX_LIBC_H
#define ARC_OS_LINUX_LIBC_H

#include "arc/base/core.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
#define ARC_MUSL 0
#include <gnu/libc-version.h>
#include <sys/syscall.h>
#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif
#else
#define ARC_MUSL 1
#endif

/* An address in the C library's own module. */
static inline uintptr_t arc_libc_address(void) {
#if ARC_MUSL
    /* musl is its own loader. In a fully static program, it is part of the program. */
    return getauxval(AT_BASE) ? getauxval(AT_BASE) : getauxval(AT_ENTRY);
#else
    return (uintptr_t)gnu_get_libc_version();
#endif
}

/* True only if the caller is known to be the only thread. It takes no lock. */
static inline bool arc_libc_is_single_threaded(void) {
#if ARC_MUSL
    /* musl links its records of threads in a ring. The two links are among the first four words. */
    const uintptr_t *record = (const uintptr_t *)pthread_self();
    return __atomic_load_n(&record[2], __ATOMIC_RELAXED) == (uintptr_t)record &&
           __atomic_load_n(&record[3], __ATOMIC_RELAXED) == (uintptr_t)record;
#else
    return arc_impl_is_single_threaded();
#endif
}

/* For the child of a raw clone. musl keeps a thread's id near the start of its record, where the
 * child would find its parent's: `abort` there would end the parent. */
static inline void arc_libc_note_clone(void) {
#if ARC_MUSL
    int stale = gettid();
    int *record = (int *)pthread_self();
    for (size_t i = 0; i < 8 * sizeof(void *) / sizeof(int) && gettid() == stale; i++) {
        int before = record[i];
        if (before == stale)
            __atomic_store_n(&record[i], getpid(), __ATOMIC_SEQ_CST);
        if (before == stale && gettid() == stale)
            __atomic_store_n(&record[i], before, __ATOMIC_SEQ_CST);
    }
#endif
}

#endif
