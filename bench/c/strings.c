/* Strings with value semantics, built by appending: in place if the string is unique, and otherwise
 * to a copy. One line in eight continues a short line that is still kept. */
#include "model.h"

static uint64_t strings(uint64_t n) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz012345";
    Text *kept[BENCH_LINES_KEPT];
    uint64_t random = 5;
    uint64_t sum = 0;
    for (size_t i = 0; i < BENCH_LINES_KEPT; i++)
        kept[i] = text_new(BENCH_TEXT_ROOM);
    for (uint64_t i = 0; i < n; i++) {
        Text *old = kept[bench_random(&random) % BENCH_LINES_KEPT];
        Text *line = i % 8 == 0 && text_length(old) < BENCH_SHORT_LINE ? retain(old)
                                                                       : text_new(BENCH_TEXT_ROOM);
        for (uint32_t words = 1 + bench_skewed(&random, BENCH_LINE_WORDS); words > 0; words--) {
            uint32_t choice = bench_random(&random);
            line = text_append(line, letters + choice % 16, 1 + choice / 16 % 16);
        }
        sum += text_length(line) + (uint8_t)text_bytes(line)[text_length(line) / 2];
        release(kept[i % BENCH_LINES_KEPT]);
        kept[i % BENCH_LINES_KEPT] = line;
    }
    for (size_t i = 0; i < BENCH_LINES_KEPT; i++) {
        sum += text_length(kept[i]);
        release(kept[i]);
    }
    return sum;
}

void offer_strings(void) {
    bench_offer("strings", strings);
}
