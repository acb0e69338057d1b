/* Autorelease pools, and the hand-off that keeps returned objects out of them.
 *
 * A function offers its result, and a managed caller claims it at once. A caller without ARC claims
 * nothing, and may use the object until the pool is popped, so a later claim of the same object
 * must not succeed. Two things tell such a claim apart: a retain came in between, or it is made
 * from deeper in the stack than the offer was. One that shows neither sign does succeed, so the
 * manual tells such callers to retain a result before they call managed code again. */
#include "adapter.h"

#include <pthread.h>

enum {
    FIRST_CAPACITY = 32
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

static void add(void *object) {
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
}

void arc_clang_withdraw_offer(void) {
    if (arc_clang_thread.offered)
        add(arc_take(&arc_clang_thread.offered));
}

static void *offer(void *value, uintptr_t depth) {
    if (arc_clang_is_counted(value)) {
        arc_clang_withdraw_offer();
        drain_at_end();
        arc_clang_thread.offered = value;
        arc_clang_thread.offered_at = depth;
    }
    return value;
}

static bool claim(const void *value, uintptr_t depth) {
    if (!value || value != arc_clang_thread.offered || depth < arc_clang_thread.offered_at)
        return false;
    arc_clang_thread.offered = NULL;
    return true;
}

/* The handle is the depth plus one, so that it is never NULL. */
void *objc_autoreleasePoolPush(void) {
    arc_clang_withdraw_offer();
    return (void *)(arc_clang_thread.depth + 1);
}

void objc_autoreleasePoolPop(void *pool) {
    size_t depth = (uintptr_t)pool - 1;
    if (depth > arc_clang_thread.depth)
        arc_clang_fail("this autorelease pool has been popped, or is another thread's");
    drain_to(depth);
}

void *objc_autorelease(void *value) {
    if (arc_clang_is_counted(value)) {
        arc_clang_withdraw_offer();
        add(value);
    }
    return value;
}

void *objc_retainAutorelease(void *value) {
    return objc_autorelease(objc_retain(value));
}

void *objc_autoreleaseReturnValue(void *value) {
    return offer(value, CALLER_DEPTH());
}

void *objc_retainAutoreleaseReturnValue(void *value) {
    return offer(objc_retain(value), CALLER_DEPTH());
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
