/* The types of program.c. Their descriptors are in types.c, out of the compiler's sight. */
#ifndef TESTS_COMPAT_TYPES_H
#define TESTS_COMPAT_TYPES_H

#include <arcrt.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Pair {
    arc_header arc;
    void *first;
    void *second;
} Pair;

typedef Pair Fixed, Named, Changing, OnChanging;
ARC_DECLARE(Fixed);
ARC_DECLARE(Named);
ARC_DECLARE(Changing);
ARC_DECLARE(OnChanging);

/* Each of these owns `first`. So does Changing, until its table is changed. */
extern const arc_type spelled_out, positional;
extern arc_field changing_table[1];
const arc_type *this_threads_type(void);

#ifdef __cplusplus
}
#endif

#endif
