/* The layouts and constants that docs/codegen.md promises to code generators. */
#include "arc/base/core.h"

#define AT(T, member, offset)                                                                      \
    _Static_assert(offsetof(T, member) == (offset), #T "." #member " moved")
#define IS(constant, value) _Static_assert((constant) == (value), #constant " changed")

IS(sizeof(arc_header), 16);
AT(arc_header, type, 0);
AT(arc_header, count, 8);
AT(arc_header, info, 12);

IS(sizeof(arc_type), 128);
AT(arc_type, name, 0);
AT(arc_type, size, 8);
AT(arc_type, base, 16);
AT(arc_type, fields, 24);
AT(arc_type, field_count, 32);
AT(arc_type, flags, 40);
AT(arc_type, owner, 48);
AT(arc_type, traverse, 56);
AT(arc_type, finalize, 64);
AT(arc_type, clear, 72);
AT(arc_type, reclaim, 80);
AT(arc_type, describe, 88);
AT(arc_type, free_buffer, 96);
AT(arc_type, extra_size, 104);
AT(arc_type, arc_impl_home, 112);
AT(arc_type, reserved, 120);

IS(sizeof(arc_field), 40);
AT(arc_field, name, 0);
AT(arc_field, kind, 8);
AT(arc_field, length_size, 12);
AT(arc_field, offset, 16);
AT(arc_field, length_offset, 24);
AT(arc_field, target, 32);

IS(sizeof(arc_weak), 8);
IS(sizeof(arc_unowned), 8);
IS(sizeof(arc_atomic), 8);
IS(sizeof(arc_reuse), 8);
IS(sizeof(arc_defer_scope), 8);

IS(ARC_IMPL_SHARED, 0x80000000U);
IS(ARC_IMPL_LIMIT, 0x20000000U);
IS(ARC_IMPL_SHARED | ARC_IMPL_STUCK, 0xB4000000U);
IS(ARC_IMPL_STATIC, 0xA0000000U);
