/* A persistent red-black tree, with Okasaki's insertion. A node on the path is updated in place if
 * it is unique, and copied if an older version has it too. */
#include "model.h"

static Tree *share(Tree *tree) {
    return tree ? retain(tree) : NULL;
}

static void drop(Tree *tree) {
    if (tree)
        release(tree);
}

static bool is_red(const Tree *tree) {
    return tree && tree->red;
}

static Tree *make_unique(Tree **link) {
    Tree *tree = *link;
    if (is_unique(tree))
        return tree;
    *link = tree_new(tree->red, share(tree->left), tree->key, tree->value, share(tree->right));
    release(tree);
    return *link;
}

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): a red child is not NULL */
static void rotate_right(Tree **link) {
    Tree *top = *link;
    *link = top->left;
    top->left = (*link)->right;
    (*link)->right = top;
}

static void rotate_left(Tree **link) {
    Tree *top = *link;
    *link = top->right;
    top->right = (*link)->left;
    (*link)->left = top;
}

/* Two red nodes in a row are both on the path, and so are unique. */
static void balance_left(Tree **link) {
    Tree **child = &(*link)->left;
    if (is_red((*child)->right))
        rotate_left(child);
    else if (!is_red((*child)->left))
        return;
    (*child)->left->red = false;
    rotate_right(link);
}

static void balance_right(Tree **link) {
    Tree **child = &(*link)->right;
    if (is_red((*child)->left))
        rotate_right(child);
    else if (!is_red((*child)->right))
        return;
    (*child)->right->red = false;
    rotate_left(link);
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

static void insert(Tree **link, uint32_t key, uint64_t value) {
    if (!*link) {
        *link = tree_new(true, NULL, key, value, NULL);
        return;
    }
    Tree *tree = make_unique(link);
    if (key < tree->key) {
        insert(&tree->left, key, value);
        if (!tree->red && tree->left->red)
            balance_left(link);
    } else if (key > tree->key) {
        insert(&tree->right, key, value);
        if (!tree->red && tree->right->red)
            balance_right(link);
    } else {
        tree->value = value;
    }
}

static uint64_t fold(const Tree *tree, uint64_t sum) {
    return tree ? fold(tree->right, fold(tree->left, sum) * 31 + tree->value + tree->red) : sum;
}

static uint64_t rbtree(uint64_t n) {
    uint64_t random = 4;
    uint64_t sum = 0;
    for (uint64_t round = 0; round < n; round++) {
        Tree *versions[BENCH_TREE_VERSIONS] = {NULL};
        Tree *tree = NULL;
        for (uint64_t i = 0; i < BENCH_TREE_INSERTIONS; i++) {
            insert(&tree, bench_random(&random) % BENCH_TREE_KEYS, i);
            tree->red = false;
            if (i % BENCH_TREE_STRIDE == 0) {
                Tree **version = &versions[i / BENCH_TREE_STRIDE % BENCH_TREE_VERSIONS];
                drop(*version);
                *version = retain(tree);
            }
        }
        sum = fold(tree, fold(versions[0], sum));
        release(tree);
        for (size_t i = 0; i < BENCH_TREE_VERSIONS; i++)
            drop(versions[i]);
    }
    return sum;
}

void offer_rbtree(void) {
    bench_offer("rbtree", rbtree);
}
