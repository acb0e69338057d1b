#include "things.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const refusal = "needs the Debug library";

/* What a failed assertion says. Release must refuse, whatever Debug would have explained. */
#define assert_fails_with(assertion, explanation)                                                  \
    do {                                                                                           \
        capture_stderr();                                                                          \
        bool held = (assertion);                                                                   \
        const char *said = captured_stderr();                                                      \
        ck_assert(!held);                                                                          \
        ck_assert_contains(said, arc_diag_enabled() ? (explanation) : refusal);                    \
    } while (0)

START_TEST(what_holds_in_debug_fails_in_release)
{
    uint64_t start = arc_diag_checkpoint();
    Leaf *leaf = arc_new(Leaf);
    arc_weak observer = arc_weak_make(leaf);
    arc_release(leaf);
    capture_stderr();
    bool clean = arc_diag_expect_no_leaks(start);
    bool dead = arc_diag_expect_dead(observer);
    ck_assert_uint_eq(occurrences(captured_stderr(), refusal), arc_diag_enabled() ? 0 : 2);
    ck_assert(clean == arc_diag_enabled() && dead == arc_diag_enabled());
}

START_TEST(a_check_and_a_census_are_unavailable_in_release)
{
    ck_assert_int_eq(arc_diag_check(NULL, NULL),
                     arc_diag_enabled() ? ARC_DIAG_CLEAN : ARC_DIAG_UNAVAILABLE);
    ck_assert_int_eq(arc_diag_census(0, NULL, 0), arc_diag_enabled() ? 0 : -1);
}

START_TEST(no_leaks_fails_on_a_cycle_an_outstanding_and_an_unexamined_object)
{
    abandon(make_ring(2));
    assert_fails_with(arc_diag_expect_no_leaks(0), "strong cycle");
    uint64_t start = arc_diag_checkpoint();
    Leaf *leaf = arc_new(Leaf);
    assert_fails_with(arc_diag_expect_no_leaks(start), "held from outside");
    arc_defer_scope scope = arc_defer_begin();
    arc_release(leaf);
    assert_fails_with(arc_diag_expect_no_leaks(start), "1 object unexamined");
    arc_defer_end(scope);
}

START_TEST(dead_shows_the_path_from_a_root)
{
    ARC_LOCAL(Node, root);
    Box *box = root->right = arc_new(Box);
    arc_weak observer = arc_weak_make(box->item = arc_new(Leaf));
    assert_fails_with(arc_diag_expect_dead(observer), "it is held by a root");
    assert_fails_with(arc_diag_expect_dead(observer), ".right\n       Box ");
    assert_fails_with(arc_diag_expect_dead(observer), ".item\n       Leaf ");
}

START_TEST(dead_tells_an_outside_reference_from_a_cycle)
{
    Node *ring = make_ring(2);
    arc_weak tail = arc_weak_make(ring->right = arc_new(Leaf));
    assert_fails_with(arc_diag_expect_dead(tail), "held by a reference from outside");
    abandon(ring);
    assert_fails_with(arc_diag_expect_dead(tail), "held by a leaked cycle");
    assert_fails_with(arc_diag_expect_dead(arc_weak_make(ring)), "a strong cycle that it is on");
    ck_assert_uint_eq(arc_count(ring), 1);
}

START_TEST(the_macros_name_their_line_and_abort)
{
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    capture_stderr();
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        ARC_ASSERT_DEAD(arc_weak_make(leaf));
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    const char *said = captured_stderr();
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    ck_assert_contains(said, "assertions.c:");
    ck_assert_contains(said, "ARC_ASSERT_DEAD failed");
}

SUITE("assertions", what_holds_in_debug_fails_in_release,
      a_check_and_a_census_are_unavailable_in_release,
      no_leaks_fails_on_a_cycle_an_outstanding_and_an_unexamined_object,
      dead_shows_the_path_from_a_root, dead_tells_an_outside_reference_from_a_cycle,
      the_macros_name_their_line_and_abort)
