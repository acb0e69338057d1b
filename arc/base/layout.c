/* The layouts and constants that docs/codegen.md promises to code generators. */
#include "arc/base/core.h"

#define WORD sizeof(void *)
#define AT(T, member, offset)                                                                      \
    _Static_assert(offsetof(T, member) == (offset), #T "." #member " moved")
#define IS(constant, value) _Static_assert((constant) == (value), #constant " changed")

IS(sizeof(arc_header), 16);
AT(arc_header, type, 0);
AT(arc_header, count, 8);
AT(arc_header, info, 12);

IS(sizeof(arc_type), 17 * WORD);
AT(arc_type, name, 0);
AT(arc_type, size, WORD);
AT(arc_type, base, 2 * WORD);
AT(arc_type, fields, 3 * WORD);
AT(arc_type, field_count, 4 * WORD);
AT(arc_type, flags, 5 * WORD);
AT(arc_type, owner, 6 * WORD);
AT(arc_type, traverse, 7 * WORD);
AT(arc_type, finalize, 8 * WORD);
AT(arc_type, clear, 9 * WORD);
AT(arc_type, reclaim, 10 * WORD);
AT(arc_type, describe, 11 * WORD);
AT(arc_type, free_buffer, 12 * WORD);
AT(arc_type, extra_size, 13 * WORD);
AT(arc_type, class_name, 16 * WORD);
AT(arc_type, arc_impl_home, 14 * WORD);
AT(arc_type, arc_impl_cell, 15 * WORD);

IS(sizeof(arc_field), 2 * WORD + 24);
AT(arc_field, name, 0);
AT(arc_field, kind, WORD);
AT(arc_field, length_size, WORD + 4);
AT(arc_field, offset, WORD + 8);
AT(arc_field, length_offset, 2 * WORD + 8);
AT(arc_field, target, 2 * WORD + 16);

IS(sizeof(arc_weak), 8);
IS(sizeof(arc_unowned), 8);
IS(sizeof(arc_atomic), WORD);
IS(sizeof(arc_reuse), WORD);
IS(sizeof(arc_defer_scope), WORD);

IS(ARC_IMPL_SHARED, 0x80000000U);
IS(ARC_IMPL_LIMIT, 0x20000000U);
IS(ARC_IMPL_SHARED | ARC_IMPL_STUCK, 0xB4000000U);
IS(ARC_IMPL_STATIC, 0xA0000000U);
