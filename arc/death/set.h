/* Killing a set of objects together, whatever edges they have to each other: the objects of a
 * region, or a collection's garbage. Each step of death.h is taken for all of the *members* before
 * the next. The caller has taken step 1, which leaves each member one reference more than its edges
 * explain, so none dies of an edge's release. Once all are empty, any other reference is a fault.
 *
 * A member that owns a type keeps its instances' descriptor, and any of its hooks may free that. So
 * if there are such owners, the members die in *waves*, each owner after its instances. */
#ifndef ARC_DEATH_SET_H
#define ARC_DEATH_SET_H

#include "arc/base/core.h"

typedef void arc_member_action(arc_header *member, void *context);

/* A member's place in the waves, with all that step 6 reads of its descriptor: an owner may hold
 * its own instances, which then outlast their descriptor. */
typedef struct arc_ranked_member {
    arc_header *object;
    arc_header *owner;
    void (*reclaim)(void *self);
    size_t number; /* in the order of the set */
    size_t wave;   /* the highest goes first */
    bool owns;
} arc_ranked_member;

typedef struct arc_set {
    /* Calls `act` for each member, which `act` may free. If NULL, there are `count` `members`. */
    void (*each)(const struct arc_set *set, arc_member_action *act, void *context);

    /* If not NULL, it is called once the members are empty. */
    void (*emptied)(const struct arc_set *set);

    arc_header **members;
    size_t count; /* arc_set_rank fills this in too */
    arc_ranked_member *ranked;
    bool may_have_finalizers;
    bool drains; /* after each step, the deaths that it has left waiting are run */
} arc_set;

ARC_INLINE void arc_set_each(const arc_set *set, arc_member_action *act, void *context) {
    if (set->each) {
        set->each(set, act, context);
        return;
    }
    for (arc_header **next = set->members, **end = next + set->count; next != end; next++)
        act(*next, context);
}

/* For a set of `count` members that may have owners among them. `owns`, unless NULL, says which
 * members own the types of objects outside the set, that may die with it. No hook runs, and step 1
 * need not have been taken. False, with nothing changed, for want of memory. */
bool arc_set_rank(arc_set *set, size_t count,
                  bool (*owns)(const arc_set *set, const arc_header *member));

/* Fires the attachments that are due, and takes steps 2 to 6. */
void arc_set_kill(arc_set *set);

#endif
