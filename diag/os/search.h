#ifndef DIAG_OS_SEARCH_H
#define DIAG_OS_SEARCH_H

#include <stddef.h>

/* A binary search of a list that has `items` and `count`, and is in order of its items' `member`.
 * Gives the index of the first item whose member is above `key`, or else the count. */
#define ARC_FIRST_ABOVE(list, member, key)                                                         \
    __extension__({                                                                                \
        size_t first_above = 0;                                                                    \
        for (size_t search_end = (list)->count; first_above < search_end;) {                       \
            size_t search_middle = first_above + (search_end - first_above) / 2;                   \
            if ((list)->items[search_middle].member <= (key))                                      \
                first_above = search_middle + 1;                                                   \
            else                                                                                   \
                search_end = search_middle;                                                        \
        }                                                                                          \
        first_above;                                                                               \
    })

#endif
