/* Appending, for a model whose Text has its length, capacity and bytes in one block. The model
 * defines text_new and text_resize, then includes this. */
#ifndef BENCH_TEXT_H
#define BENCH_TEXT_H

#include <string.h>

#define text_length(text) ((text)->length)
#define text_bytes(text) ((text)->bytes)

/* Consumes `text`. */
static inline Text *text_append(Text *text, const char *bytes, uint32_t count) {
    uint32_t length = text->length + count;
    uint32_t room = 2 * length;
    if (!is_unique(text)) {
        Text *copy = text_new(room);
        copy->length = text->length;
        memcpy(copy->bytes, text->bytes, text->length);
        release(text);
        text = copy;
    } else if (length > text->capacity) {
        text = text_resize(text, room);
        text->capacity = room;
    }
    memcpy(text->bytes + text->length, bytes, count);
    text->length = length;
    return text;
}

#endif
