/* The arc_diag_ calls of the Release library. None of them may pass for a clean result. */
#include <arcrt.h>

bool arc_diag_enabled(void) {
    return false;
}

void arc_diag_root(const void *slot) {
    (void)slot;
}

void arc_diag_unroot(const void *slot) {
    (void)slot;
}

uint64_t arc_diag_checkpoint(void) {
    return 0;
}

arc_diag_result arc_diag_check(const arc_diag_options *options, arc_diag_counts *counts) {
    (void)options;
    if (counts)
        *counts = (arc_diag_counts){0};
    return ARC_DIAG_UNAVAILABLE;
}

ptrdiff_t arc_diag_census(uint64_t since, arc_diag_usage *rows, size_t capacity) {
    (void)since;
    (void)rows;
    (void)capacity;
    return -1;
}

uint32_t arc_impl_diag_site(void) {
    return 0;
}

void arc_impl_diag_warn(const char *message, const char *verb, uint32_t site) {
    (void)message;
    (void)verb;
    (void)site;
}

static bool refuse_call(const char *call) {
    (void)fprintf(stderr,
                  "arcrt: %s needs the Debug library: link arcrt-debug, or run under arc-leaks\n",
                  call);
    return false;
}

bool arc_diag_expect_no_leaks(uint64_t since) {
    (void)since;
    return refuse_call("arc_diag_expect_no_leaks");
}

bool arc_diag_expect_dead(arc_weak observer) {
    (void)observer;
    return refuse_call("arc_diag_expect_dead");
}
