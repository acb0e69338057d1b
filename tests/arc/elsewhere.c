#include "arc/elsewhere.h"

#define SLOT(i) ARC_STRONG(Far, slots[i])

typedef Far Root, Middle;
static ARC_TYPE(Root, ARC_FIELDS(SLOT(0)));
static ARC_SUBTYPE(Middle, Root);
ARC_SUBTYPE(Far, Middle,
            ARC_FIELDS(SLOT(1), SLOT(2), SLOT(3), SLOT(4), SLOT(5), SLOT(6), SLOT(7), SLOT(8),
                       SLOT(9)));
ARC_SUBTYPE(FarShared, Far, .flags = ARC_TYPE_SHARED);
ARC_TYPE(FarCopied, ARC_FIELDS(SLOT(0)));
