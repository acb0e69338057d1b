/* The death of a collection's garbage: the steps of arc/death/death.h, each for all of its objects
 * before the next. Each object has one more reference meanwhile, the runtime's, so none dies of an
 * edge's release. Once all are empty, any other reference is a resurrection. */
#ifndef WEAK_GARBAGE_H
#define WEAK_GARBAGE_H

#include "weak/survey.h"

typedef struct arc_garbage {
    arc_node *nodes; /* the survey's */
    size_t count;
    struct arc_doomed *by_depth; /* NULL unless some of it owns the type of some other */
    uint32_t shapes;             /* of all of it, or-ed together */
} arc_garbage;

/* Unmarks a survey whose garbage has been found, and takes step 1. Only traverse hooks run. There
 * is no garbage if the survey failed, or fails here. */
arc_garbage arc_garbage_begin(arc_survey *survey);

/* The other steps. */
void arc_garbage_end(const arc_garbage *garbage);

#endif
