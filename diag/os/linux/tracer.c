#include "diag/os/linux/tracer.h"

#include "diag/os/linux/procfs.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

enum {
    TRACER_NAP_NANOSECONDS = 20000,
    SPARE_THREADS = 256,
    MOST_ROUNDS = 1000
};

arc_tracer *arc_tracer_new(long tasks, int leader, int spared) {
    struct stat directory = {0};
    (void)fstat((int)tasks, &directory);
    size_t capacity = 2 * directory.st_nlink + SPARE_THREADS;
    size_t size = sizeof(arc_tracer) + capacity * (sizeof(arc_tracee) + sizeof(arc_os_thread));
    arc_tracer *self = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED)
        return NULL;
    *self = (arc_tracer){size,
                         tasks,
                         leader,
                         spared,
                         .capacity = capacity,
                         .threads = (arc_os_thread *)&self->tracees[capacity]};
    return self;
}

void arc_tracer_free(arc_tracer *self) {
    if (self)
        munmap(self, self->size);
}

/* ---- System calls that a stop interrupts ----
 *
 * The kernel restarts most of them by itself. Those for which it keeps no deadline fail with EINTR,
 * which a program with no signal handler need not expect. */

/* Starting an event loop's wait again would put off its timers at each stop, so that wait returns
 * 0, as at its timeout. The loop then works out how much time is left. */
static bool is_timed_poll(const struct user_regs_struct *general) {
    return arc_waits_in_epoll(general) &&
           (general->ARC_REG_CALL == ARC_CALL_EPOLL_PWAIT2 ? general->ARC_REG_FOURTH != 0
                                                           : (int)general->ARC_REG_FOURTH >= 0);
}

#if defined(__aarch64__)

/* The result of a call replaces its first argument, so that is read before the stop. */
static void note_call(long tasks, int id, arc_tracee *tracee) {
    char text[256];
    arc_read_task_file(tasks, id, "syscall", text, sizeof text);
    const char *at = text;
    tracee->call[0] = arc_read_number(&at, 10);
    arc_read_number(&at, 16); /* "0x" */
    tracee->call[1] = arc_read_number(&at, 16);
}

static bool is_leaving_call(int id, const arc_tracee *tracee) {
    const uint32_t svc = 0xD4000001;
    const struct user_regs_struct *general = &tracee->registers.general;
    uint32_t before[2] = {0};
    return !tracee->signal && tracee->call[0] && general->regs[8] == tracee->call[0] &&
           ARC_SYSTEM(ptrace, PTRACE_PEEKTEXT, id, general->pc - sizeof svc, before) == 0 &&
           before[0] == svc;
}

static void restart_call(arc_tracee *tracee) {
    tracee->registers.general.regs[0] = tracee->call[1];
    tracee->registers.general.pc -= sizeof(uint32_t);
}

#else

#define note_call(tasks, id, tracee) (void)0

static bool is_leaving_call(int id, const arc_tracee *tracee) {
    (void)id;
    return (long)tracee->registers.general.ARC_REG_CALL >= 0;
}

/* The kernel restarts a call that has this result, unless a signal handler is to run. */
static void restart_call(arc_tracee *tracee) {
    const long restart_unless_handled = -514;
    tracee->registers.general.ARC_REG_RESULT = restart_unless_handled;
}

#endif

static bool move_registers(long request, int id, int set, void *registers, size_t size) {
    struct iovec place = {registers, size};
    return ARC_SYSTEM(ptrace, request, id, set, &place) == 0;
}

/* `close` has freed its descriptor even if it fails, so it must not run again. */
static void undo_interruption(int id, arc_tracee *tracee) {
    struct user_regs_struct *general = &tracee->registers.general;
    if ((long)general->ARC_REG_RESULT != -EINTR || general->ARC_REG_CALL == SYS_close ||
        !is_leaving_call(id, tracee))
        return;
    if (!tracee->signal && is_timed_poll(general))
        general->ARC_REG_RESULT = 0;
    else
        restart_call(tracee);
    move_registers(PTRACE_SETREGSET, id, NT_PRSTATUS, general, sizeof *general);
}

/* ---- Stopping ---- */

/* It fails only for a thread that is being killed. */
static bool read_tracee(arc_os_thread *thread, arc_tracee *tracee) {
    arc_registers *all = &tracee->registers;
    arc_storage_set storage = {0};
    int id = thread->id;
    if (!move_registers(PTRACE_GETREGSET, id, NT_PRSTATUS, &all->general, sizeof all->general))
        return false;
    undo_interruption(id, tracee);
    if (!move_registers(PTRACE_GETREGSET, id, ARC_VECTOR_SET, all->vectors, sizeof all->vectors))
        move_registers(PTRACE_GETREGSET, id, NT_PRFPREG, all->vectors, sizeof all->vectors);
    if (ARC_STORAGE_SET)
        move_registers(PTRACE_GETREGSET, id, ARC_STORAGE_SET, &storage, sizeof storage);
    *thread = arc_thread_from(id, all, &storage);
    return true;
}

/* Returns whether the thread has stopped or ended; one that has ended is no longer `seized`. Its
 * stop is not consumed, so its signal is still delivered if the tracer is killed. */
