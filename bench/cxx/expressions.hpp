// The expressions that the syntax tree and the derivatives have in common.
#ifndef BENCH_EXPRESSIONS_HPP
#define BENCH_EXPRESSIONS_HPP

#include "model.hpp"

#include <array>

enum class Kind {
    number,
    variable,
    binary,
    call
};

struct Expr : CountedBase {
    explicit Expr(Kind which) : kind(which) {}
    Kind kind;
};
EDGES(Expr);

struct Atom final : Expr {
    Atom(Kind which, uint64_t initial) : Expr(which), value(initial) {}
    uint64_t value;
};
EDGES(Atom);

struct Binary final : Expr {
    Binary(Ptr<Expr> &&first, uint64_t code, Ptr<Expr> &&second)
        : Expr(Kind::binary), left(std::move(first)), op(code), right(std::move(second)) {}
    Ptr<Expr> left;
    uint64_t op;
    Ptr<Expr> right;
};
EDGES(Binary, left, right);

inline uint64_t value_of(const Expr &atom) {
    return static_cast<const Atom &>(atom).value;
}

#endif
