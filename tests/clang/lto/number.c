#include <arcrt/clang.h>

#include "number.h"

static void number_finalize(Number *self) {
    printf("death %d\n", self->value);
}

ARC_STRUCT_TYPE(Number, ARC_FINALIZER(Number, number_finalize));

Number *number(int value) {
    Number *made = arc_make(Number);
    made->value = value;
    return made;
}

void number_into(Number **out, int value) {
    *out = number(value);
}

Reader reader(int value) {
    Number *captured = number(value);
    return ^{
      return captured->value;
    };
}
