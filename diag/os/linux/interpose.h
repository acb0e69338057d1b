/* Standing in front of a function of the C library. */
#ifndef DIAG_OS_LINUX_INTERPOSE_H
#define DIAG_OS_LINUX_INTERPOSE_H

#include <dlfcn.h>

/* Weak, so that a definition of the program's own wins in a static link. */
#define ARC_IN_FRONT_OF(name) __asm__(#name) __attribute__((weak, visibility("default")))

/* The definition behind Debug's, which is kept in `known`; or NULL in a fully static program. */
static inline void *arc_behind(void **known, const char *name) {
    void *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!function && (function = dlsym(RTLD_NEXT, name)))
        __atomic_store_n(known, function, __ATOMIC_RELAXED);
    return function;
}

#endif
