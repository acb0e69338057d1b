/* The C workloads are written once, against a model.h that each C worker has its own of. A model
 * defines the object types, their constructors, which consume the references that they are given,
 * and `retain`, `release`, `publish`, `is_unique`, and `constant` for an object that is kept for
 * good. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness.h"

typedef enum ExprKind {
    NUMBER,
    VARIABLE,
    BINARY,
    CALL
} ExprKind;

/* The sum of the keys of the cache entries that have been finalized. */
extern uint64_t finalized_keys;

void offer_trees(void);
void offer_counting(void); /* needs weak references and thread-safe counts */
void offer_readers(void);  /* needs thread-safe counts */
void offer_syntax(void);
void offer_stores(void);
void offer_rbtree(void);
void offer_derive(void);
void offer_queens(void);
void offer_strings(void);

/* arcrt alone */
void offer_variants(void);
void offer_idioms(void);
void offer_tiers(void);
void offer_memory(void);
void offer_analysis(void);
void offer_service(void);

#endif
