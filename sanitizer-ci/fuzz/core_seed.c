/* The smallest program that passes for one with arcrt. Its core is where the fuzzer of cores
 * starts. It has no C library, and never runs: gdb stops it before its first instruction. */
#include "diag/capture/runtime.h"

static const bool in_use = true;

const arc_dbg_runtime arc_dbg_this_runtime = {.in_use = &in_use};

ARC_DBG_DEFINE_NOTE();

int main(void) {
    return 0;
}
