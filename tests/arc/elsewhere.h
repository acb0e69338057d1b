/* Types whose descriptors are in another file, as a real program's are. */
#ifndef TESTS_ARC_ELSEWHERE_H
#define TESTS_ARC_ELSEWHERE_H

#include <arcrt.h>

typedef struct Far {
    arc_header arc;
    void *slots[12];
    unsigned char data[];
} Far;

/* Ten fields on three levels; the same, born shared; and the same with one field. */
typedef Far FarShared, FarCopied;
ARC_DECLARE(Far);
ARC_DECLARE(FarShared);
ARC_DECLARE(FarCopied);

#endif
