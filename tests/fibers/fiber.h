/* Fibers on ucontext, each with a small stack above a guard page. */
#ifndef TESTS_FIBER_H
#define TESTS_FIBER_H

#include "support/support.h"

typedef struct fiber fiber;

/* With `own_context`, the fiber has an arc_context, which is current whenever it runs. */
fiber *fiber_new(void (*body)(void *), void *argument, bool own_context);

/* Runs it on this thread until it yields, and returns true; or until it ends, and frees it. */
bool fiber_resume(fiber *self);

/* Outside a fiber this does nothing. */
void fiber_yield(void);

arc_context *fiber_context(const fiber *self);

/* Resumes the fibers in a seeded random order until all have ended. Reorders the array. */
void fibers_finish(fiber **fibers, size_t count, uint64_t seed);

/* Check's own assertions write to a pipe each time that they pass. */
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("failed: %s", #condition))

#endif
