#include "arc/os/process.h"

#include "arc/base/debug_seam.h"
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/death/defer.h"
#include "arc/heap/heap.h"
#include "arc/os/tools.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

ARC_THREAD_LOCAL arc_impl_thread_state arc_impl_thread;
ARC_THREAD_LOCAL arc_thread_state arc_thread;
uint16_t arc_fork_epoch = 1;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_key;
static bool started;
static uint64_t last_thread_id;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Recursive, because the program's own fork handlers may call in while fork holds the mutex. */
static ARC_THREAD_LOCAL unsigned mutex_depth;

const char *arc_version(void) {
    return ARC_VERSION_STRING;
}

void arc_lock(void) {
    arc_tools_hide_begin();
    if (mutex_depth++ == 0)
        pthread_mutex_lock(&mutex);
    arc_tools_hide_end();
}

void arc_unlock(void) {
    arc_tools_hide_begin();
    if (--mutex_depth == 0)
        pthread_mutex_unlock(&mutex);
    arc_tools_hide_end();
}

/* Spins briefly, then yields, then sleeps: a holder of lower real-time priority runs only if this
 * thread sleeps. The raw call keeps a weak load from being a cancellation point. */
void arc_spin_lock_slow(uint16_t *lock) {
    enum {
        SPINS = 200,
        YIELDS = 20
    };
    uint16_t epoch = arc_fork_epoch;
    for (unsigned tries = 0;; tries += tries < SPINS + YIELDS) {
        if (__atomic_load_n(lock, __ATOMIC_RELAXED) != epoch &&
            __atomic_exchange_n(lock, epoch, __ATOMIC_ACQUIRE) != epoch)
            return;
        if (tries == SPINS + YIELDS)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
        else if (tries >= SPINS)
            sched_yield();
    }
}

/* The pages and entries of the threads that did not come along stay theirs, and are not reused. */
static void after_fork_in_child(void) {
    arc_fork_epoch = (uint16_t)(arc_fork_epoch % UINT16_MAX + 1);
    arc_unlock();
}

static void thread_ends(void *unused) {
    (void)unused;
    arc_defer_end_all();
    arc_thread.ended = true;
    arc_thread.attached = false;
    arc_registry_thread_ends();
    arc_heap_abandon();
    ARC_DEBUG_CALL(thread_ends());
}

static void start(void) {
    started = pthread_key_create(&thread_key, thread_ends) == 0 &&
              pthread_atfork(arc_lock, arc_unlock, after_fork_in_child) == 0;
}

/* Fork handlers run in reverse order of registration, and the program's must be able to wait for
 * threads that are using the runtime: so ours come first. They touch only this copy's own state,
 * which makes them harmless in a Release library that a preloaded Debug has replaced. */
__attribute__((constructor(101))) static void start_early(void) {
    pthread_once(&once, start);
}

void arc_thread_attach_slow(void) {
    arc_tools_hide_begin();
    pthread_once(&once, start);
    bool registered = started && pthread_setspecific(thread_key, &arc_thread) == 0;
    arc_tools_hide_end();
    if (!started)
        arc_raise(ARC_FAULT_LIMIT, NULL, "cannot start: no pthread key or fork handler is left");
    if (!arc_thread.id)
        arc_thread.id = __atomic_add_fetch(&last_thread_id, 2, __ATOMIC_RELAXED);
    /* With no way to hear of the end, the thread goes on as one that has ended: without caches. */
    arc_thread.ended |= !registered;
    arc_thread.attached = true;
}
