/* The expressions that have one layout in every model. A model defines Expr, then includes this. */
#ifndef BENCH_EXPRESSIONS_H
#define BENCH_EXPRESSIONS_H

typedef struct Atom {
    Expr expr;
    uint64_t value;
} Atom;

typedef struct Binary {
    Expr expr;
    Expr *left;
    uint64_t op;
    Expr *right;
} Binary;

#endif
