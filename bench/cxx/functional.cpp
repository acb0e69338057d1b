// The red-black tree, the derivatives and the queens.
#include "expressions.hpp"

namespace {

struct Tree final : Counted<Tree> {
    Tree(uint32_t name, uint64_t initial) : key(name), value(initial) {}
    bool red = true;
    uint32_t key;
    uint64_t value;
    Ptr<Tree> left, right;
};
EDGES(Tree, left, right);

using Side = Ptr<Tree> Tree::*;

bool is_red(const Ptr<Tree> &tree) {
    return tree && tree->red;
}

// Lifts the child on the side `near`.
template <Side near, Side far>
void rotate(Ptr<Tree> &link) {
    Ptr<Tree> &down = (*link).*near;
    Ptr<Tree> &across = (*down).*far;
    link.swap(down);
    down.swap(across);
}

template <Side near, Side far>
void balance(Ptr<Tree> &link) {
    Ptr<Tree> &child = (*link).*near;
    if (is_red((*child).*far))
        rotate<far, near>(child);
    else if (!is_red((*child).*near))
        return;
    ((*child).*near)->red = false;
    rotate<near, far>(link);
}

void insert(Ptr<Tree> &link, uint32_t key, uint64_t value) {
    if (!link) {
        link = make<Tree>(key, value);
        return;
    }
    if (!is_unique(link))
        link = make<Tree>(*link);
    Tree &tree = *link;
    if (key < tree.key) {
        insert(tree.left, key, value);
        if (!tree.red && tree.left->red)
            balance<&Tree::left, &Tree::right>(link);
    } else if (key > tree.key) {
        insert(tree.right, key, value);
        if (!tree.red && tree.right->red)
            balance<&Tree::right, &Tree::left>(link);
    } else {
        tree.value = value;
    }
}

uint64_t fold(const Tree *tree, uint64_t sum) {
    if (!tree)
        return sum;
    return fold(tree->right.get(), fold(tree->left.get(), sum) * 31 + tree->value + tree->red);
}

uint64_t rbtree(uint64_t n) {
    uint64_t random = 4;
    uint64_t sum = 0;
    for (uint64_t round = 0; round < n; round++) {
        std::array<Ptr<Tree>, BENCH_TREE_VERSIONS> versions;
        Ptr<Tree> tree;
        for (uint64_t i = 0; i < BENCH_TREE_INSERTIONS; i++) {
            insert(tree, bench_random(&random) % BENCH_TREE_KEYS, i);
            tree->red = false;
            if (i % BENCH_TREE_STRIDE == 0)
                versions[i / BENCH_TREE_STRIDE % BENCH_TREE_VERSIONS] = tree;
        }
        sum = fold(tree.get(), fold(versions[0].get(), sum));
    }
    return sum;
}

enum Operator : uint64_t {
    plus,
    times,
    power
};

bool is_number(const Expr &expr, uint64_t value) {
    return expr.kind == Kind::number && value_of(expr) == value;
}

const Binary *match(const Expr &expr, Operator op) {
    if (expr.kind != Kind::binary)
        return nullptr;
    const auto &binary = static_cast<const Binary &>(expr);
    return binary.op == op ? &binary : nullptr;
}

Ptr<Expr> add(Ptr<Expr> a, Ptr<Expr> b) {
    if (a->kind == Kind::number && b->kind == Kind::number)
        return make<Atom>(Kind::number, value_of(*a) + value_of(*b));
    if (is_number(*a, 0))
        return b;
    if (b->kind == Kind::number)
        return add(std::move(b), std::move(a));
    if (const Binary *sum = match(*a, plus))
        return add(sum->left, add(sum->right, std::move(b)));
    return make<Binary>(std::move(a), plus, std::move(b));
}

Ptr<Expr> multiply(Ptr<Expr> a, Ptr<Expr> b) {
    if (a->kind == Kind::number && b->kind == Kind::number)
        return make<Atom>(Kind::number, value_of(*a) * value_of(*b));
    if (is_number(*a, 0))
        return a;
    if (is_number(*a, 1))
        return b;
    if (b->kind == Kind::number)
        return multiply(std::move(b), std::move(a));
    if (const Binary *product = match(*a, times))
        return multiply(product->left, multiply(product->right, std::move(b)));
    return make<Binary>(std::move(a), times, std::move(b));
}

Ptr<Expr> raise(Ptr<Expr> base, Ptr<Expr> exponent) {
    return make<Binary>(std::move(base), power, std::move(exponent));
}

struct Calculus {
    Ptr<Expr> zero = make<Atom>(Kind::number, 0);
    Ptr<Expr> one = make<Atom>(Kind::number, 1);
    Ptr<Expr> minus_one = make<Atom>(Kind::number, UINT64_MAX);
    Ptr<Expr> x = make<Atom>(Kind::variable, 2);
    Ptr<Expr> e = make<Atom>(Kind::variable, 3);

