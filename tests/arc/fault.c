#include "arc/fixtures.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Overflows a size in a child process, which must abort, and returns what it printed. */
static const char *output_of_a_fault(arc_fault_handler handler) {
    static char output[4096];
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(fileno(file), STDERR_FILENO);
        arc_set_fault_handler(handler);
        arc_new_flex(Vector, items, SIZE_MAX);
        _exit(0);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    rewind(file);
    output[fread(output, 1, sizeof output - 1, file)] = '\0';
    fclose(file);
    return output;
}

START_TEST(by_default_a_fault_prints_one_message_with_cause_and_type_and_aborts)
{
    const char *output = output_of_a_fault(NULL);
    ck_assert_contains(output, "arcrt: size overflow");
    ck_assert_contains(output, "Vector");
    ck_assert_ptr_null(strstr(output + 1, "arcrt: "));
}
END_TEST

static void print_and_return(const arc_fault *fault) {
    fprintf(stderr, "handled %d %s\n", (int)fault->kind, fault->type->name);
}

START_TEST(a_handler_gets_the_kind_and_type_and_returning_from_it_aborts)
{
    ck_assert_contains(output_of_a_fault(print_and_return),
                       "handled 2 Vector\narcrt: size overflow");
}
END_TEST

START_TEST(setting_a_handler_returns_the_one_before)
{
    ck_assert(arc_set_fault_handler(print_and_return) == NULL);
    ck_assert(arc_set_fault_handler(NULL) == print_and_return);
}
END_TEST

static jmp_buf recovery;

static void recover(const arc_fault *fault) {
    note(fault->kind == ARC_FAULT_DEAD_UNOWNED ? '!' : '?');
    longjmp(recovery, 1);
}

static void read_and_recover(const arc_unowned *slot) {
    if (setjmp(recovery) == 0)
        arc_release(arc_unowned_load(slot));
}

START_TEST(a_handler_may_jump_out_of_a_dead_unowned_read_again_and_again)
{
    arc_set_fault_handler(recover);
    for (int round = 0; round < 4; round++) {
        Node *target = round % 2 ? arc_publish(leaf('a')) : leaf('a');
        arc_unowned slot = arc_unowned_make(target);
        read_and_recover(&slot);
        arc_release(target);
        read_and_recover(&slot);
        ck_assert_journal("a!");
    }
}
END_TEST

static void fault_with_a_long_type_name(void) {
    static char name[20000];
    memset(name, 'x', sizeof name - 1);
    memset(name, '%', 1);
    arc_alloc(&(arc_type){name, .size = 16}, SIZE_MAX);
}

START_TEST(a_types_name_is_only_text_however_long)
{ expect_fault(fault_with_a_long_type_name, ARC_FAULT_SIZE_OVERFLOW, "%xxx"); }
END_TEST

SUITE("fault", by_default_a_fault_prints_one_message_with_cause_and_type_and_aborts,
      a_handler_gets_the_kind_and_type_and_returning_from_it_aborts,
      setting_a_handler_returns_the_one_before,
      a_handler_may_jump_out_of_a_dead_unowned_read_again_and_again,
      a_types_name_is_only_text_however_long)
