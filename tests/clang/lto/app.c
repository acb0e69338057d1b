/* Results, out-parameters and captures: each makes clang emit a marker that LTO has to remove.
 * Prints each count and death. */
#include <arcrt/clang.h>

#include "number.h"

int main(void) {
    {
        __attribute__((objc_precise_lifetime)) Number *first = number(1);
        printf("count %d\n", (int)arc_count((__bridge void *)first));
    }
    number(2);
    @autoreleasepool {
        Number *third;
        number_into(&third, 3);
        printf("value %d\n", third->value);
    }
    {
        __attribute__((objc_precise_lifetime)) Reader read = reader(4);
        printf("twice %d\n", twice(read()));
    }
    puts("end");
}
