#include "diag/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct diag_block {
    struct diag_block *next;
    struct diag_block *previous;
} diag_block;

void *diag_arena_new(diag_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(diag_block), &bytes))
        return NULL;
    diag_block *block = calloc(1, bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    return block + 1;
}

char *diag_arena_copy(diag_arena *arena, const char *text, size_t length) {
    char *copy = diag_arena_new(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void diag_arena_free(diag_arena *arena, void *memory) {
    if (!memory)
        return;
    diag_block *block = (diag_block *)memory - 1;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    free(block);
}

void diag_arena_free_all(diag_arena *arena) {
    for (diag_block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->blocks = NULL;
}

bool diag_arena_grow(diag_arena *arena, void *items, size_t *capacity, size_t size) {
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *old = NULL;
    void *grown = diag_arena_new(arena, larger, size);
    if (!grown)
        return false;
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(grown, old, *capacity * size);
    diag_arena_free(arena, old);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
