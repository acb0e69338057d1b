/* Included before each file of the interpreter, whose objects have no finalizers. It gives each a
 * notice instead, which prints the object's number as it dies. */
#ifndef PARITY_DEATHS_H
#define PARITY_DEATHS_H

#include <arcrt.h>

__attribute__((weak)) uintptr_t parity_births;

static inline void print_death(void *number) {
    printf("death of %zu\n", (size_t)(uintptr_t)number);
}

static inline void *with_notice(void *object) {
    (void)arc_on_death(object, print_death, (void *)++parity_births);
    return object;
}

#undef arc_alloc
#undef arc_new
#undef arc_new_flex
#define arc_alloc(type, size) with_notice(arc_alloc_flex(type, size, 0, 0))
#define arc_new(T) ((T *)arc_alloc(&T##_arc_type, sizeof(T)))
#define arc_new_flex(T, member, n) ((T *)arc_alloc(&T##_arc_type, ARC_IMPL_FLEX_SIZE(T, member, n)))

#endif
