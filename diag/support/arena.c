#include "diag/support/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct arc_dbg_block {
    struct arc_dbg_block *next;
    struct arc_dbg_block *previous;
} arc_dbg_block;

void *arc_dbg_arena_new(arc_dbg_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(arc_dbg_block), &bytes))
        return NULL;
    arc_dbg_block *block = arena->memory ? arena->memory->take(bytes) : calloc(1, bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    return block + 1;
}

char *arc_dbg_arena_copy(arc_dbg_arena *arena, const char *text, size_t length) {
    char *copy = arc_dbg_arena_new(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void arc_dbg_arena_free(arc_dbg_arena *arena, void *memory) {
    if (!memory)
        return;
    arc_dbg_block *block = (arc_dbg_block *)memory - 1;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    (arena->memory ? arena->memory->give : free)(block);
}

void arc_dbg_arena_free_all(arc_dbg_arena *arena) {
    for (arc_dbg_block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        (arena->memory ? arena->memory->give : free)(block);
    }
    arena->blocks = NULL;
}

static void *extend_block(arc_dbg_arena *arena, void *memory, size_t size) {
    arc_dbg_block *block = arena->memory->extend((arc_dbg_block *)memory - 1, sizeof *block + size);
    if (!block)
        return NULL;
    *(block->previous ? &block->previous->next : &arena->blocks) = block;
    if (block->next)
        block->next->previous = block;
    return block + 1;
}

/* Growth that copies nothing can go in small steps, which leave little room unused. */
bool arc_dbg_arena_grow(arc_dbg_arena *arena, void *items, size_t *capacity, size_t size) {
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    size_t larger = *capacity + *capacity / 16 + 1;
    void *extended = old && arena->memory ? extend_block(arena, old, larger * size) : NULL;
    if (extended) {
        memcpy(items, &extended, sizeof extended);
        *capacity = larger;
        return true;
    }
    larger = *capacity ? 2 * *capacity : 4;
    void *grown = arc_dbg_arena_new(arena, larger, size);
    if (!grown)
        return false;
    if (old)
        memcpy(grown, old, *capacity * size);
    arc_dbg_arena_free(arena, old);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
