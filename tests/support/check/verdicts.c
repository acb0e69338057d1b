/* Holds the stand-in to the right verdict on each way in which a test can end. */
#include "check.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(returns)
{ ck_assert_str_eq("a", "a"); }

START_TEST(is_wrong)
{ ck_assert_uint_lt(2, 1); }

START_TEST(is_wrong_in_a_child)
{
    if (fork() == 0)
        ck_assert_str_eq("a", "b");
    wait(NULL);
}

START_TEST(exits_with_1)
{ exit(1); }

START_TEST(is_killed)
{ (void)raise(SIGKILL); }

START_TEST(hangs)
{ pause(); }

int main(void) {
    const struct {
        const TTest *test;
        int signal, status, failures;
    } cases[] = {
        {returns, 0, 0, 0},         {returns, SIGKILL, 0, 1}, {returns, 0, 1, 1},
        {is_wrong, 0, 0, 1},        {is_wrong, 0, 1, 1},      {is_wrong_in_a_child, 0, 0, 1},
        {exits_with_1, 0, 0, 1},    {exits_with_1, 0, 1, 0},  {is_killed, 0, 0, 1},
        {is_killed, SIGKILL, 0, 0}, {hangs, SIGKILL, 0, 1}};
    int wrong = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Suite *suite = suite_create("verdicts");
        TCase *tcase = tcase_create("one");
        tcase_set_timeout(tcase, cases[i].test == hangs ? 0.1 : 60);
        check_add_test(tcase, cases[i].test, cases[i].signal, cases[i].status);
        suite_add_tcase(suite, tcase);
        SRunner *runner = srunner_create(suite);
        srunner_run_all(runner, CK_ENV);
        if (srunner_ntests_failed(runner) != cases[i].failures)
            wrong = printf("the verdict on case %zu is wrong\n", i);
        srunner_free(runner);
    }
    return wrong != 0;
}
