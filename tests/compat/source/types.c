/* Unusual ways to write a descriptor that 1.0 allows, in C and in C++. */
#include "types.h"

static const arc_field table[] = {ARC_STRONG(Pair, first)};
arc_field changing_table[1] = {ARC_STRONG(Pair, first)};

ARC_TYPE(Fixed, ARC_FIELDS(ARC_STRONG(Pair, first)));
ARC_TYPE(Named, .fields = table, .field_count = 1);
ARC_TYPE(Changing, .fields = changing_table, .field_count = 1);
ARC_SUBTYPE(OnChanging, Changing);

const arc_type spelled_out = {.name = "SpelledOut",
                              .size = sizeof(Pair),
                              .fields = table,
                              .field_count = 1,
                              .reserved = {0, 0, 0, 0}};

/* In C, `reserved` is now inside a union, and -Wall would like braces for that too. */
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
const arc_type positional = {"Positional", sizeof(Pair), NULL, table, 1,    0,           NULL,
                             NULL,         NULL,         NULL, NULL,  NULL, {0, 0, 0, 0}};
