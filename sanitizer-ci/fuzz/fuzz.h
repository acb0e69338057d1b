/* What the fuzzers share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef NDEBUG
#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Collects what a parser says about its input. */
typedef struct complaints {
    FILE *stream;
    char *text;
    size_t size;
} complaints;

static inline FILE *listen_for(complaints *said) {
    said->stream = open_memstream(&said->text, &said->size);
    assert(said->stream);
    return said->stream;
}

/* A parser complains exactly when it says that something was bad. */
static inline void require_complaints_for(complaints *said, size_t bad) {
    (void)fclose(said->stream);
    assert(bad ? strncmp(said->text, "arcrt: ", 7) == 0 : said->size == 0);
    free(said->text);
}

#endif
