/* The part of tests/support that WASI needs its host's help for. run.mjs is that host. */
#include "support/support.h"

#define FROM_HOST(name) __attribute__((import_module("suites"), import_name(#name)))

/* Calls `action` as a forked child would: the memory is put back afterwards, apart from the `size`
 * bytes at `kept`. The action may end early by host_leave_copy. */
FROM_HOST(run_in_copy) void host_run_in_copy(void (*action)(void), void *kept, size_t size);
FROM_HOST(leave_copy) void host_leave_copy(void);

/* What is written to stderr goes to this descriptor from now on. */
FROM_HOST(send_stderr_to) void host_send_stderr_to(int descriptor);

static struct {
    arc_fault_kind kind;
    char message[8192];
} caught;

static void keep_fault(const arc_fault *fault) {
    caught.kind = fault->kind;
    (void)snprintf(caught.message, sizeof caught.message, "%s", fault->message);
    host_leave_copy();
}

const char *expect_fault(void (*action)(void), arc_fault_kind kind, const char *text) {
    memset(&caught, 0, sizeof caught);
    arc_fault_handler before = arc_set_fault_handler(keep_fault);
    host_run_in_copy(action, &caught, sizeof caught);
    arc_set_fault_handler(before);
    ck_assert_msg(caught.kind == kind, "wanted fault %d with \"%s\"; got %d, \"%s\"", (int)kind,
                  text, (int)caught.kind, caught.message);
    ck_assert_contains(caught.message, text);
    return caught.message;
}

/* The one stack is smaller than the 128 KiB that other targets use for this. */
void run_on_small_stack(void *(*body)(void *), void *argument) {
    body(argument);
}

FILE *lacking_tmpfile(void) {
    static unsigned files;
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%u", getenv("SUITE_SCRATCH"), files++);
    return fopen(path, "w+");
}

enum {
    FIRST_STDERR = 1000
};

int lacking_dup(int descriptor) {
    ck_assert_int_eq(descriptor, STDERR_FILENO);
    return FIRST_STDERR;
}

int lacking_dup2(int from, int to) {
    ck_assert_int_eq(to, STDERR_FILENO);
    host_send_stderr_to(from == FIRST_STDERR ? STDERR_FILENO : from);
    return to;
}
