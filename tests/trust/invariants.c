/* The runtime that the suites run on asserts its invariants. */
#include "arc/base/assert.h"
#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(a_broken_invariant_aborts_and_says_where)
{
    FILE *errors = tmpfile();
    int pages = 1;
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        ARC_ASSERT(pages == 1);
        ARC_ASSERT(pages == 2);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);

    char line[1024];
    rewind(errors);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, errors));
    ck_assert_contains(line, "arcrt: broken invariant at ");
    ck_assert_contains(line, "invariants.c:");
    ck_assert_contains(line, ": pages == 2\n");
    fclose(errors);
}
END_TEST

SUITE("invariants", a_broken_invariant_aborts_and_says_where)