    [[nodiscard]] Ptr<Expr> derivative(const Ptr<Expr> &expr) const {
        if (expr->kind != Kind::binary)
            return expr == x ? one : zero;
        const auto &binary = static_cast<const Binary &>(*expr);
        const Ptr<Expr> &f = binary.left;
        const Ptr<Expr> &g = binary.right;
        if (binary.op == plus) {
            Ptr<Expr> first = derivative(f);
            return add(std::move(first), derivative(g));
        }
        if (binary.op == times) {
            Ptr<Expr> first = multiply(f, derivative(g));
            return add(std::move(first), multiply(g, derivative(f)));
        }
        if (f == e)
            return multiply(expr, derivative(g));
        Ptr<Expr> outer = multiply(g, raise(f, add(g, minus_one)));
        return multiply(std::move(outer), derivative(f));
    }

    [[nodiscard]] Ptr<Expr> formula() const {
        Ptr<Expr> square = multiply(x, x);
        return multiply(raise(e, square), raise(add(one, square), minus_one));
    }
};

uint64_t digest(const Expr &expr) {
    if (expr.kind != Kind::binary)
        return value_of(expr);
    const auto &binary = static_cast<const Binary &>(expr);
    return digest(*binary.left) * 31 + (digest(*binary.right) ^ binary.op);
}

uint64_t derive(uint64_t n) {
    const Calculus calculus;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Expr> expr = calculus.formula();
        for (unsigned order = 0; order < BENCH_DERIVATIVES; order++)
            expr = calculus.derivative(expr);
        sum += digest(*expr);
    }
    return sum;
}

template <class T>
struct List final : Counted<List<T>> {
    List(T first, Ptr<List> rest) : head(std::move(first)), tail(std::move(rest)) {}
    T head;
    Ptr<List> tail;
};
template <class T>
EDGES(List<T>, head, tail);

using Cons = List<int64_t>;
using Boards = List<Ptr<Cons>>;

bool is_safe(int64_t column, const Cons *board) {
    for (int64_t distance = 1; board; board = board->tail.get(), distance++) {
        if (board->head == column + distance || board->head == column - distance)
            return false;
    }
    return true;
}

Ptr<Cons> without(const Cons *list, const Cons *cell) {
    return list == cell ? cell->tail : make<Cons>(list->head, without(list->tail.get(), cell));
}

void search(const Ptr<Cons> &board, const Cons *unused, Ptr<Boards> &found) {
    if (!unused)
        found = make<Boards>(board, std::move(found));
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot follow the counts
    for (const Cons *cell = unused; cell; cell = cell->tail.get()) {
        if (!is_safe(cell->head, board.get()))
            continue;
        Ptr<Cons> longer = make<Cons>(cell->head, board);
        search(longer, without(unused, cell).get(), found);
    }
}

uint64_t queens(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < n; i++) {
        Ptr<Cons> columns;
        for (int64_t column = 0; column < BENCH_QUEENS; column++)
            columns = make<Cons>(column, std::move(columns));
        Ptr<Boards> found;
        search(nullptr, columns.get(), found);
        for (const Boards *each = found.get(); each; each = each->tail.get()) {
            for (const Cons *cell = each->head.get(); cell; cell = cell->tail.get())
                sum = sum * 31 + static_cast<uint64_t>(cell->head);
        }
    }
    return sum;
}

} // namespace

void offer_functional() {
    bench_offer("rbtree", rbtree);
    bench_offer("derive", derive);
    bench_offer("queens", queens);
}
