#include "diag/cli/attach/target.h"

#include "diag/cli/attach/attach.h"
#include "diag/cli/cli.h"
#include "diag/os/linux/traced.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
    _exit(ATTACH_FAILED);
}

void *resized(void *items, size_t count, size_t size) {
    void *larger = reallocarray(items, count, size);
    if (!larger)
        refuse("out of memory");
    return larger;
}

uint64_t thread_status(int id, const char *label, int base) {
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/status", id);
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t size = 0;
    uint64_t value = 0;
    while (file && getline(&line, &size, file) > 0)
        if (strncmp(line, label, strlen(label)) == 0 && strchr(line, '\t'))
            value = strtoull(strrchr(line, '\t'), NULL, base);
    free(line);
    if (file)
        (void)fclose(file);
    return value;
}

bool thread_has_ended(const target_process *self, int id) {
    char name[PATH_SIZE];
    (void)snprintf(name, sizeof name, "%d", id);
    return arc_task_has_ended(dirfd(self->tasks), name);
}

int next_thread(const target_process *self) {
    for (const struct dirent *entry = NULL; (entry = readdir(self->tasks));)
        if (entry->d_name[0] != '.')
            return (int)strtol(entry->d_name, NULL, 10);
    rewinddir(self->tasks);
    return 0;
}

static void refuse_if_traced(const target_process *self, int id) {
    int tracer = (int)thread_status(id, "TracerPid:", 10);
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
    uid_t user = (uid_t)thread_status(id, "Uid:", 10);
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
           "policy forbids tracing. A container needs CAP_SYS_PTRACE";
}

void refuse_access(const target_process *self, int id, int error) {
    refuse_if_traced(self, id);
    if (error != EPERM && error != EACCES)
        refuse("cannot trace process %d: %s. " FROM_INSIDE, self->pid, strerror(error));
    refuse("no permission to trace process %d: %s. " FROM_INSIDE, self->pid, missing_right(id));
}

/* The copy could be the first process of that namespace, which would end with it. Some kernels do
 * not show a namespace that has no process yet. */
static bool has_children_elsewhere(int id) {
    struct stat own = {0};
    struct stat theirs = {0};
    return stat(text_of("/proc/%d/ns/pid", id), &own) == 0 &&
           (stat(text_of("/proc/%d/ns/pid_for_children", id), &theirs) != 0 ||
            theirs.st_ino != own.st_ino) &&
           stat(text_of("/proc/%d/ns/mnt", id), &own) == 0; /* which an ending thread lacks too */
}

void check_threads(const target_process *self) {
    for (int id = 0; (id = next_thread(self));) {
        refuse_if_traced(self, id);
        if (thread_status(id, "Seccomp:", 10))
            refuse("process %d has a seccomp filter, which might kill it for the system calls that "
                   "make a copy. " FROM_INSIDE,
                   self->pid);
        if (has_children_elsewhere(id))
            refuse("process %d starts its children in another pid namespace, which a copy could "
                   "end. " FROM_INSIDE,
                   self->pid);
    }
}

/* "start-end rwxp offset device inode name" */
static mapping parse_mapping(const char *at) {
    mapping area = {0};
    area.range.start = arc_read_number(&at, 16);
    area.range.end = arc_read_number(&at, 16);
    area.readable = at[0] == 'r';
    area.writable = at[1] == 'w';
    area.executable = at[2] == 'x';
    area.shared = at[3] == 's';
    at += sizeof "rwxp";
    area.starts_file = arc_read_number(&at, 16) == 0;
    for (int field = 0; field < 3; field++)
        arc_read_number(&at, 16);
    at += strspn(at, " ");
    area.name = text_of("%.*s", (int)strcspn(at, "\n"), at);
    return area;
}

mappings read_mappings(int id) {
    mappings list = {0};
    FILE *file = fopen(text_of("/proc/%d/maps", id), "re");
    if (!file)
        return list;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        list.items = resized(list.items, list.count + 1, sizeof *list.items);
        list.items[list.count++] = parse_mapping(line);
    }
    if (ferror(file))
        list.count = 0;
    free(line);
    (void)fclose(file);
    errno = 0;
    return list;
}

/* The kernel's auxiliary vector is pairs of the process's words: a small number and its value. Read
 * in halves, a 64-bit one has zeros where a 32-bit one has its first and third values. */
static void refuse_other_word_size(const target_process *self, int id) {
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

/* The main thread may have ended, and any other may end meanwhile. */
static bool open_through_a_thread(target_process *self, mappings *list) {
    for (int id = 0; (id = next_thread(self));) {
        self->memory = open(text_of("/proc/%d/mem", id), O_RDWR | O_CLOEXEC);
        *list = self->memory < 0 ? (mappings){0} : read_mappings(id);
        int error = errno;
        if (list->count) {
            refuse_other_word_size(self, id);
            rewinddir(self->tasks);
            return true;
        }
        if ((error == EACCES || error == EPERM) && !thread_has_ended(self, id))
            refuse_access(self, id, error);
        if (self->memory >= 0)
            close(self->memory);
        free(list->items);
    }
    return false;
}

target_process open_target(int pid, mappings *list) {
    target_process self = {.pid = (int)thread_status(pid, "Tgid:", 10)};
    if (!self.pid && kill(pid, 0) != 0 && errno == ESRCH)
        refuse("there is no process %d", pid);
    self.tasks = opendir(text_of("/proc/%d/task", self.pid));
    if (!self.tasks)
        refuse("cannot see process %d in /proc: %s. " FROM_INSIDE, pid, strerror(errno));
    for (int tries = 0; tries < OPEN_TRIES; tries++)
        if (open_through_a_thread(&self, list))
            return self;
    refuse("process %d has ended, or is part of the kernel", pid);
}

bool read_memory(int memory, uintptr_t address, void *bytes, size_t size) {
    return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool write_memory(int memory, uintptr_t address, const void *bytes, size_t size) {
    return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}
