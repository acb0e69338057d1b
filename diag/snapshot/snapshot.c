#include "diag/snapshot/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEP_NAME = 255,
    MAX_PROBLEMS = 50
};

static arc_dbg_string add_bytes(arc_dbg_snapshot *self, const char *bytes, size_t length) {
    arc_dbg_atom *atom = arc_dbg_intern(&self->arena, &self->known_strings, bytes, length);
    if (atom && !atom->value) {
        if (self->text.count == 0)
            ARC_DBG_ADD_ROW(self, text, 0);
        atom->value = (void *)(uintptr_t)self->text.count;
        for (size_t i = 0; i <= length; i++)
            ARC_DBG_ADD_ROW(self, text, atom->bytes[i]);
    }
    self->failed |= !atom;
    return atom && !self->failed ? (arc_dbg_string)(uintptr_t)atom->value : 0;
}

arc_dbg_string arc_dbg_add_string(arc_dbg_snapshot *self, const char *bytes) {
    return add_bytes(self, bytes, strlen(bytes));
}

uint32_t arc_dbg_add_step(arc_dbg_snapshot *self, const char *type, const char *field) {
    arc_dbg_step_row step = {.type = add_bytes(self, type, strnlen(type, MAX_STEP_NAME))};
    step.field = add_bytes(self, field, strnlen(field, MAX_STEP_NAME));
    uint64_t key = (uint64_t)step.type << 32 | step.field;
    uintptr_t number = (uintptr_t)arc_dbg_map_get(&self->known_steps, key); /* the index, plus 1 */
    if (!number) {
        ARC_DBG_ADD_ROW(self, steps, step);
        number = self->steps.count;
        if (!self->failed)
            self->failed = !arc_dbg_map_put(&self->arena, &self->known_steps, key, (void *)number);
    }
    return (uint32_t)number - 1;
}

void arc_dbg_add_problem(arc_dbg_snapshot *self, const char *type, const char *field,
                         const char *problem, const char *other) {
    if (self->problems.count == MAX_PROBLEMS)
        return;
    char text[1024];
    (void)snprintf(text, sizeof text, "%s.%s %s%s", type, field, problem, other);
    arc_dbg_string sentence = arc_dbg_add_string(self, text);
    for (size_t i = 0; i < self->problems.count; i++)
        if (self->problems.items[i] == sentence)
            return;
    ARC_DBG_ADD_ROW(self, problems, sentence);
}

static int by_object(const void *object, const void *row) {
    uint32_t wanted = *(const uint32_t *)object;
    uint32_t found = ((const arc_dbg_holder_row *)row)->object;
    return (wanted > found) - (wanted < found);
}

arc_dbg_holder_row *arc_dbg_holder_of(const arc_dbg_snapshot *self, uint32_t object) {
    return self->holders.count ? bsearch(&object, self->holders.items, self->holders.count,
                                         sizeof(arc_dbg_holder_row), by_object)
                               : NULL;
}

void arc_dbg_snapshot_free(arc_dbg_snapshot *self) {
    arc_dbg_arena_free_all(&self->arena);
    *self = (arc_dbg_snapshot){0};
}
