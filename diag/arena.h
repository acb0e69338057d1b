/* Memory for Debug's own tables: blocks that can be freed one by one, or all at once. */
#ifndef DIAG_ARENA_H
#define DIAG_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct diag_arena {
    struct diag_block *blocks;
} diag_arena;

/* A zeroed array, or NULL for want of memory. */
void *diag_arena_new(diag_arena *arena, size_t count, size_t size);
char *diag_arena_copy(diag_arena *arena, const char *text, size_t length);
void diag_arena_free(diag_arena *arena, void *memory);
void diag_arena_free_all(diag_arena *arena);

/* A growable array. All zero is empty. */
#define DIAG_VECTOR(T)                                                                             \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Adds a zeroed item and gives its address, or NULL for want of memory. */
#define DIAG_APPEND(arena, vector)                                                                 \
    ((vector).count < (vector).capacity ||                                                         \
             diag_arena_grow(arena, &(vector).items, &(vector).capacity,                           \
                             sizeof(__typeof__(*(vector).items)))                                  \
         ? &(vector).items[(vector).count++]                                                       \
         : NULL)

bool diag_arena_grow(diag_arena *arena, void *items, size_t *capacity, size_t size);

#endif
