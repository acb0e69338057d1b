/* Debug's leak analysis of `n` objects on a small stack: its time, and the size of its report. */
#include "model.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    STACK_BYTES = 128 * 1024
};

static void leak_ring_of(uint64_t length) {
    Node *last = node_new(NULL, NULL);
    Node *first = last;
    for (uint64_t i = 1; i < length; i++)
        first = node_new(first, NULL);
    last->left = first;
}

static void *analyse(void *counts) {
    arc_diag_options options = {.out = tmpfile(), .quiescent = true};
    if (!options.out)
        bench_fail("cannot make a temporary file for the report");
    bench_start();
    arc_diag_result result = arc_diag_check(&options, counts);
    bench_stop();
    if (result != ARC_DIAG_LEAKS)
        bench_fail("the analysis found no leak, or had no memory");
    bench_set_bytes((double)ftell(options.out));
    (void)fclose(options.out);
    return NULL;
}

static uint64_t leak_and_analyse(uint64_t rings, uint64_t length) {
    if (!arc_diag_enabled())
        bench_fail("this workload needs the Debug library");
    for (uint64_t i = 0; i < rings; i++)
        leak_ring_of(length);
    arc_diag_counts counts = {0};
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstacksize(&attributes, STACK_BYTES) != 0 ||
        pthread_create(&thread, &attributes, analyse, &counts) != 0)
        bench_fail("cannot start a thread with a 128 KiB stack");
    pthread_join(thread, NULL);
    if (counts.cycle != rings * length)
        bench_fail("the analysis miscounted the objects on cycles");
    /* The exit report would only repeat the work. */
    bench_report(counts.cycle);
    _Exit(EXIT_SUCCESS);
}

static uint64_t leak_ring(uint64_t n) {
    return leak_and_analyse(1, n);
}

static uint64_t leak_pairs(uint64_t n) {
    return leak_and_analyse((n + 1) / 2, 2);
}

void offer_analysis(void) {
    bench_offer("leak_ring", leak_ring);
    bench_offer("leak_pairs", leak_pairs);
}
