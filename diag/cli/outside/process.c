/* Opening a running process, and saying why when that cannot be done. */
#include "diag/cli/outside/target.h"
#include "diag/os/linux/procfs.h"

#include <err.h>
#include <stdarg.h>
#include <sys/stat.h>

#define FROM_INSIDE "The program can write its own snapshot with arc_diag_snapshot(), for --read"

enum {
    PATH_SIZE = 64,
    OPEN_TRIES = 100
};

void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
    _exit(STATUS_UNCHECKED);
}

static uint64_t thread_status(int id, const char *label) {
    return arc_read_status(text_of("/proc/%d/status", id), label);
}

static void refuse_if_traced(const target *self, int id) {
    int tracer = (int)thread_status(id, "TracerPid:");
    char name[PATH_SIZE];
    if (!tracer)
        return;
    arc_read_text(AT_FDCWD, text_of("/proc/%d/comm", tracer), name, sizeof name);
    name[strcspn(name, "\n")] = '\0';
    refuse("process %d is already traced by process %d (%s), and can have only one tracer",
           self->pid, tracer, name);
}

static const char *missing_right(int id) {
    char scope[PATH_SIZE];
    arc_read_text(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    uid_t user = (uid_t)thread_status(id, "Uid:");
    struct stat memory = {0};
    if (scope[0] == '3')
        return "Yama forbids all tracing (kernel.yama.ptrace_scope is 3)";
    if (user != geteuid())
        return text_of("it belongs to user %u. Run as that user, or with CAP_SYS_PTRACE", user);
    /* The kernel gives these files to root when a process is not dumpable. */
    if (stat(text_of("/proc/%d/mem", id), &memory) == 0 && memory.st_uid != user)
        return "it is not dumpable, as after a change of user or PR_SET_DUMPABLE. Run as root";
    if (scope[0] == '1' || scope[0] == '2')
        return text_of("Yama restricts tracing (kernel.yama.ptrace_scope is %c). Run as root, or "
                       "with CAP_SYS_PTRACE",
                       scope[0]);
    return "it has a group or a capability that arc-leaks lacks or is not dumpable, or a security "
           "policy forbids tracing. In a container, arc-leaks needs CAP_SYS_PTRACE";
}

void refuse_access(const target *self, int id, int error) {
    refuse_if_traced(self, id);
    if (error != EPERM && error != EACCES)
        refuse("cannot trace process %d: %s. " FROM_INSIDE, self->pid, strerror(error));
    refuse("no permission to trace process %d: %s. " FROM_INSIDE, self->pid, missing_right(id));
}

/* The kernel's auxiliary vector is pairs of the process's words: a small number and its value. Read
 * in halves, a 64-bit one has zeros where a 32-bit one has its first and third values. */
static void refuse_other_word_size(const target *self, int id) {
    uint32_t halves[6] = {0};
    int file = open(text_of("/proc/%d/auxv", id), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    bool known = read(file, halves, sizeof halves) == sizeof halves && halves[0];
    close(file);
    size_t bits = halves[1] || halves[5] ? 32 : 64;
    if (known && bits != 8 * sizeof(void *))
        refuse("process %d is a %zu-bit program, and needs a %zu-bit arc-leaks. " FROM_INSIDE,
               self->pid, bits, bits);
}

static bool read_process_memory(void *context, uint64_t at, void *to, size_t size) {
    const target *self = context;
    return at <= INT64_MAX && pread(self->memory, to, size, (off_t)at) == (ssize_t)size;
}

/* The first thread may have ended, and any other may end meanwhile. */
static bool open_through(target *self, int id) {
    self->thread = id;
    self->memory = open(text_of("/proc/%d/mem", id), O_RDONLY | O_CLOEXEC);
    bool listed = self->memory >= 0 &&
                  arc_os_read_mappings(text_of("/proc/%d/maps", id), &self->frozen.mappings);
    int error = errno;
    if (listed && self->frozen.mappings.count)
        return true;
    if (!listed && (error == EACCES || error == EPERM) &&
        arc_task_state_of(self->tasks, id) != ARC_TASK_ABSENT)
        refuse_access(self, id, error);
    if (self->memory >= 0)
        close(self->memory);
    arc_os_free_mappings(&self->frozen.mappings);
    return false;
}

static bool open_through_any_thread(target *self) {
    for (int tries = 0; tries < OPEN_TRIES; tries++) {
        arc_task_walk walk = {.directory = self->tasks};
        for (int id = 0; (id = arc_next_task(&walk));)
            if (open_through(self, id))
                return true;
    }
    return false;
}

void open_process(target *self, int pid) {
    self->pid = (int)thread_status(pid, "Tgid:");
    self->name = text_of("process %d", self->pid);
    self->read = read_process_memory;
    if (!self->pid && kill(pid, 0) != 0 && errno == ESRCH)
        refuse("there is no process %d", pid);
    self->tasks = open(text_of("/proc/%d/task", self->pid), O_RDONLY | O_CLOEXEC);
    if (self->tasks < 0)
        refuse("cannot see process %d in /proc: %s. " FROM_INSIDE, pid, strerror(errno));
    if (!open_through_any_thread(self))
        refuse("process %d has ended, or is part of the kernel", pid);
    refuse_other_word_size(self, self->thread);
    arc_task_walk walk = {.directory = self->tasks};
    for (int id = 0; (id = arc_next_task(&walk));)
        refuse_if_traced(self, id);
}
