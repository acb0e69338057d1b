/* Makes the runtime's allocations fail, through the linker's --wrap. */
#ifndef TESTS_INJECTOR_H
#define TESTS_INJECTOR_H

#include <stdbool.h>

/* Runs `scenario` in a new process for each allocation that its attempts make (but only the first
 * twelve from one place in the code): once with that one failing, and once with the rest of its
 * attempt's failing too. In Release it does all that with objects in pages, and again with each
 * from malloc. Fails the test if nothing ever failed. */
void fail_each_allocation_of(void (*scenario)(void));

/* Makes the call, and returns false if it was left by an out-of-memory fault. Allocations fail only
 * in here, and only in one attempt for each process. */
bool attempt(void (*call)(void));

/* Whether an allocation has failed in this process. */
bool allocation_failed(void);

/* Makes every allocation of the next attempt fail. For a test that is no scenario. */
void refuse_all_memory(void);

#endif
