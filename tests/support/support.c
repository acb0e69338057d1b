#include "support/support.h"

#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

void tsan_marker(void) __asm__("__tsan_init") __attribute__((weak));
void asan_marker(void) __asm__("__asan_init") __attribute__((weak));

int run_suite(const char *name, const TTest *const *tests, size_t count) {
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(arc_diag_enabled() ? "debug" : "release");
    tcase_set_timeout(all, 300);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* ports/wasm/suites/support.c has its own of what needs fork or a second stack. */
#ifndef __wasi__
static int fault_pipe[2];

/* The kind goes first. The exit status cannot carry it: Valgrind replaces that when it finds the
 * misuse too, or a leak in the child that was cut short. */
static void send_fault(const arc_fault *fault) {
    struct iovec parts[] = {{(void *)&fault->kind, sizeof fault->kind},
                            {(void *)fault->message, strlen(fault->message)}};
    _exit(writev(fault_pipe[1], parts, 2) < 0);
}

const char *expect_fault(void (*action)(void), arc_fault_kind kind, const char *text) {
    static char message[8192];
    ck_assert_int_eq(pipe(fault_pipe), 0);
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        arc_set_fault_handler(send_fault);
        action();
        _exit(0);
    }
    close(fault_pipe[1]);
    arc_fault_kind got = 0;
    ssize_t length = read(fault_pipe[0], &got, sizeof got);
    length = length > 0 ? read(fault_pipe[0], message, sizeof message - 1) : 0;
    message[length > 0 ? length : 0] = '\0';
    close(fault_pipe[0]);
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(got == kind, "wanted fault %d with \"%s\"; got %d, \"%s\" and wait status %#x",
                  (int)kind, text, (int)got, message, (unsigned)status);
    ck_assert_contains(message, text);
    return message;
}

void run_on_small_stack(void *(*body)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_t thread;
    ck_assert_int_eq(pthread_attr_init(&attributes), 0);
    size_t kibibytes = tsan_marker ? 2048 : asan_marker ? 512 : 128;
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, kibibytes << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, body, argument), 0);
    pthread_attr_destroy(&attributes);
    join_thread(thread);
}
#endif

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

void *join_thread(pthread_t thread) {
    void *result = NULL;
    ck_assert_int_eq(pthread_join(thread, &result), 0);
    return result;
}

size_t scaled(size_t full) {
    const char *setting = getenv("ARC_TEST_SCALE_DOWN");
    size_t divisor = setting ? strtoul(setting, NULL, 10) : 1;
    return divisor > 1 ? (full + divisor - 1) / divisor : full;
}

/* SplitMix64. */
uint64_t next_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}
