/* A syntax tree, rewritten in passes. Each pass gives one variable a value and folds constants,
 * and shares the subtrees that it leaves alone with the tree before. */
#include "model.h"

static Expr *parse(uint64_t *random, unsigned depth) {
    uint32_t choice = bench_random(random);
    if (depth == 0)
        return choice % 4 ? atom_new(VARIABLE, choice / 4 % BENCH_SYNTAX_VARIABLES)
                          : atom_new(NUMBER, choice);
    if (choice % 4) {
        Expr *left = parse(random, depth - 1);
        return binary_new(left, choice, parse(random, depth - 1));
    }
    Expr *arguments[BENCH_MAX_ARGUMENTS];
    uint32_t count = 1 + choice / 4 % BENCH_MAX_ARGUMENTS;
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = parse(random, depth - 1);
    return call_new(arguments, count);
}

static uint64_t apply(uint64_t left, uint64_t op, uint64_t right) {
    return left * 31 + (right ^ op);
}

static uint64_t value_of(const Expr *atom) {
    return ((const Atom *)atom)->value;
}

/* The rewritten expression, or NULL if it stays as it is. */
static Expr *rewrite(const Expr *expr, uint64_t variable);

static Expr *rewrite_binary(const Binary *binary, uint64_t variable) {
    Expr *left = rewrite(binary->left, variable);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow the malloc model's counts */
    Expr *right = rewrite(binary->right, variable);
    if (!left && !right)
        return NULL;
    left = left ? left : retain(binary->left);
    right = right ? right : retain(binary->right);
    if (left->kind != NUMBER || right->kind != NUMBER)
        return binary_new(left, binary->op, right);
    Expr *folded = atom_new(NUMBER, apply(value_of(left), binary->op, value_of(right)));
    release(right);
    release(left);
    return folded;
}

static Expr *rewrite_call(const Call *call, uint64_t variable) {
    Expr *arguments[BENCH_MAX_ARGUMENTS];
    uint32_t count = call->count;
    bool changed = false;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = rewrite(call->arguments[i], variable);
        changed |= arguments[i] != NULL;
    }
    if (!changed)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = arguments[i] ? arguments[i] : retain(call->arguments[i]);
    return call_new(arguments, count);
}

static Expr *rewrite(const Expr *expr, uint64_t variable) {
    if (expr->kind == BINARY)
        return rewrite_binary((const Binary *)expr, variable);
    if (expr->kind == CALL)
        return rewrite_call((const Call *)expr, variable);
    return expr->kind == VARIABLE && value_of(expr) == variable ? atom_new(NUMBER, variable + 100)
                                                                : NULL;
}

static uint64_t evaluate(const Expr *expr) {
    if (expr->kind == BINARY) {
        const Binary *binary = (const Binary *)expr;
        return apply(evaluate(binary->left), binary->op, evaluate(binary->right));
    }
    if (expr->kind != CALL)
        return value_of(expr);
    const Call *call = (const Call *)expr;
    uint64_t result = 0;
    for (uint32_t i = 0; i < call->count; i++)
        result = apply(result, 0, evaluate(call->arguments[i]));
    return result;
}

static uint64_t syntax(uint64_t n) {
    uint64_t random = 1;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Expr *tree = parse(&random, BENCH_SYNTAX_DEPTH);
        for (uint64_t variable = 0; variable < BENCH_SYNTAX_VARIABLES; variable++) {
            Expr *next = rewrite(tree, variable);
            if (next) {
                release(tree);
                tree = next;
            }
        }
        sum += evaluate(tree);
        release(tree);
    }
    return sum;
}

void offer_syntax(void) {
    bench_offer("syntax", syntax);
}
