/* A stand-in for the Check library, for targets that lack it: only what the suites here use.
 *
 * Each test runs in a process of its own. These variables change that:
 *
 *   CK_LIST=1          print the tests' names, one a line, and run none
 *   CK_RUN_TEST=NAME   run only that test, in this process; the exit status says how it went
 *
 * Where there is no fork, one of the two must be set, and a driver starts the processes. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TTest {
    const char *name;
    void (*run)(void);
} TTest;

typedef struct TCase TCase;
typedef struct Suite Suite;
typedef struct SRunner SRunner;

enum print_output {
    CK_ENV
};

#define START_TEST(name)                                                                           \
    static void name##_body(void);                                                                 \
    static const TTest name##_test = {#name, name##_body};                                         \
    static const TTest *const name = &name##_test;                                                 \
    static void name##_body(void)
#define END_TEST

TCase *tcase_create(const char *name);
void tcase_set_timeout(TCase *tcase, double seconds);
void tcase_add_checked_fixture(TCase *tcase, void (*setup)(void), void (*teardown)(void));

/* The test passes if `signal` ends it or, when that is 0, if it exits with `status`. */
void check_add_test(TCase *tcase, const TTest *test, int signal, int status);
#define tcase_add_test(tcase, test) check_add_test(tcase, test, 0, 0)
#define tcase_add_test_raise_signal(tcase, test, signal) check_add_test(tcase, test, signal, 0)
#define tcase_add_exit_test(tcase, test, status) check_add_test(tcase, test, 0, status)

Suite *suite_create(const char *name);
void suite_add_tcase(Suite *suite, TCase *tcase);

SRunner *srunner_create(Suite *suite);
void srunner_add_suite(SRunner *runner, Suite *suite);
void srunner_run_all(SRunner *runner, enum print_output output);
int srunner_ntests_failed(SRunner *runner);
void srunner_free(SRunner *runner);

__attribute__((noreturn, format(printf, 3, 4))) void check_fail(const char *file, int line,
                                                                const char *format, ...);

#define ck_abort_msg(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)
#define ck_assert_msg(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))
#define ck_assert(condition) ck_assert_msg(condition, "%s is false", #condition)

/* `holds` speaks of the two values as check_a and check_b. */
#define CHECK_PAIR(type, format, a, b, text, holds)                                                \
    do {                                                                                           \
        type check_a = (a);                                                                        \
        type check_b = (b);                                                                        \
        ck_assert_msg(holds, "%s is false: " format " and " format, text, check_a, check_b);       \
    } while (0)
#define CHECK_ORDER(type, format, a, op, b)                                                        \
    CHECK_PAIR(type, format, a, b, #a " " #op " " #b, check_a op check_b)

#define ck_assert_int_eq(a, b) CHECK_ORDER(intmax_t, "%jd", a, ==, b)
#define ck_assert_int_ne(a, b) CHECK_ORDER(intmax_t, "%jd", a, !=, b)
#define ck_assert_int_lt(a, b) CHECK_ORDER(intmax_t, "%jd", a, <, b)
#define ck_assert_int_le(a, b) CHECK_ORDER(intmax_t, "%jd", a, <=, b)
#define ck_assert_int_gt(a, b) CHECK_ORDER(intmax_t, "%jd", a, >, b)
#define ck_assert_int_ge(a, b) CHECK_ORDER(intmax_t, "%jd", a, >=, b)
#define ck_assert_uint_eq(a, b) CHECK_ORDER(uintmax_t, "%ju", a, ==, b)
#define ck_assert_uint_ne(a, b) CHECK_ORDER(uintmax_t, "%ju", a, !=, b)
#define ck_assert_uint_lt(a, b) CHECK_ORDER(uintmax_t, "%ju", a, <, b)
#define ck_assert_uint_le(a, b) CHECK_ORDER(uintmax_t, "%ju", a, <=, b)
#define ck_assert_uint_gt(a, b) CHECK_ORDER(uintmax_t, "%ju", a, >, b)
#define ck_assert_uint_ge(a, b) CHECK_ORDER(uintmax_t, "%ju", a, >=, b)
#define ck_assert_ptr_eq(a, b) CHECK_ORDER(const void *, "%p", a, ==, b)
#define ck_assert_ptr_ne(a, b) CHECK_ORDER(const void *, "%p", a, !=, b)
#define ck_assert_ptr_null(a) ck_assert_ptr_eq(a, NULL)
#define ck_assert_ptr_nonnull(a) ck_assert_ptr_ne(a, NULL)
#define ck_assert_double_eq_tol(a, b, tolerance)                                                   \
    CHECK_PAIR(double, "%g", a, b, #a " is near " #b,                                              \
               check_a - check_b < (tolerance) && check_b - check_a < (tolerance))
#define ck_assert_mem_eq(a, b, size)                                                               \
    ck_assert_msg(memcmp(a, b, size) == 0, "the bytes of %s and %s differ", #a, #b)

void check_same_text(const char *file, int line, const char *a, const char *b);
#define ck_assert_str_eq(a, b) check_same_text(__FILE__, __LINE__, a, b)

#ifdef __cplusplus
}
#endif

#endif
