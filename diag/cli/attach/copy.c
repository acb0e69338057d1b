#include "diag/cli/attach/copy.h"

#include "diag/cli/attach/inject.h"
#include "diag/cli/cli.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_PATIENCE (60 * SECOND)

/* Where both exist, the older call takes its arguments in memory. */
#ifdef SYS_mmap2
#define MAP_CALL SYS_mmap2
#else
#define MAP_CALL SYS_mmap
#endif

enum {
    STACK_SIZE = 8 << 20,
    STACK_GRAIN = 16,
    MOST_ERRORS = 4095,
    PIECE_SIZE = 1 << 16,
    REGISTER_BYTES = offsetof(arc_traced, stopped)
};

typedef struct frozen {
    int id;
    int memory;
    uintptr_t request;
    int pipe; /* negative until the copy has made it, and after its end */
    int output;
    bool ended;
} frozen;

static const char cannot_start[] = "its copy could not be started";

/* The kernel's first choice when memory is short. */
static void offer_to_oom_killer(int id) {
    static const char most[] = "1000";
    int file = open(text_of("/proc/%d/oom_score_adj", id), O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return;
    (void)!write(file, most, sizeof most - 1);
    close(file);
}

/* Writes a table at `*cursor`, and moves that past it. */
static bool append(const frozen *self, uintptr_t *cursor, const void *bytes, size_t size) {
    *cursor += size;
    return write_memory(self->memory, *cursor - size, bytes, size);
}

static size_t request_size(const tracees *threads, const mappings *list) {
    return sizeof(arc_attach_request) + list->count * sizeof(arc_attach_range) +
           threads->count * (REGISTER_BYTES + sizeof(arc_os_thread));
}

static bool write_request(const frozen *self, const tracees *threads, const mappings *list) {
    bool written = true;
    uintptr_t registers_at = self->request + sizeof(arc_attach_request);
    uintptr_t cursor = registers_at + threads->count * REGISTER_BYTES;
    arc_attach_request request = {.threads = (const arc_os_thread *)cursor, .descriptor = -1};
    for (const tracee *one = threads->items; one < threads->items + threads->count; one++) {
        if (one->ended)
            continue;
        arc_os_thread thread = one->thread;
        int own_id = (int)thread_status(thread.id, "NSpid:", 10);
        thread.id = own_id ? own_id : thread.id;
        thread.registers = (const void *)registers_at;
        written &= append(self, &registers_at, &one->state, REGISTER_BYTES) &&
                   append(self, &cursor, &thread, sizeof thread);
        request.thread_count++;
    }
    request.shared = (const arc_attach_range *)cursor;
    for (const mapping *area = list->items; area < list->items + list->count; area++) {
        if (!area->shared || !area->writable)
            continue;
        written &= append(self, &cursor, &area->range, sizeof area->range);
        request.shared_count++;
    }
    return written && request.thread_count &&
           write_memory(self->memory, self->request, &request, sizeof request);
}

/* The stack and the request get a shared mapping, which the kernel joins to none of the program's.
 * The mailbox is emptied, or its registers would be taken for a global variable. */
static bool start(frozen *self, const target_process *process, const tracees *threads) {
    registers general;
    tracee first = {.thread.id = self->id};
    offer_to_oom_killer(self->id);
    if (!await_halt(&first, clock_now() + START_PATIENCE) || first.ended ||
        ptrace(PTRACE_SETOPTIONS, self->id, 0L, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)))
        return false;
    self->memory = open(text_of("/proc/%d/mem", self->id), O_RDWR | O_CLOEXEC);
    mappings list = read_mappings(self->id);
    general = first.state.general;
    prepare_system_call(&general, place_of(process, ARC_ATTACH_CALL),
                        &(system_call){MAP_CALL,
                                       {0, (long)(STACK_SIZE + request_size(threads, &list)),
                                        PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0}});
    injection mapped = list.count && set_registers(self->id, &general) ? run_system_call(self->id)
                                                                       : (injection){0};
    self->request = (uintptr_t)mapped.result + STACK_SIZE;
    uintptr_t stack = self->request - STACK_GRAIN;
    prepare_function_call(&general, place_of(process, ARC_ATTACH_ENTRY), self->request, stack);
    static const mailbox empty;
    bool started =
        mapped.done && (unsigned long)mapped.result < -(unsigned long)MOST_ERRORS &&
        write_memory(self->memory, stack, &self->request, sizeof self->request) &&
        write_request(self, threads, &list) &&
        write_memory(self->memory, place_of(process, ARC_ATTACH_MAILBOX), &empty, sizeof empty) &&
        set_registers(self->id, &general) && ptrace(PTRACE_CONT, self->id, 0L, 0L) == 0;
    free(list.items);
    return started;
}

