/* Symbolic rewriting: repeated derivatives, by constructors that simplify. They consume their
 * arguments. Numbers are modulo 2^64. A power is a number's, or else it is a power of e. */
#include "model.h"

enum {
    ADD,
    MULTIPLY,
    POWER
};

/* The program's closed terms, which a compiler makes once. */
static Expr *zero, *one, *minus_one, *x, *e;

static uint64_t value_of(const Expr *atom) {
    return ((const Atom *)atom)->value;
}

static bool is_number(const Expr *expr, uint64_t value) {
    return expr->kind == NUMBER && value_of(expr) == value;
}

static const Binary *match(const Expr *expr, uint64_t op) {
    return expr->kind == BINARY && ((const Binary *)expr)->op == op ? (const Binary *)expr : NULL;
}

/* Returns `result`, and releases `used`. */
static Expr *after(Expr *result, Expr *used) {
    release(used);
    return result;
}

/* NOLINTBEGIN(clang-analyzer-*): it cannot follow the counts, or see that no term is NULL */
static Expr *add(Expr *a, Expr *b) {
    if (a->kind == NUMBER && b->kind == NUMBER)
        return after(after(atom_new(NUMBER, value_of(a) + value_of(b)), b), a);
    if (is_number(a, 0))
        return after(b, a);
    if (b->kind == NUMBER)
        return add(b, a);
    const Binary *sum = match(a, ADD);
    if (sum)
        return after(add(retain(sum->left), add(retain(sum->right), b)), a);
    return binary_new(a, ADD, b);
}

static Expr *multiply(Expr *a, Expr *b) {
    if (a->kind == NUMBER && b->kind == NUMBER)
        return after(after(atom_new(NUMBER, value_of(a) * value_of(b)), b), a);
    if (is_number(a, 0))
        return after(a, b);
    if (is_number(a, 1))
        return after(b, a);
    if (b->kind == NUMBER)
        return multiply(b, a);
    const Binary *product = match(a, MULTIPLY);
    if (product)
        return after(multiply(retain(product->left), multiply(retain(product->right), b)), a);
    return binary_new(a, MULTIPLY, b);
}

static Expr *derivative(Expr *expr) {
    if (expr->kind != BINARY)
        return retain(expr == x ? one : zero);
    const Binary *binary = (const Binary *)expr;
    Expr *f = binary->left;
    Expr *g = binary->right;
    if (binary->op == ADD) {
        Expr *first = derivative(f);
        return add(first, derivative(g));
    }
    if (binary->op == MULTIPLY) {
        Expr *first = multiply(retain(f), derivative(g));
        return add(first, multiply(retain(g), derivative(f)));
    }
    if (f == e)
        return multiply(retain(expr), derivative(g));
    Expr *lower = binary_new(retain(f), POWER, add(retain(g), retain(minus_one)));
    Expr *outer = multiply(retain(g), lower);
    return multiply(outer, derivative(f));
}
/* NOLINTEND(clang-analyzer-*) */

static uint64_t digest(const Expr *expr) {
    if (expr->kind != BINARY)
        return value_of(expr);
    const Binary *binary = (const Binary *)expr;
    return digest(binary->left) * 31 + (digest(binary->right) ^ binary->op);
}

/* e^(x * x) / (1 + x * x) */
static Expr *formula(void) {
    Expr *square = multiply(retain(x), retain(x));
    Expr *growth = binary_new(retain(e), POWER, retain(square));
    return multiply(growth, binary_new(add(retain(one), square), POWER, retain(minus_one)));
}

static uint64_t derive(uint64_t n) {
    if (!zero) {
        zero = constant(atom_new(NUMBER, 0));
        one = constant(atom_new(NUMBER, 1));
        minus_one = constant(atom_new(NUMBER, UINT64_MAX));
        x = constant(atom_new(VARIABLE, 2));
        e = constant(atom_new(VARIABLE, 3));
    }
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Expr *expr = formula();
        for (unsigned order = 0; order < BENCH_DERIVATIVES; order++)
            expr = after(derivative(expr), expr);
        sum += digest(expr);
        release(expr);
    }
    return sum;
}

void offer_derive(void) {
    bench_offer("derive", derive);
}
