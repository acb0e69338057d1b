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

// For a model that is not told of edges: a declaration that does nothing, and may be a template's.
#define NO_EDGES(...) NO_EDGES_AT(__LINE__)
#define NO_EDGES_AT(line) NO_EDGES_NAMED(line)
#define NO_EDGES_NAMED(line) using NoEdges##line = void

#endif
