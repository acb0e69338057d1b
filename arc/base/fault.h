/* Raising faults. No lock of the core may be held, since the handler may longjmp. */
#ifndef ARC_FAULT_H
#define ARC_FAULT_H

#include "arc/base/core.h"

#define ARC_RAISES __attribute__((noreturn, cold, format(printf, 3, 4)))

/* About a type, which may be NULL. */
ARC_RAISES void arc_raise(arc_fault_kind kind, const arc_type *type, const char *format, ...);

/* About a live or dying object. Debug adds where it was made. */
ARC_RAISES void arc_raise_about(arc_fault_kind kind, const arc_header *object, const char *format,
                                ...);

const char *arc_type_name(const arc_type *type);

ARC_INLINE const char *arc_name_of(const arc_header *object) {
    return arc_type_name(object->type);
}

#endif