/* Anyone may send SIGSTOP, so the request says whether the pipe is ready. */
static const char *open_pipe(frozen *self) {
    arc_attach_request request = {0};
    if (self->pipe >= 0 || !read_memory(self->memory, self->request, &request, sizeof request) ||
        request.descriptor < 0)
        return NULL;
    self->pipe = open(text_of("/proc/%d/fd/%d", self->id, (int)request.descriptor),
                      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return self->pipe < 0 ? text_of("its copy cannot be read: %s", strerror(errno)) : NULL;
}

/* Moves what the pipe has, up to a limit unless `all`. */
static const char *drain(const frozen *self, bool all) {
    static char piece[PIECE_SIZE];
    for (ssize_t size = 0; self->pipe >= 0 && (size = read(self->pipe, piece, sizeof piece)) > 0;) {
        for (ssize_t done = 0, moved = 0; done < size; done += moved)
            if ((moved = write(self->output, piece + done, (size_t)(size - done))) < 0)
                return text_of("the snapshot cannot be stored: %s", strerror(errno));
        if (!all)
            break;
    }
    return NULL;
}

/* The copy catches the crashes of the program's hooks. Any other would leave a core file. */
static const char *attend(frozen *self) {
    event next = await_event(self->id, 0);
    self->ended = next.kind == EVENT_EXITED || next.kind == EVENT_KILLED;
    if (next.kind == EVENT_NONE)
        return NULL;
    if (next.kind == EVENT_EXITED)
        return next.number ? "its copy could not read the heap, perhaps for want of memory"
                           : drain(self, true);
    if (next.kind == EVENT_KILLED)
        return "its copy was killed, perhaps for want of memory";
    const char *problem = NULL;
    if (next.number == SIGSTOP)
        problem = open_pipe(self);
    else if (next.number && !(thread_status(self->id, "SigCgt:", 16) >> (next.number - 1) & 1))
        return text_of("its copy crashed: %s", strsignal(next.number));
    ptrace(PTRACE_CONT, self->id, 0L, next.number == SIGSTOP ? 0L : next.number);
    return problem;
}

static const char *follow(frozen *self, const sigset_t *cancelling) {
    sigset_t watched = *cancelling;
    sigaddset(&watched, SIGCHLD);
    int signals = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
    const char *problem = signals < 0 ? strerror(errno) : NULL;
    while (!problem && !(problem = attend(self)) && !self->ended) {
        struct pollfd sources[] = {{signals, POLLIN, 0}, {self->pipe, POLLIN, 0}};
        struct signalfd_siginfo signal = {0};
        poll(sources, sizeof sources / sizeof *sources, -1);
        if (read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD)
            problem = "arc-leaks was interrupted";
        else if (sources[1].revents & POLLIN)
            problem = drain(self, false);
        else if (sources[1].revents & POLLHUP)
            poll(sources, 1, signal.ssi_signo ? 0 : -1); /* the copy is ending */
    }
    close(signals);
    return problem;
}

const char *run_copy(const target_process *process, int copy, const tracees *threads, int output,
                     const sigset_t *cancelling) {
    frozen self = {.id = copy, .memory = -1, .pipe = -1, .output = output};
    const char *problem = start(&self, process, threads) ? follow(&self, cancelling) : cannot_start;
    /* While the copy is traced its id cannot go to another process. */
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)copy, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
        kill(copy, SIGKILL);
        for (int status = 0; waitpid(copy, &status, __WALL) == copy && WIFSTOPPED(status);)
            continue;
    }
    close(self.memory);
    close(self.pipe);
    return problem;
}
