/* The table of one audit: what each level's clear hook owes to each child. */
#ifndef ARC_DBG_CHECKS_DEBTS_H
#define ARC_DBG_CHECKS_DEBTS_H

#include "arc/base/core.h"

typedef struct arc_dbg_debt {
    uint64_t serial; /* the child's */
    const arc_header *child;
    int64_t releases; /* the edges that traverse reported, less the releases that clear has made */
    uint32_t site;    /* the child's */
    uint16_t version; /* of the child's record, when traverse reported it */
    uint8_t account;  /* which of the type's clear hooks owes it, from 0 for the most derived */
    bool excused;     /* the edge may have changed between traverse and clear */
} arc_dbg_debt;

enum {
    ARC_DBG_FEW_DEBTS = 16
};

/* The debts are in the order that they were added. A few are searched in turn, and more by hash. */
typedef struct arc_dbg_debts {
    arc_dbg_debt *items;
    size_t count;
    size_t capacity;
    size_t expected; /* clear usually releases in the order that traverse reported */
    uint32_t *index; /* NULL for a few; else 2 * capacity slots, each 0 or 1 more than a position */
    arc_dbg_debt few[ARC_DBG_FEW_DEBTS];
} arc_dbg_debts;

void arc_dbg_debts_begin(arc_dbg_debts *self);
void arc_dbg_debts_end(arc_dbg_debts *self);

arc_dbg_debt *arc_dbg_debt_find(arc_dbg_debts *self, uint64_t serial, uint8_t account);

/* Adds a debt that is not there yet, with its other members zero. NULL for want of memory. */
arc_dbg_debt *arc_dbg_debt_add(arc_dbg_debts *self, uint64_t serial, uint8_t account);

#endif
