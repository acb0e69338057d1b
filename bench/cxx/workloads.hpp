// The C++ workloads are written once, against a model.hpp that names the smart pointer. Each does
// what its namesake in ../c does, where it is described. EDGES lists the members of a class that
// are smart pointers, for a model that needs to know.
#ifndef BENCH_WORKLOADS_HPP
#define BENCH_WORKLOADS_HPP

#include "harness.h"

void offer_basics();
void offer_sharing(); // needs weak references and thread-safe counts
void offer_realistic();
void offer_functional();

#endif
