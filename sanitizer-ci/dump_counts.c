/* The child in which a test expects a fault leaves by _exit, which would lose its coverage counts.
 * The coverage build links every program with this file and --wrap=_exit. */
void dump_counts(void) __asm__("__gcov_dump");
_Noreturn void real_exit(int status) __asm__("__real__exit");
_Noreturn void dump_and_exit(int status) __asm__("__wrap__exit");

void dump_and_exit(int status) {
    dump_counts();
    real_exit(status);
}
