/* Heap cells: where a __block variable moves when a block that uses it is first copied.
 *
 * A cell is an object header, the byref, and, if the variable is managed, one bool for each word of
 * the byref that says whether it is a strong slot. The declaring scope holds one reference and each
 * heap block holds one. A heap byref's isa points to its cell; one on the stack has 0 or 1 there.
 */
#include "adapter.h"

#include <string.h>

typedef struct cell {
    arc_header arc;
    byref variable;
} cell;

static size_t word_count(const byref *variable) {
    return variable->size / sizeof(void *);
}

static bool *strong_words(const byref *variable) {
    return (bool *)variable + variable->size;
}

static const byref_helpers *helpers_of(const byref *variable) {
    return (const byref_helpers *)(variable + 1);
}

static void traverse(const void *self, arc_visitor *visitor) {
    const byref *variable = &((const cell *)self)->variable;
    for (size_t i = 0; i < word_count(variable); i++)
        if (strong_words(variable)[i])
            arc_clang_visit_slot(visitor, (void *const *)variable + i, "value");
}

static void clear(void *self) {
    byref *variable = &((cell *)self)->variable;
    for (size_t i = 0; i < word_count(variable); i++)
        if (strong_words(variable)[i])
            arc_clang_clear_slot((void **)variable + i);
}

static void dispose(void *self) {
    byref *variable = &((cell *)self)->variable;
    if (variable->flags & HAS_HELPERS)
        helpers_of(variable)->dispose(variable);
}

#define CELL_TYPE .name = "__block", .size = sizeof(cell), .flags = ARC_TYPE_SHARED
static const arc_type plain_cell = {CELL_TYPE};
static const arc_type owning_cell = {CELL_TYPE, .traverse = traverse, .clear = clear};
static const arc_type opaque_cell = {CELL_TYPE, .finalize = dispose};

/* Finds a struct's strong members, which the layout that clang emits gets wrong around bit-fields.
 * The keep helper moves a struct: it zeroes exactly the strong members of its source, and follows
 * no pointer. So it is tried on a source of all ones. NULL means that a member is not aligned. */
static bool *find_strong_members(const byref *variable) {
    size_t size = variable->size;
    unsigned char *source = aligned_alloc(sizeof(arc_header), 2 * ((size + 15) & ~(size_t)15));
    if (!source)
        arc_clang_fail("out of memory for a __block variable");
    memset(source, 0xFF, size);
    helpers_of(variable)->keep((byref *)(source + ((size + 15) & ~(size_t)15)), (byref *)source);

    bool *strong = (bool *)source;
    for (size_t i = 0; i < word_count(variable); i++) {
        uintptr_t word = 0;
        memcpy(&word, source + i * sizeof word, sizeof word);
        if (word != 0 && word != UINTPTR_MAX) {
            free(source);
            return NULL;
        }
        strong[i] = word == 0;
    }
    return strong;
}

/* A cell with the byref's bookkeeping and its strong words filled in. */
static cell *arc_clang_new_cell(const byref *from) {
    size_t size = sizeof(arc_header) + from->size;
    if (!(from->flags & HAS_HELPERS))
        return arc_alloc(&plain_cell, size);

    uint32_t kind = from->flags & BYREF_KIND;
    bool *members = kind == BYREF_IS_STRUCT ? find_strong_members(from) : NULL;
    if (!members && kind != BYREF_IS_STRONG)
        return arc_alloc(&opaque_cell, size);

    cell *made = arc_alloc(&owning_cell, size + word_count(from));
    bool *strong = (bool *)made + size;
    if (members)
        memcpy(strong, members, word_count(from));
    else
        strong[word_count(from) - 1] = true;
    free(members);
    return made;
}

static cell *cell_of(const byref *variable) {
    void *isa = variable->forwarding->isa;
    return (uintptr_t)isa > 1 ? isa : NULL;
}

/* Runs when the keep helper has returned or thrown. Only a throw leaves a variable in `*unmoved`:
 * it stays on the stack, and its cell, in which nothing was constructed, loses its helpers. */
static void end_move(byref *const *unmoved) {
    byref *variable = *unmoved;
    if (!variable)
        return;
    cell *home = cell_of(variable);
    variable->forwarding = variable;
    home->variable.flags &= ~(uint32_t)HAS_HELPERS;
    arc_release(home);
}

void *arc_clang_retain_cell(byref *variable) {
    cell *home = cell_of(variable);
    if (home)
        return arc_retain(home);

    home = arc_clang_new_cell(variable);
    byref *moved = &home->variable;
    *moved = (byref){home, moved, variable->flags, variable->size};
    /* Forwarded first: the helper may copy a block that uses this same variable. */
    variable->forwarding = moved;
    if (variable->flags & HAS_HELPERS) {
        memcpy(moved + 1, variable + 1, sizeof(byref_helpers));
        byref *unmoved __attribute__((cleanup(end_move))) = variable;
        helpers_of(variable)->keep(moved, variable);
        arc_take(&unmoved);
    } else {
        memcpy(moved + 1, variable + 1, variable->size - sizeof(byref));
    }
    return arc_retain(home);
}

void arc_clang_release_cell(const byref *variable) {
    arc_clang_release(cell_of(variable));
}
