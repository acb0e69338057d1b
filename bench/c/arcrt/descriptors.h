/* Where the workloads' descriptors are. TYPE and SUBTYPE take ARC_TYPE's arguments, and the build
 * chooses what they do:
 *
 *   by default          declare the descriptor, which descriptors.c defines
 *   BENCH_IN_SIGHT      define it in each file that uses it
 *   BENCH_AT_RUN_TIME   declare a pointer to a descriptor that is built on the heap before main */
#ifndef BENCH_DESCRIPTORS_H
#define BENCH_DESCRIPTORS_H

#include "recent.h"

/* A prepared descriptor, never freed, with the template's table, flags and hooks. */
const arc_type *build_type(const arc_type *template, const arc_type *base, void *owner);

#if defined(BENCH_IN_SIGHT)
#define TYPE(...) static ARC_TYPE(__VA_ARGS__)
#define SUBTYPE(...) static ARC_SUBTYPE(__VA_ARGS__)
#elif defined(BENCH_AT_RUN_TIME) && defined(BENCH_DEFINE_TYPES)
#define BUILD(T, base)                                                                             \
    const arc_type *T##_built;                                                                     \
    __attribute__((constructor(1000 + __COUNTER__))) static void build_##T(void) {                 \
        T##_built = build_type(&T##_arc_type, base, NULL);                                         \
    }
#define BUILD_ROOT(T, ...) BUILD(T, NULL)
#define BUILD_DERIVED(T, Base, ...) BUILD(T, Base##_built)
#define TYPE(...)                                                                                  \
    static ARC_TYPE(__VA_ARGS__);                                                                  \
    BUILD_ROOT(__VA_ARGS__, ) DECLARE(__VA_ARGS__, )
#define SUBTYPE(...)                                                                               \
    static ARC_SUBTYPE(__VA_ARGS__);                                                               \
    BUILD_DERIVED(__VA_ARGS__, ) DECLARE(__VA_ARGS__, )
#elif defined(BENCH_DEFINE_TYPES)
#define TYPE(...) ARC_TYPE(__VA_ARGS__)
#define SUBTYPE(...) ARC_SUBTYPE(__VA_ARGS__)
#else
#define TYPE(...) DECLARE(__VA_ARGS__, )
#define SUBTYPE(...) DECLARE(__VA_ARGS__, )
#endif

#ifdef BENCH_AT_RUN_TIME
/* As in an interpreter, even the size is read from the descriptor. */
#define DECLARE(T, ...) extern const arc_type *T##_built
#define TYPE_OF(T) T##_built
#define FLEX_SIZE(T, member, n) (TYPE_OF(T)->size + (n) * sizeof(__typeof__(((T *)0)->member[0])))
#define NEW(T) ((T *)arc_alloc(TYPE_OF(T), TYPE_OF(T)->size))
#define NEW_FLEX(T, member, n) ((T *)arc_alloc(TYPE_OF(T), FLEX_SIZE(T, member, n)))
#define NEW_UNZEROED(T, member, n) ((T *)arc_alloc_unzeroed(TYPE_OF(T), FLEX_SIZE(T, member, n)))
#else
#define DECLARE(T, ...) ARC_DECLARE(T)
#define TYPE_OF(T) (&T##_arc_type)
#define NEW(T) arc_new(T)
#define NEW_FLEX(T, member, n) arc_new_flex(T, member, n)
#define NEW_UNZEROED(T, member, n) arc_new_flex_unzeroed(T, member, n)
#endif

#endif
