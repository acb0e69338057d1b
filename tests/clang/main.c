/* The part of the test program that is ordinary C. */
#include "clang/model.h"

char deaths[64];
static size_t died;

size_t death_count(void) {
    return __atomic_load_n(&died, __ATOMIC_RELAXED);
}

void note_death(char id) {
    __atomic_add_fetch(&died, 1, __ATOMIC_RELAXED);
    if (id)
        deaths[strlen(deaths)] = id;
}

static void plain_finalize(void *self) {
    note_death(((Plain *)self)->id);
}

ARC_TYPE(Plain, ARC_FIELDS(ARC_STRONG(Plain, next)), .finalize = plain_finalize);

Plain *plain_new(char id) {
    Plain *plain = arc_new(Plain);
    plain->id = id;
    return plain;
}

void use(const void *value) {
    (void)value;
}

void *call_without_arc(void *(*function)(void)) {
    void *volatile result = function();
    return result;
}

void *same_without_arc(void *value) {
    return value;
}

void expect_cycle(size_t cycle, const char *text) {
    char *report = NULL;
    size_t size = 0;
    arc_diag_counts counts;
    arc_diag_options options = {.out = open_memstream(&report, &size)};
    arc_diag_result result = arc_diag_check(&options, &counts);
    ck_assert_int_eq(fclose(options.out), 0);
    ck_assert_int_eq(result, arc_diag_enabled() ? ARC_DIAG_LEAKS : ARC_DIAG_UNAVAILABLE);
    if (arc_diag_enabled()) {
        ck_assert_contains(report, text);
        ck_assert_uint_eq(counts.cycle, cycle);
    }
    free(report);
}

static const TTest *all[128];
static size_t all_count;

void add_tests(const TTest *const *tests, size_t count) {
    if (all_count + count > sizeof all / sizeof(void *))
        abort();
    memcpy(all + all_count, tests, count * sizeof(void *));
    all_count += count;
}

int main(void) {
    return run_suite("clang", all, all_count);
}
