/* Buffers: plain memory from the heap that objects come from, for a runtime's arrays and tables.
 *
 * Their bytes count as `live` (arcrt/heap.h), against the limit, and towards a collection. A buffer
 * field may hold one in place of a block from malloc. Any thread may use and free one. */
#ifndef ARCRT_BUFFER_H
#define ARCRT_BUFFER_H

#include <arcrt/inline/language.h>

/* As malloc: uninitialized and aligned to 16 bytes, or NULL for no memory. A size of 0 gives a
 * buffer too. */
ARC_API void *arc_buffer_alloc(size_t size);

/* As realloc, but a size of 0 does not free. `block` may be NULL. For no memory it returns NULL,
 * and the buffer is as it was. Shrinking cannot fail. */
ARC_API void *arc_buffer_resize(void *block, size_t size);

/* `block` is a buffer or NULL. Debug faults for anything else. */
ARC_API void arc_buffer_free(void *block);

/* The bytes that the program may use, which are at least those that it asked for. 0 for NULL. */
ARC_API size_t arc_buffer_size(const void *block);

#endif
