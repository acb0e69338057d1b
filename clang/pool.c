/* Autorelease pools, and the hand-off that keeps returned objects out of them.
 *
 * A function offers its result, and a managed caller claims it at once. A caller without ARC claims
 * nothing, and may use the object until the pool is popped, so a later claim of the same object
 * must not succeed. Two things tell such a claim apart: a retain came in between, or it is made
 * from deeper in the stack than the offer was. One that shows neither sign does succeed, so the
 * manual tells such callers to retain a result before they call managed code again.
 *
 * What is stored through an out-parameter gets no such hand-off. ARC lets the program read an
 * __autoreleasing variable, which holds no reference, at any time until the pool is popped. So a
 * pool may grow without bound, and Debug warns of one that does. */
#include "adapter.h"

#include <errno.h>
#include <pthread.h>

enum {
    FIRST_CAPACITY = 32,

    /* The innermost pool is reviewed at each power of two between these sizes. */
    FIRST_REVIEW = 1 << 16,
    LAST_REVIEW = 1 << 20,

    /* A handle has room for any size that is still to be reviewed. */
    HANDLE_SIZES = 2 * LAST_REVIEW
};

/* The stack pointer of the caller. The stack grows down. */
#define CALLER_DEPTH() ((uintptr_t)__builtin_dwarf_cfa())

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t end_key;

/* A release may autorelease more, or push and pop pools of its own. */
static void drain_to(size_t depth) {
    arc_clang_thread_state *thread = &arc_clang_thread;
    while (thread->offered || thread->depth > depth)
        arc_release(thread->offered ? arc_take(&thread->offered) : thread->pool[--thread->depth]);
}

static void thread_ends(void *unused) {
    (void)unused;
    drain_to(0);
    free(arc_clang_thread.pool);
    arc_clang_thread = (arc_clang_thread_state){0};
}

/* exit runs no key destructor. This priority comes after the program's destructors, also in a
 * static link; Debug's report is later still. */
__attribute__((destructor(101))) static void process_ends(void) {
    thread_ends(NULL);
}

static void make_key(void) {
    if (pthread_key_create(&end_key, thread_ends) != 0)
        arc_clang_fail("no pthread key is left for autorelease pools");
}

static void drain_at_end(void) {
    if (arc_clang_thread.drains_at_end)
        return;
    pthread_once(&once, make_key);
    if (pthread_setspecific(end_key, &arc_clang_thread) != 0)
        arc_clang_fail("out of memory for an autorelease pool");
    arc_clang_thread.drains_at_end = true;
}

/* It is below its base only while it is being drained. */
static size_t innermost_size(void) {
    const arc_clang_thread_state *thread = &arc_clang_thread;
    return thread->depth > thread->base ? thread->depth - thread->base : 0;
}

static bool is_reviewed(size_t size) {
    return size >= FIRST_REVIEW && size <= LAST_REVIEW && (size & (size - 1)) == 0;
}

/* In Debug, the program's stack if one more entry would bring a review. Otherwise 0. */
static uint32_t arc_clang_next_site(void) {
    return is_reviewed(innermost_size() + 1) ? arc_impl_diag_site() : 0;
}

/* A pool whose objects the program still uses wastes only its own entries, so it may be larger. */
static void review(uint32_t site) {
    static bool warned;
    if (__atomic_load_n(&warned, __ATOMIC_RELAXED))
        return;
    size_t size = innermost_size();
    size_t unused = 0;
    for (size_t i = 0; i < size; i++)
        unused += arc_count(arc_clang_thread.pool[arc_clang_thread.base + i]) == 1;
    if ((unused < size / 4 && size < LAST_REVIEW) ||
        __atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        return;
    int error = errno;
    char message[256];
    (void)snprintf(message, sizeof message,
                   "an autorelease pool has grown to %zu references, and keeps their objects "
                   "alive: put @autoreleasepool { ... } around the body of the loop, or declare "
                   "the out-parameter as T *__strong *",
                   size);
    arc_impl_diag_warn(message, "added in", site);
    errno = error;
}

static void add(void *object, uint32_t site) {
    arc_clang_thread_state *thread = &arc_clang_thread;
    if (thread->depth == thread->capacity) {
        drain_at_end();
        thread->capacity = thread->capacity ? 2 * thread->capacity : FIRST_CAPACITY;
        void **pool = reallocarray(thread->pool, thread->capacity, sizeof(void *));
        if (!pool)
            arc_clang_fail("out of memory for an autorelease pool");
        thread->pool = pool;
    }
    thread->pool[thread->depth++] = object;
    if (site)
        review(site);
}

void arc_clang_withdraw_offer(void) {
    if (arc_clang_thread.offered)
        add(arc_take(&arc_clang_thread.offered), arc_clang_thread.offered_by);
}

static void *arc_clang_offer(void *value, uintptr_t depth) {
    if (arc_clang_is_counted(value)) {
        arc_clang_withdraw_offer();
        drain_at_end();
        arc_clang_thread.offered = value;
        arc_clang_thread.offered_at = depth;
        arc_clang_thread.offered_by = arc_clang_next_site();
    }
    return value;
}

static bool claim(const void *value, uintptr_t depth) {
    if (!value || value != arc_clang_thread.offered || depth < arc_clang_thread.offered_at)
        return false;
    arc_clang_thread.offered = NULL;
    return true;
}

/* The handle holds the depth plus one, so that it is never NULL, and the outer pool's size. */
void *objc_autoreleasePoolPush(void) {
    arc_clang_withdraw_offer();
    size_t around = innermost_size();
    if (around >= HANDLE_SIZES)
        around = HANDLE_SIZES - 1;
    arc_clang_thread.base = arc_clang_thread.depth;
    return (void *)((arc_clang_thread.depth + 1) * HANDLE_SIZES + around);
}

void objc_autoreleasePoolPop(void *pool) {
    size_t depth = (uintptr_t)pool / HANDLE_SIZES - 1;
    if (depth > arc_clang_thread.depth)
        arc_clang_fail("this autorelease pool has been popped, or is another thread's");
    drain_to(depth);
    arc_clang_thread.base = depth - (uintptr_t)pool % HANDLE_SIZES;
}

void *objc_autorelease(void *value) {
    if (arc_clang_is_counted(value)) {
        arc_clang_withdraw_offer();
        add(value, arc_clang_next_site());
    }
    return value;
}

void *objc_retainAutorelease(void *value) {
    return objc_autorelease(objc_retain(value));
}

void *objc_autoreleaseReturnValue(void *value) {
    return arc_clang_offer(value, CALLER_DEPTH());
}

void *objc_retainAutoreleaseReturnValue(void *value) {
    return arc_clang_offer(objc_retain(value), CALLER_DEPTH());
}

void *objc_retainAutoreleasedReturnValue(void *value) {
    return claim(value, CALLER_DEPTH()) ? value : objc_retain(value);
}

/* clang calls this for a result that it does not keep. */
void *objc_unsafeClaimAutoreleasedReturnValue(void *value) {
    if (claim(value, CALLER_DEPTH()))
        arc_release(value);
    return value;
}
