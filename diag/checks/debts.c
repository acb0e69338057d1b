#include "diag/checks/debts.h"

#include "diag/support/map.h"

#include <stdlib.h>
#include <string.h>

void arc_dbg_debts_begin(arc_dbg_debts *self) {
    self->items = self->few;
    self->count = self->expected = 0;
    self->capacity = ARC_DBG_FEW_DEBTS;
    self->index = NULL;
}

void arc_dbg_debts_end(arc_dbg_debts *self) {
    if (self->index)
        free(self->items);
}

ARC_INLINE bool is_debt(const arc_dbg_debt *debt, uint64_t serial, uint8_t account) {
    return debt->serial == serial && debt->account == account;
}

/* The slot of the index that has the debt, or the empty one where it would go. */
static uint32_t *slot_for(const arc_dbg_debts *self, uint64_t serial, uint8_t account) {
    for (size_t at = arc_dbg_mix(0, serial);; at++) {
        uint32_t *slot = &self->index[at & (2 * self->capacity - 1)];
        if (!*slot || is_debt(&self->items[*slot - 1], serial, account))
            return slot;
    }
}

arc_dbg_debt *arc_dbg_debt_find(arc_dbg_debts *self, uint64_t serial, uint8_t account) {
    size_t at = self->expected;
    if (at >= self->count || !is_debt(&self->items[at], serial, account)) {
        if (self->index)
            at = (size_t)*slot_for(self, serial, account) - 1;
        else
            for (at = 0; at < self->count && !is_debt(&self->items[at], serial, account);)
                at++;
    }
    if (at >= self->count)
        return NULL;
    self->expected = at + 1;
    return &self->items[at];
}

/* The debts and their index are one block. */
static ARC_NOINLINE bool grow(arc_dbg_debts *self) {
    size_t capacity = 4 * self->capacity;
    arc_dbg_debt *items =
        capacity < UINT32_MAX ? malloc(capacity * (sizeof *items + 2 * sizeof(uint32_t))) : NULL;
    if (!items)
        return false;
    memcpy(items, self->items, self->count * sizeof *items);
    arc_dbg_debts_end(self);
    self->items = items;
    self->capacity = capacity;
    self->index = memset(items + capacity, 0, 2 * capacity * sizeof(uint32_t));
    for (uint32_t i = 0; i < self->count; i++)
        *slot_for(self, items[i].serial, items[i].account) = i + 1;
    return true;
}

arc_dbg_debt *arc_dbg_debt_add(arc_dbg_debts *self, uint64_t serial, uint8_t account) {
    if (ARC_UNLIKELY(self->count == self->capacity) && !grow(self))
        return NULL;
    arc_dbg_debt *added = &self->items[self->count++];
    *added = (arc_dbg_debt){.serial = serial, .account = account};
    if (self->index)
        *slot_for(self, serial, account) = (uint32_t)self->count;
    return added;
}
