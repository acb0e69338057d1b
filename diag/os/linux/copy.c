/* Making the frozen copy. A raw clone with no exit signal is a fork that runs no
 * handler and that `wait` does not see. Its memory is of one instant even if the other threads run:
 * each waits at its first write to a page that has been copied. */
#include "diag/os/freeze.h"

#include "arc/os/lock.h"
#include "diag/os/control.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/linux/stop.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

static ARC_NOINLINE void call_with_caller(void (*work)(const arc_os_thread *, void *),
                                          void *context) {
    work(&(arc_os_thread){.id = (int)ARC_SYSTEM(gettid, 0),
                          .stack = (uintptr_t)__builtin_dwarf_cfa(),
                          .storage = arc_thread_pointer()},
         context);
}

/* This frame gets all of the registers that a call preserves. The barrier prevents a tail call. */
ARC_NOINLINE void arc_os_from_here(void (*work)(const arc_os_thread *, void *), void *context) {
    __builtin_unwind_init();
    call_with_caller(work, context);
    __asm__ volatile("" ::: "memory");
}

int arc_os_forbid_cancellation(void) {
    int previous = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous);
    return previous;
}

void arc_os_restore_cancellation(int previous) {
    pthread_setcancelstate(previous, NULL);
}

static unsigned filters_at_start;

void arc_os_note_filters(void) {
    filters_at_start = arc_count_filters();
}

bool arc_os_is_filtered(void) {
    return arc_count_filters() > filters_at_start;
}

void arc_os_close_all_but(int kept) {
    if ((kept == 0 || ARC_SYSTEM(close_range, 0, kept - 1) == 0) &&
        ARC_SYSTEM(close_range, kept + 1, ~0U) == 0)
        return;
    struct rlimit most = {0};
    getrlimit(RLIMIT_NOFILE, &most);
    for (rlim_t file = 0; file < most.rlim_cur; file++)
        if (file != (rlim_t)kept)
            ARC_SYSTEM(close, file);
}

static void become_copy(arc_os_copy *copy, int channel) {
    arc_libc_note_clone();
    copy->channel = channel;
    ARC_SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    /* A hook must not write to the program's files, nor the copy keep its connections open. */
    arc_os_close_all_but(channel);
    arc_spin_forget_holders();
    arc_offer_to_oom_killer();
}

void arc_os_copy_forbid_core(void) {
    ARC_SYSTEM(prctl, PR_SET_DUMPABLE, 0);
}

bool arc_os_copy_start(arc_os_copy *copy, const arc_os_thread *caller, bool stop, int patience,
                       arc_os_copy_work *work, void *context) {
    int ends[2] = {0};
    unsigned plugged = arc_os_plug_standard_descriptors();
    long paired = ARC_SYSTEM(socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    arc_os_unplug(plugged);
    if (paired < 0) {
        errno = (int)-paired;
        return false;
    }
    struct timeval limit = {.tv_sec = patience};
    ARC_SYSTEM(setsockopt, ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    copy->note =
        mmap(NULL, sizeof *copy->note, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    uint64_t all_signals = UINT64_MAX;
    uint64_t blocked = 0;
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &all_signals, &blocked, sizeof blocked);
    arc_stopped_threads others = {0};
    arc_os_threads threads = {caller, .process = (int)ARC_SYSTEM(getpid, 0)};
    if (stop && arc_stop_others(&others))
        threads = (arc_os_threads){caller, others.tracer->threads, others.tracer->count, true,
                                   threads.process};
    copy->epoll = arc_os_read_epoll_data("/proc/thread-self");
    long process = copy->note == MAP_FAILED ? -ENOMEM : ARC_SYSTEM(clone, 0);
    if (process == 0) {
        become_copy(copy, ends[1]);
        work(copy, &threads, context);
        ARC_SYSTEM(exit_group, 0);
    }
    /* The registers are in shared memory, which the copy keeps and nothing changes again. */
    arc_resume_others(&others);
    arc_os_free_epoll_data(&copy->epoll);
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);

    ARC_SYSTEM(close, ends[1]);
    copy->process = (int)process;
    copy->channel = ends[0];
    if (process < 0) {
        arc_os_copy_end(copy);
        errno = (int)-process;
    }
    return process > 0;
}

uint64_t arc_os_copy_end(arc_os_copy *copy) {
    if (!copy->process)
        return 0;
    /* If the program has reaped the copy, its id may be another process's. */
    if (copy->process > 0 && ARC_SYSTEM(wait4, copy->process, NULL, __WALL | WNOHANG) == 0) {
        ARC_SYSTEM(kill, copy->process, SIGKILL);
        while (ARC_SYSTEM(wait4, copy->process, NULL, __WALL) == -EINTR)
            continue;
    }
    ARC_SYSTEM(close, copy->channel);
    uint64_t note = 0;
    if (copy->note != MAP_FAILED) {
        note = *copy->note;
        munmap(copy->note, sizeof note);
    }
    *copy = (arc_os_copy){0};
    return note;
}

void *arc_os_scratch_new(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *arc_os_scratch_grow(void *memory, size_t size, size_t larger) {
    void *moved = mremap(memory, size, larger, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
}

void arc_os_scratch_free(void *memory, size_t size) {
    munmap(memory, size);
}

int64_t arc_os_nanoseconds(void) {
    return arc_system_nanoseconds(CLOCK_MONOTONIC);
}
