#ifndef NUMBER_H
#define NUMBER_H

#include <arcrt/clang.h>

ARC_STRUCT(Number, int value;);
typedef int (^Reader)(void);

Number *number(int value);
void number_into(Number **out, int value);
Reader reader(int value);

/* In plain.c, which is not managed. */
int twice(int value);

#endif
