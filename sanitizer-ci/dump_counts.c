/* Writes coverage counts at the very end. The coverage build links every program and shared library
 * with this file, --wrap=_exit and --wrap=__gcov_exit. */
#include <stdlib.h>

#pragma GCC visibility push(hidden)
void dump_counts(void) __asm__("__gcov_dump");
_Noreturn void dump_and_exit(int status) __asm__("__wrap__exit");
void dump_nothing(void) __asm__("__wrap___gcov_exit");
#pragma GCC visibility pop
_Noreturn void real_exit(int status) __asm__("__real__exit");

/* The child in which a test expects a fault leaves by _exit. */
void dump_and_exit(int status) {
    dump_counts();
    real_exit(status);
}

/* gcov calls this from a destructor, which is before Debug's report at exit. */
void dump_nothing(void) {}

static void dump_at_exit(int status, void *unused) {
    (void)status;
    (void)unused;
    dump_counts();
}

/* Debug registers its report from the destructor that runs next, and the last handler runs first.
 */
__attribute__((destructor(102))) static void schedule_dump(void) {
    on_exit(dump_at_exit, NULL);
}
