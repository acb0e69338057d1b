/* A collector's list of candidates. Each is an observer's bits, so a candidate's death need not
 * find the list: it only leaves an item that is no longer current. */
#ifndef WEAK_COLLECTOR_CANDIDATES_H
#define WEAK_COLLECTOR_CANDIDATES_H

#include "arc/os/lock.h"

typedef struct arc_candidate_block {
    size_t capacity;
    size_t count;
    size_t old; /* the first this many have been through a collection */
    uint64_t items[];
} arc_candidate_block;

typedef struct arc_candidates {
    arc_candidate_block *block;  /* NULL until the first is added */
    arc_candidate_block *lender; /* see arc_candidates_lend */
    size_t lent;
    size_t added;    /* since the last collection */
    size_t doubtful; /* items that may repeat another */
    arc_spin lock;   /* taken only to add to a shared collector */
} arc_candidates;

/* `may_repeat` says that the object had a registry entry already. False for want of memory. */
bool arc_candidates_add(arc_candidates *list, uint64_t bits, bool may_repeat, bool shared);

/* Takes the last `count` items off the list, and makes the rest old. Returns where those items are
 * until arc_candidates_take_back, whatever is added meanwhile. */
uint64_t *arc_candidates_lend(arc_candidates *list, size_t count);
void arc_candidates_take_back(arc_candidates *list, bool shared);

/* Gives back room that neither the items nor `expected` more would need. */
void arc_candidates_shrink(arc_candidates *list, size_t expected);

size_t arc_candidates_size(const arc_candidates *list);
void arc_candidates_free(arc_candidates *list);

#endif
