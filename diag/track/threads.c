#include "diag/track/threads.h"

#include "arc/os/inspect.h"
#include "arc/os/process.h"
#include "diag/track/state.h"

typedef struct known_thread {
    int tid;
    bool ended;
} known_thread;

ARC_THREAD_LOCAL uint32_t arc_dbg_my_number;

static ARC_DBG_VECTOR(known_thread) threads;
static size_t threads_running;

uint32_t arc_dbg_enrol_thread(void) {
    arc_dbg_start();
    arc_thread_attach();
    arc_dbg_lock();
    known_thread *thread = ARC_DBG_APPEND(&arc_dbg_lasting, threads);
    if (thread) {
        thread->tid = arc_os_thread_id();
        arc_dbg_my_number = (uint32_t)threads.count;
        threads_running++;
    }
    arc_dbg_unlock();
    return arc_dbg_my_number;
}

void arc_dbg_mark_thread_ended(void) {
    arc_dbg_lock();
    if (!arc_dbg_thread_has_ended(arc_dbg_my_number)) {
        threads.items[arc_dbg_my_number - 1].ended = true;
        threads_running--;
    }
    arc_dbg_unlock();
}

bool arc_dbg_thread_has_ended(uint32_t number) {
    return number == 0 || threads.items[number - 1].ended;
}

int arc_dbg_thread_tid(uint32_t number) {
    return number ? threads.items[number - 1].tid : arc_os_thread_id();
}

bool arc_dbg_threads_after_fork(void) {
    size_t before = threads_running;
    for (size_t i = 0; i < threads.count; i++) {
        if (i + 1 == arc_dbg_my_number)
            threads.items[i].tid = arc_os_thread_id();
        else
            threads.items[i].ended = true;
    }
    threads_running = !arc_dbg_thread_has_ended(arc_dbg_my_number);
    return before > threads_running;
}

bool arc_dbg_other_threads_run(void) {
    return threads_running > !arc_dbg_thread_has_ended(arc_dbg_my_number) ||
           arc_os_other_threads_exist(arc_dbg_forked);
}
