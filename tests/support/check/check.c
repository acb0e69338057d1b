#include "check.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#ifndef __wasi__
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#endif

enum {
    MAX_TESTS = 256,
    MAX_GROUPS = 8
};

typedef struct entry {
    const TTest *test;
    int signal;
    int status;
} entry;

struct TCase {
    double timeout;
    void (*setup)(void);
    void (*teardown)(void);
    size_t count;
    entry entries[MAX_TESTS];
};

struct Suite {
    const char *name;
    size_t count;
    TCase *cases[MAX_GROUPS];
};

struct SRunner {
    int ran;
    int failed;
    size_t count;
    Suite *suites[MAX_GROUPS];
};

/* Shared with the test's process and its children, any of which may fail an assertion. */
static bool *assertion_failed;

void check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    if (assertion_failed)
        *assertion_failed = true;
    _exit(EXIT_FAILURE);
}

void check_same_text(const char *file, int line, const char *a, const char *b) {
    if (!a || !b || strcmp(a, b) != 0)
        check_fail(file, line, "\"%s\" is not \"%s\"", a ? a : "(null)", b ? b : "(null)");
}

static void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

TCase *tcase_create(const char *name) {
    (void)name;
    TCase *tcase = zeroed(sizeof *tcase);
    tcase->timeout = 4;
    return tcase;
}

void tcase_set_timeout(TCase *tcase, double seconds) {
    tcase->timeout = seconds;
}

void tcase_add_checked_fixture(TCase *tcase, void (*setup)(void), void (*teardown)(void)) {
    ck_assert(!tcase->setup && !tcase->teardown);
    tcase->setup = setup;
    tcase->teardown = teardown;
}

void check_add_test(TCase *tcase, const TTest *test, int signal, int status) {
    ck_assert_uint_lt(tcase->count, MAX_TESTS);
    tcase->entries[tcase->count++] = (entry){test, signal, status};
}

Suite *suite_create(const char *name) {
    Suite *suite = zeroed(sizeof *suite);
    suite->name = name;
    return suite;
}

void suite_add_tcase(Suite *suite, TCase *tcase) {
    ck_assert_uint_lt(suite->count, MAX_GROUPS);
    suite->cases[suite->count++] = tcase;
}

SRunner *srunner_create(Suite *suite) {
    SRunner *runner = zeroed(sizeof *runner);
    srunner_add_suite(runner, suite);
    return runner;
}

void srunner_add_suite(SRunner *runner, Suite *suite) {
    ck_assert_uint_lt(runner->count, MAX_GROUPS);
    runner->suites[runner->count++] = suite;
}

static _Noreturn void run_here(const TCase *tcase, const entry *item) {
    if (tcase->setup)
        tcase->setup();
    item->test->run();
    if (tcase->teardown)
        tcase->teardown();
    exit(EXIT_SUCCESS);
}

#ifdef __wasi__
static const char *run_apart(const TCase *tcase, const entry *item) {
    (void)tcase;
    (void)item;
    return "there is no fork here; set CK_LIST or CK_RUN_TEST";
}
#else
/* Returns false if the time runs out first. SIGCHLD must be blocked. */
static bool wait_for(pid_t child, const sigset_t *signals, double seconds, int *status) {
    struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (waitpid(child, status, WNOHANG) != child)
        if (sigtimedwait(signals, NULL, &limit) < 0 && errno == EAGAIN)
            return false;
    return true;
}

/* Returns what went wrong, or NULL. */
static const char *run_apart(const TCase *tcase, const entry *item) {
    static char why[64];
    assertion_failed = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, &before);
    (void)fflush(NULL);
    pid_t child = assertion_failed == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        perror("cannot start a test");
        exit(EXIT_FAILURE);
    }
    if (child == 0) {
        setpgid(0, 0);
        sigprocmask(SIG_SETMASK, &before, NULL);
        run_here(tcase, item);
    }
    setpgid(child, child);
    int status = 0;
    bool ended = wait_for(child, &signals, tcase->timeout, &status);
    kill(-child, SIGKILL);
    if (!ended)
        waitpid(child, &status, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    bool failed = *assertion_failed;
    munmap(assertion_failed, 1);
    assertion_failed = NULL;

    if (failed || !ended)
        return failed ? "an assertion failed" : "timed out";
    bool killed = WIFSIGNALED(status);
    int number = killed ? WTERMSIG(status) : WEXITSTATUS(status);
    if (killed ? number == item->signal : !item->signal && number == item->status)
        return NULL;
    (void)snprintf(why, sizeof why, "ended with %s %d", killed ? "signal" : "status", number);
    return why;
}
#endif

static void run_case(SRunner *runner, const Suite *suite, const TCase *tcase) {
    const char *only = getenv("CK_RUN_TEST");
    for (const entry *item = tcase->entries; item < tcase->entries + tcase->count; item++) {
        if (getenv("CK_LIST")) {
            (void)puts(item->test->name);
        } else if (!only) {
            const char *why = run_apart(tcase, item);
            runner->ran++;
            runner->failed += why != NULL;
            if (why)
                (void)fprintf(stderr, "FAIL %s: %s: %s\n", suite->name, item->test->name, why);
        } else if (strcmp(only, item->test->name) == 0) {
            run_here(tcase, item);
        }
    }
}

void srunner_run_all(SRunner *runner, enum print_output output) {
    (void)output;
    for (size_t i = 0; i < runner->count; i++)
        for (size_t j = 0; j < runner->suites[i]->count; j++)
            run_case(runner, runner->suites[i], runner->suites[i]->cases[j]);
    if (getenv("CK_LIST"))
        return;
    ck_assert_msg(runner->ran > 0, "no test was run");
    (void)printf("%d tests, %d failed\n", runner->ran, runner->failed);
}

int srunner_ntests_failed(SRunner *runner) {
    return runner->failed;
}

void srunner_free(SRunner *runner) {
    for (size_t i = 0; i < runner->count; i++) {
        for (size_t j = 0; j < runner->suites[i]->count; j++)
            free(runner->suites[i]->cases[j]);
        free(runner->suites[i]);
    }
    free(runner);
}
