/* A local, a region or a collection must end within its call, and so runs deaths that would wait.
 * On a short stack it should run no others, the *bystanders*: one may be the next link of a chain,
 * and to run that there would take stack for every link. */
#ifndef ARC_DEATH_HOLDERS_H
#define ARC_DEATH_HOLDERS_H

#include "arc/base/context.h"

typedef struct arc_bystanders {
    arc_nest *nest; /* NULL if the stack is not short */
    struct arc_bystanders *outer;
    arc_queue nested;
    arc_queue deferred;
} arc_bystanders;

/* On a short stack, takes all the deaths that wait out of their queues, until they are put back. */
void arc_bystanders_take(arc_bystanders *taken);
void arc_bystanders_put_back(arc_bystanders *taken);

/* Runs deaths that wait, until `is_held(subject)` is false or none is left. */
void arc_drain_holders(bool (*is_held)(const void *subject), const void *subject);

/* The same for one object, until only its scope or its set holds it. */
void arc_drain_holders_of(const arc_header *object);

#endif
