/* Writes past the size asked of malloc, though not past the block that it gives. */
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    (void)argv;
    char *block = malloc((size_t)argc);
    if (block)
        explicit_bzero(block, (size_t)argc * 8);
    free(block);
}