static bool poll_tracee(arc_tracer *self, size_t index, bool is_slow) {
    arc_tracee *tracee = &self->tracees[index];
    int id = self->threads[index].id;
    siginfo_t news = {0};
    if (tracee->stopped || !tracee->seized)
        return true;
    long waited = ARC_SYSTEM(waitid, P_PID, id, &news, WEXITED | WNOHANG | WNOWAIT | __WALL);
    if (news.si_pid && news.si_code == CLD_TRAPPED) {
        tracee->signal = news.si_status >> 8 ? 0 : news.si_status;
        tracee->stopped = read_tracee(&self->threads[index], tracee);
        return tracee->stopped;
    }
    if (news.si_pid)
        ARC_SYSTEM(wait4, id, NULL, WNOHANG | __WALL);
    /* The end of the first thread is not reported while its process has others. */
    tracee->seized = waited == 0 && !news.si_pid &&
                     !(is_slow && arc_task_state_of(self->tasks, id) == ARC_TASK_ABSENT);
    return !tracee->seized;
}

static int await_tracees(arc_tracer *self, size_t first, int64_t patience) {
    int64_t deadline = arc_system_nanoseconds(CLOCK_MONOTONIC) + patience;
    int error = 0;
    for (size_t i = first; i < self->count; i++) {
        for (int naps = 0; !poll_tracee(self, i, naps > 0); naps++) {
            if (arc_system_nanoseconds(CLOCK_MONOTONIC) > deadline) {
                self->failed = self->threads[i].id;
                error = ETIMEDOUT;
                break;
            }
            ARC_SYSTEM(nanosleep, &(arc_system_time){.fraction = TRACER_NAP_NANOSECONDS});
        }
    }
    return error;
}

/* Threads are listed in the same order each time, so a search starts where the last one ended. */
static bool is_listed(const arc_tracer *self, size_t count, int id, size_t *cursor) {
    for (size_t i = 0; i < count; i++) {
        *cursor = (*cursor + 1) % count;
        if (self->threads[*cursor].id == id)
            return true;
    }
    return false;
}

/* The kernel's count of the process's threads, or `otherwise` if that cannot be read. */
static size_t count_threads(const arc_tracer *self, size_t otherwise) {
    enum {
        THREADS_FIELD = 18 /* after the name */
    };
    char text[512];
    arc_read_task_file(self->tasks, self->leader, "stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < THREADS_FIELD; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return otherwise;
    field++;
    return (size_t)arc_read_number(&field, 10);
}

/* `listed` counts all threads, new or not. */
static int list_new_threads(arc_tracer *self, size_t *listed) {
    size_t known = self->count;
    size_t cursor = 0;
    arc_task_walk walk = {.directory = self->tasks};
    *listed = 0;
    for (int id = 0; (id = arc_next_task(&walk)); ++*listed) {
        if (id == self->spared || is_listed(self, known, id, &cursor))
            continue;
        if (self->count == self->capacity)
            return EAGAIN;
        self->threads[self->count] = (arc_os_thread){.id = id};
        self->tracees[self->count++] =
            (arc_tracee){.absent = arc_task_state_of(self->tasks, id) == ARC_TASK_ABSENT};
    }
    return walk.failed ? ESRCH : 0;
}

/* The kernel queues a signal that the program ignores if the thread that it is sent to is traced,
 * and that interrupts another thread's call. Most are sent to the first thread, so that is seized
 * last and released first. */
static int seize_threads(arc_tracer *self, size_t first) {
    for (size_t i = self->count; i-- > first;) {
        if (self->tracees[i].absent)
            continue;
        int id = self->threads[i].id;
        long seized = ARC_SYSTEM(ptrace, PTRACE_SEIZE, id);
        if (seized < 0 && arc_task_state_of(self->tasks, id) != ARC_TASK_ABSENT) {
            self->failed = id;
            return (int)-seized;
        }
        self->tracees[i].seized = seized == 0;
        note_call(self->tasks, id, &self->tracees[i]);
        ARC_SYSTEM(ptrace, PTRACE_INTERRUPT, id);
    }
    return 0;
}

static void forget_unseized(arc_tracer *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->tracees[i].seized && kept < i) {
            self->tracees[kept] = self->tracees[i];
            self->threads[kept] = self->threads[i];
            self->threads[kept].registers = &self->tracees[kept].registers;
        }
        kept += self->tracees[i].seized;
    }
    self->count = kept;
}

/* Until it has stopped, a thread may start another and end, and a listing that meets an ending
 * thread may miss others. So the last round must list only threads that were stopped or absent
 * before it, and as many as the kernel counted at its start. Those were then all that there were.
 */
int arc_tracer_stop(arc_tracer *self, int64_t patience) {
    forget_unseized(self);
    size_t listed = 0;
    for (size_t awaited = 0, round = 1;; awaited = self->count, round++) {
        size_t known = self->count;
        size_t counted = count_threads(self, listed);
        int error = round > MOST_ROUNDS ? EAGAIN : list_new_threads(self, &listed);
        error = error ? error : seize_threads(self, known);
        int failed = self->failed;
        int late = await_tracees(self, awaited, patience);
        self->failed = error ? failed : self->failed;
        if (error || late || (awaited == self->count && listed == counted)) {
            forget_unseized(self);
            return error ? error : late;
        }
    }
}

void arc_tracer_release(arc_tracer *self) {
    for (size_t i = 0; i < self->count; i++) {
        arc_tracee *tracee = &self->tracees[i];
        if (tracee->stopped) {
            ARC_SYSTEM(ptrace, PTRACE_DETACH, self->threads[i].id, 0, tracee->signal);
            tracee->seized = tracee->stopped = false;
        }
    }
}
