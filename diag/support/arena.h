/* Memory for Debug's own tables: blocks that can be freed one by one, or all at once. */
#ifndef ARC_DBG_ARENA_H
#define ARC_DBG_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* A stand-in for calloc and free. */
typedef struct arc_dbg_memory {
    void *(*take)(size_t size);
    void (*give)(void *block);
    /* Extends a block with zeros, with no second copy of it; or returns NULL, and leaves it. */
    void *(*extend)(void *block, size_t size);
} arc_dbg_memory;

typedef struct arc_dbg_arena {
    struct arc_dbg_block *blocks;
    const arc_dbg_memory *memory; /* or NULL for malloc's */
} arc_dbg_arena;

/* A zeroed array, or NULL for want of memory. */
void *arc_dbg_arena_new(arc_dbg_arena *arena, size_t count, size_t size);
char *arc_dbg_arena_copy(arc_dbg_arena *arena, const char *text, size_t length);
void arc_dbg_arena_free(arc_dbg_arena *arena, void *memory);
void arc_dbg_arena_free_all(arc_dbg_arena *arena);

/* A growable array. All zero is empty. */
#define ARC_DBG_VECTOR(T)                                                                          \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Adds a zeroed item and gives its address, or NULL for want of memory. */
#define ARC_DBG_APPEND(arena, vector)                                                              \
    ((vector).count < (vector).capacity ||                                                         \
             arc_dbg_arena_grow(arena, &(vector).items, &(vector).capacity,                        \
                                sizeof(__typeof__(*(vector).items)))                               \
         ? &(vector).items[(vector).count++]                                                       \
         : NULL)

bool arc_dbg_arena_grow(arc_dbg_arena *arena, void *items, size_t *capacity, size_t size);

#endif
