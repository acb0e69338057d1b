#include "arc/os/process.h"

#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/os/tools.h"

#include <pthread.h>
#include <stdlib.h>

bool arc_os_in_use;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_key;
static bool has_key; /* atomic */
static bool follows_forks;
static void (*cleanups[ARC_CLEANUPS])(void); /* atomic */

static void clean_up(arc_cleanup cleanup) {
    void (*action)(void) = __atomic_load_n(&cleanups[cleanup], __ATOMIC_RELAXED);
    if (action)
        action();
}

static ARC_COLD void thread_ends(void *unused) {
    (void)unused;
    clean_up(ARC_CLEANUP_SCOPES);
    arc_this_thread()->ended = true;
    arc_this_thread()->attached = false;
    clean_up(ARC_CLEANUP_HAZARDS);
    clean_up(ARC_CLEANUP_REGISTRY);
    ARC_DEBUG_CALL(thread_ends());
    clean_up(ARC_CLEANUP_CACHE);
    clean_up(ARC_CLEANUP_CREDIT);
}

static void start(void) {
    __atomic_store_n(&has_key, pthread_key_create(&thread_key, thread_ends) == 0, __ATOMIC_RELAXED);
    follows_forks = arc_spin_follow_forks();
}

/* A lock can be taken by a thread that never attaches, so forks are followed from the start. This
 * touches only this copy's state, and so is harmless in a Release that a preloaded Debug replaces.
 */
__attribute__((constructor(101))) static void start_early(void) {
    pthread_once(&once, start);
}

static void (*at_first_use)(void); /* atomic */

void arc_os_at_first_use(void (*action)(void)) {
    __atomic_store_n(&at_first_use, action, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&arc_os_in_use, __ATOMIC_SEQ_CST))
        action();
}

ARC_COLD void arc_thread_attach_slow(void) {
    if (!__atomic_load_n(&arc_os_in_use, __ATOMIC_RELAXED)) {
        __atomic_store_n(&arc_os_in_use, true, __ATOMIC_SEQ_CST);
        void (*action)(void) = __atomic_load_n(&at_first_use, __ATOMIC_SEQ_CST);
        if (action)
            action();
    }
    arc_tools_hide_begin();
    pthread_once(&once, start);
    bool registered = __atomic_load_n(&has_key, __ATOMIC_RELAXED) &&
                      pthread_setspecific(thread_key, arc_this_thread()) == 0;
    arc_tools_hide_end();
    if (!follows_forks)
        arc_raise(ARC_FAULT_OUT_OF_MEMORY, NULL, "cannot start: no memory for a fork handler");
    /* With no way to hear of the end, the thread goes on as one that has ended: without caches. */
    arc_this_thread()->ended |= !registered;
    arc_this_thread()->attached = true;
}

void arc_thread_end_now(void) {
    if (arc_this_thread()->attached)
        thread_ends(NULL);
}

void arc_threads_forget(void) {
    if (__atomic_exchange_n(&has_key, false, __ATOMIC_RELAXED))
        pthread_key_delete(thread_key);
}

void arc_at_thread_end(arc_cleanup cleanup, void (*action)(void)) {
    if (ARC_UNLIKELY(!__atomic_load_n(&cleanups[cleanup], __ATOMIC_RELAXED)))
        __atomic_store_n(&cleanups[cleanup], action, __ATOMIC_RELAXED);
    arc_thread_attach();
}

bool arc_at_exit(void (*action)(void)) {
    arc_tools_hide_begin();
    bool registered = atexit(action) == 0;
    arc_tools_hide_end();
    return registered;
}
