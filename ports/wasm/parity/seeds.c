/* Runs the model test's programs, and prints each one's order of finalizers. In Debug it also
 * prints a report at some of the test's own checks. The argument is the number of seeds. */
#include "plant.h"
#include "support/support.h"

static arc_diag_result check_and_report(const arc_diag_options *options, arc_diag_counts *counts) {
    static unsigned checks;
    if (++checks % 25 == 0)
        (void)arc_diag_check(&(arc_diag_options){.out = stdout, .format = ARC_FORMAT_JSON}, NULL);
    return arc_diag_check(options, counts);
}

#define arc_diag_check check_and_report
#undef SUITE
#define SUITE(name, ...)                                                                           \
    size_t count_tests(void) {                                                                     \
        return sizeof(const TTest *[]){__VA_ARGS__} / sizeof(void *);                              \
    }
#include "arc/model.c" /* NOLINT(bugprone-suspicious-include): its programs are static */

int main(int argc, char **argv) {
    ck_assert_int_eq(argc, 2);
    ck_assert_msg(count_tests() == INTERLEAVED + 1, "the model test has a timing that this lacks");
    for (size_t i = 0; i < ROOTED_HANDLES; i++)
        arc_diag_root(&run.handles[i]);
    for (timing mode = AT_ONCE; mode <= INTERLEAVED; mode++) {
        arc_context *before = mode == ON_A_SHORT_STACK ? enter_short_stack() : NULL;
        for (uint64_t seed = 1; seed <= strtoul(argv[1], NULL, 10); seed++) {
            run_program(seed, mode);
            printf("finalizers of seed %d, timing %d:", (int)seed, (int)mode);
            for (size_t i = 0; i < run.order_length; i++)
                printf(" %d", run.order[i < 2 && is_planted("order") ? 1 - i : i]);
            printf("\n");
        }
        arc_context_free(arc_context_switch(before));
    }
}
