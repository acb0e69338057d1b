#include "model.h"

int main(int argc, char **argv) {
    offer_trees();
    offer_syntax();
    offer_stores();
    offer_rbtree();
    offer_derive();
    offer_queens();
    offer_strings();
    offer_model();
    return bench_main(argc, argv);
}
