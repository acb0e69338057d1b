/* The runtime that the suites run on asserts its invariants. */
#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Thing {
    arc_header arc;
} Thing;
static ARC_TYPE(Thing);

/* No sequence of calls leaves a count at the very edge of the band of stuck counts. */
START_TEST(a_broken_invariant_aborts_and_says_where)
{
    FILE *errors = tmpfile();
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        Thing *thing = arc_new(Thing);
        thing->arc.count += ARC_IMPL_BAND - 1;
        (arc_retain)(thing);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);

    char line[1024];
    rewind(errors);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, errors));
    ck_assert_contains(line, "arcrt: broken invariant at ");
    ck_assert_contains(line, "count.c:");
    fclose(errors);
}
END_TEST

SUITE("invariants", a_broken_invariant_aborts_and_says_where)
