#include "model.hpp"

int main(int argc, char **argv) {
    offer_basics();
    offer_realistic();
    offer_functional();
    offer_model();
    return bench_main(argc, argv);
}
