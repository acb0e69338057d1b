/* The cost of arc_context_switch. It is a worker of its own, which --against does not build: a
 * runtime to compare with may have no contexts. */
#include "harness.h"

#include <arcrt.h>

/* Each iteration goes to a fiber's context and back. */
static uint64_t context_switch(uint64_t n) {
    arc_context *context = arc_context_new();
    uint64_t returns = 0;
    for (uint64_t i = 0; i < n; i++)
        returns += arc_context_switch(arc_context_switch(context)) == context;
    arc_context_free(context);
    return returns;
}

int main(int argc, char **argv) {
    bench_offer("context_switch", context_switch);
    return bench_main(argc, argv);
}
