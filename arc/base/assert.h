/* Assertions of the runtime's own invariants. The test and sanitizer builds define ARC_ASSERTIONS.
 * The installed libraries do not, so there a condition is compiled but never evaluated. */
#ifndef ARC_BASE_ASSERT_H
#define ARC_BASE_ASSERT_H

#ifndef ARC_ASSERTIONS
#define ARC_ASSERTIONS 0
#endif

#define ARC_ASSERT(condition)                                                                      \
    (ARC_ASSERTIONS && !(condition) ? arc_invariant_broken(#condition, __FILE__, __LINE__)         \
                                    : (void)0)

/* Prints the place and aborts. It calls no fault handler, since the runtime itself is at fault. */
__attribute__((noreturn, cold)) void arc_invariant_broken(const char *condition, const char *file,
                                                          int line);

#endif
