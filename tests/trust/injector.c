#include "injector.h"

#include "support/support.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum {
    NOTHING_FAILED = 77,
    PLACES = 65521,
    CALLERS = 5,
    TURNS_OF_A_PLACE = 12
};

/* Each run of a scenario makes the same allocations as the last one, up to the one that failed
 * there. It goes on from that, because finding the place of an allocation is slow. */
typedef struct progress {
    unsigned allocations;
    unsigned char turns[PLACES];
} progress;

static progress so_far;
static unsigned allocations;

static struct {
    bool for_good;
    bool from_malloc;
    bool failed;
} plan;

static __thread bool armed;
static __thread jmp_buf escape;

typedef struct callers {
    uintptr_t hash;
    int count;
} callers;

static _Unwind_Reason_Code add_caller(struct _Unwind_Context *frame, void *context) {
    callers *found = context;
    found->hash = found->hash * 31 + _Unwind_GetIP(frame);
    return ++found->count < CALLERS ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* A leak check names thousands of functions, each with an allocation made by the same code. So a
 * place, told by its innermost callers, gets only its first turns. */
static bool takes_a_turn(void) {
    callers place = {0};
    _Unwind_Backtrace(add_caller, &place);
    unsigned char *turns = &so_far.turns[place.hash % PLACES];
    if (*turns == TURNS_OF_A_PLACE)
        return false;
    ++*turns;
    so_far.allocations = allocations;
    return true;
}

static bool fails(void) {
    if (!armed || (!plan.failed && (++allocations <= so_far.allocations || !takes_a_turn())))
        return false;
    plan.failed = true;
    armed = plan.for_good;
    errno = ENOMEM;
    return true;
}

/* The names are in CMakeLists.txt too. */
#define WRAP(result, name, failure, parameters, arguments)                                         \
    result real_##name parameters __asm__("__real_" #name);                                        \
    result wrap_##name parameters __asm__("__wrap_" #name);                                        \
    result wrap_##name parameters {                                                                \
        return fails() ? (failure) : real_##name arguments;                                        \
    }

/* Not every build has jemalloc. The others are not weak, or a static link would leave them out. */
void *real_mallocx(size_t size, int flags) __asm__("__real_mallocx") __attribute__((weak));
void *real_rallocx(void *old, size_t size, int flags) __asm__("__real_rallocx")
    __attribute__((weak));

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(void *, mallocx, NULL, (size_t size, int flags), (size, flags))
WRAP(void *, rallocx, NULL, (void *old, size_t size, int flags), (old, size, flags))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t from),
     (at, size, access, flags, file, from))
#if __SIZEOF_POINTER__ == 4 /* the runtime is built with 64-bit file offsets */
WRAP(void *, mmap64, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int file, off64_t from),
     (at, size, access, flags, file, from))
#endif
WRAP(int, pthread_setspecific, ENOMEM, (pthread_key_t key, const void *value), (key, value))

bool real_tools_watch_malloc(void) __asm__("__real_arc_tools_watch_malloc");
bool wrap_tools_watch_malloc(void) __asm__("__wrap_arc_tools_watch_malloc");

bool wrap_tools_watch_malloc(void) {
    return plan.from_malloc || real_tools_watch_malloc();
}

static void leave_the_call(const arc_fault *fault) {
    armed = false;
    ck_assert_msg(fault->kind == ARC_FAULT_OUT_OF_MEMORY && plan.failed, "%s", fault->message);
    ck_assert_contains(fault->message, "out of memory");
    longjmp(escape, 1);
}

bool attempt(void (*call)(void)) {
    arc_set_fault_handler(leave_the_call);
    if (setjmp(escape))
        return false;
    armed = !plan.failed;
    call();
    armed = false;
    arc_set_fault_handler(NULL);
    return true;
}

void refuse_all_memory(void) {
    plan.for_good = true;
}

bool allocation_failed(void) {
    return plan.failed;
}

/* Returns whether the scenario came as far as the allocation that was to fail. */
static bool run_plan(void (*scenario)(void), progress *shared) {
    unsigned after = shared->allocations;
    pid_t child = fork();
    if (child == 0) {
        so_far = *shared;
        scenario();
        *shared = so_far;
        ck_assert(!arc_diag_enabled() || arc_diag_expect_no_leaks(0));
        exit(plan.failed ? EXIT_SUCCESS : NOTHING_FAILED);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0 || (WIFEXITED(status) && WEXITSTATUS(status) == NOTHING_FAILED),
                  "wait status %#x when the turn after allocation %u failed %s, with objects %s",
                  (unsigned)status, after, plan.for_good ? "for good" : "once",
                  plan.from_malloc ? "from malloc" : "where they usually are");
    return status == 0;
}

void fail_each_allocation_of(void (*scenario)(void)) {
    unsigned failures = 0;
    progress *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(shared != MAP_FAILED);
    /* Under a sanitizer the last two would repeat the first: objects come from malloc anyway. */
    unsigned variants = real_tools_watch_malloc() ? 2 : 4;
    for (unsigned variant = 0; variant < variants; variant++) {
        plan.for_good = variant & 1;
        plan.from_malloc = variant & 2;
        memset(shared, 0, sizeof *shared);
        while (run_plan(scenario, shared))
            failures++;
    }
    ck_assert_uint_gt(failures, 0);
}
