/* What the Check suites share. Each test runs in a process of its own. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <arcrt.h>
#include <check.h>
#include <pthread.h>
#include <string.h>

/* Ends a suite's file: SUITE("name", first_test, second_test, ...) defines main. */
#define SUITE(name, ...)                                                                           \
    int main(void) {                                                                               \
        const TTest *const tests[] = {__VA_ARGS__};                                                \
        return run_suite(name, tests, sizeof tests / sizeof(void *));                              \
    }

int run_suite(const char *name, const TTest *const *tests, size_t count);

/* Runs `action` in a child process, and fails the test unless it raises a fault of that kind whose
 * message holds `text`. Returns the whole message, valid until the next call. */
const char *expect_fault(void (*action)(void), arc_fault_kind kind, const char *text);

#define ck_assert_contains(text, part)                                                             \
    ck_assert_msg(strstr(text, part) != NULL, "no \"%s\" in:\n%.3000s", part, text)

/* Without libdw, a report has no files, lines or inlined functions. AT_LINE is then empty, and a
 * function that a test wants to see named needs KEEP_FRAME. */
#ifdef ARC_TEST_NO_LINES
#define AT_LINE(text) ""
#define KEEP_FRAME __attribute__((noinline))
#else
#define AT_LINE(text) text
#define KEEP_FRAME
#endif

pthread_t start_thread(void *(*body)(void *), void *argument);
void *join_thread(pthread_t thread);

/* Runs `body` to its end on a thread with a 128 KiB stack (more under TSan, whose own thread state
 * is taken out of the stack). */
void run_on_small_stack(void *(*body)(void *), void *argument);

/* `full`, divided by ARC_TEST_SCALE_DOWN, which the slow lanes set; at least 1. */
size_t scaled(size_t full);

/* The next number of the seeded sequence that `*state` stands for. */
uint64_t next_random(uint64_t *state);

#endif
