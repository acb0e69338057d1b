/* The lane shows that the comparison can fail by asking one side for a difference. */
#ifndef PARITY_PLANT_H
#define PARITY_PLANT_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool is_planted(const char *difference) {
    const char *wanted = getenv("PARITY_PLANT");
    return wanted && strcmp(wanted, difference) == 0;
}

#endif
