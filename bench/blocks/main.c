#include "blocks.h"

#include <stdlib.h>
#include <string.h>

static size_t size;

size_t given_size(void) {
    if (size < BLOCK_HEADER)
        bench_fail("name this workload as WORKLOAD:SIZE, with a size of at least 16 bytes");
    return size;
}

int main(int argc, char **argv) {
    char *colon = argc > 1 ? strchr(argv[1], ':') : NULL;
    if (colon) {
        *colon = '\0';
        size = strtoul(colon + 1, NULL, 10);
    }
    offer_patterns();
    offer_sizes();
    return bench_main(argc, argv);
}
