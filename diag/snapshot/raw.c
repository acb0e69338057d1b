#include "diag/snapshot/raw.h"

#include <string.h>

/* Any table, but for the type of its rows. */
typedef ARC_DBG_VECTOR(void) table;

#define TABLE(name)                                                                                \
    { offsetof(arc_dbg_snapshot, name), sizeof *((arc_dbg_snapshot *)NULL)->name.items }

static const struct {
    size_t offset;
    size_t row_size;
} tables[] = {TABLE(text),     TABLE(objects), TABLE(edges),   TABLE(steps),  TABLE(sites),
              TABLE(calls),    TABLE(modules), TABLE(extras),  TABLE(frames), TABLE(changes),
              TABLE(unlisted), TABLE(holders), TABLE(problems)};

enum {
    TABLES = sizeof tables / sizeof *tables
};

_Static_assert(offsetof(arc_dbg_snapshot, arena) - offsetof(arc_dbg_snapshot, text) ==
                   TABLES * sizeof(table),
               "each table of a snapshot must be listed here");

bool arc_dbg_write_raw(const arc_dbg_snapshot *self, int descriptor,
                       bool (*move)(int, const void *, size_t)) {
    bool written = move(descriptor, &self->summary, sizeof self->summary);
    for (size_t i = 0; written && i < TABLES; i++) {
        table rows;
        memcpy(&rows, (const char *)self + tables[i].offset, sizeof rows);
        written = move(descriptor, &rows.count, sizeof rows.count) &&
                  move(descriptor, rows.items, rows.count * tables[i].row_size);
    }
    return written;
}

/* So that a string which is added again gets the offset that it has. */
static bool index_strings(arc_dbg_snapshot *self) {
    if (self->text.count && self->text.items[self->text.count - 1])
        return false;
    for (size_t at = 1, length = 0; at < self->text.count; at += length + 1) {
        length = strlen(&self->text.items[at]);
        arc_dbg_atom *atom =
            arc_dbg_intern(&self->arena, &self->known_strings, &self->text.items[at], length);
        self->failed |= !atom;
        if (!atom)
            return false;
        atom->value = (void *)at;
    }
    return true;
}

bool arc_dbg_read_raw(arc_dbg_snapshot *self, int descriptor, bool (*move)(int, void *, size_t)) {
    if (!move(descriptor, &self->summary, sizeof self->summary))
        return false;
    for (size_t i = 0; i < TABLES; i++) {
        size_t count = 0;
        if (!move(descriptor, &count, sizeof count) || count >= ARC_DBG_NONE)
            return false;
        table rows = {count ? arc_dbg_arena_new(&self->arena, count, tables[i].row_size) : NULL,
                      count, count};
        self->failed |= count && !rows.items;
        if (self->failed || !move(descriptor, rows.items, count * tables[i].row_size))
            return false;
        memcpy((char *)self + tables[i].offset, &rows, sizeof rows);
    }
    return index_strings(self);
}
