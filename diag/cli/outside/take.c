/* --pid and --core: from a target to its snapshot, by way of an image and the helper. */
#include "diag/capture/globals.h"
#include "diag/cli/outside/plan.h"
#include "diag/cli/outside/target.h"
#include "diag/cli/snapshot.h"
#include "diag/os/linux/procfs.h"
#include "diag/snapshot/file.h"

#include <err.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    HELPER_PLACES = 9,
    /* For a helper that hangs where its own guard cannot tell. */
    PATIENCE_SECONDS = 60,
    BYTES_A_SECOND = 4 << 20
};

/* The child ends with arc-leaks, but takes no other signal: not even a terminal can suspend it. */
static int start_child(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    sigprocmask(SIG_SETMASK, &all, &before);
    (void)signal(SIGCHLD, SIG_DFL);
    int parent = getpid();
    int child = fork();
    if (child < 0)
        refuse("cannot start a process: %s", strerror(errno));
    if (child > 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return child;
    }
    (void)signal(SIGALRM, SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(STATUS_UNCHECKED);
    arc_offer_to_oom_killer();
    return 0;
}

static int await_child(int child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

/* A child does the tracing, so that whatever ends or suspends arc-leaks, the target goes on. */
static void freeze_in_child(target *self, const int *files) {
    int child = start_child();
    if (child == 0) {
        freeze_process(self, files[HELPER_IMAGE], files[HELPER_PLAN]);
        _exit(0);
    }
    int status = await_child(child);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        refuse("%s could not be stopped, and may have run another program meanwhile", self->name);
    if (WIFSIGNALED(status))
        refuse("no snapshot of %s: its copying was killed, perhaps for want of memory", self->name);
    if (status)
        exit(STATUS_UNCHECKED);
}

/* ---- The helper ---- */

static const char *interpreter_of(const char *program) {
    char path[PATH_MAX] = "";
    int file = arc_os_open_regular(program);
    arc_elf elf = {0};
    arc_elf_segment segment;
    arc_elf_open_file(&elf, file);
    for (size_t i = 0; arc_elf_segment_at(&elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            arc_elf_read_string(&elf, segment.p_offset, path, sizeof path);
    close(file);
    return path[0] ? text_of("%s", path) : NULL;
}

/* The helper needs the target's addresses for the target. Run through its loader, all of it lies
 * where the kernel puts libraries, which is just below the room that the limit on the stack asks
 * for. So each `place` moves it to another part of the address space. */
static _Noreturn void become_helper(const char *helper, const int *files, unsigned place) {
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    rlim_t wanted = (uintptr_t)&stack / (HELPER_PLACES + 3) * place;
    stack.rlim_cur = wanted < stack.rlim_max ? wanted : stack.rlim_max;
    setrlimit(RLIMIT_STACK, &stack);
    const char *arguments[HELPER_DESCRIPTORS + 3] = {interpreter_of(helper), helper};
    for (size_t i = 0; i < HELPER_DESCRIPTORS; i++) {
        fcntl(files[i], F_SETFD, 0);
        arguments[2 + i] = text_of("%d", files[i]);
    }
    char *const *command = (char *const *)&arguments[!arguments[0]];
    execve(command[0], command, (char *const[]){NULL});
    refuse("cannot run %s: %s", helper, strerror(errno));
}

static volatile sig_atomic_t running_helper;

static void end_helper(int number) {
    (void)number;
    kill(running_helper, SIGKILL);
}

/* Returns the helper's status. `refusal` is what is wrong with the bytes that it sent, or NULL. */
static int run_helper(const char *helper, int *files, unsigned place, arc_dbg_snapshot *snapshot,
                      const char **refusal) {
    int ends[2];
    struct stat image;
    if (pipe2(ends, O_CLOEXEC) != 0 || fstat(files[HELPER_IMAGE], &image) != 0)
        refuse("cannot make a pipe: %s", strerror(errno));
    files[HELPER_PIPE] = ends[1];
    if ((running_helper = start_child()) == 0)
        become_helper(helper, files, place);
    close(ends[1]);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_helper}, NULL);
    alarm(PATIENCE_SECONDS + (unsigned)(image.st_blocks / (BYTES_A_SECOND / 512)));
    arc_dbg_snapshot_free(snapshot);
    *refusal = arc_dbg_load(snapshot, ends[0]);
    close(ends[0]);
    int status = await_child(running_helper);
    alarm(0);
    return status;
}

static const char *capture_image(const target *self, int *files, arc_dbg_snapshot *snapshot) {
    const char *helper = find_installed(self->debug ? DEBUG_HELPER : RELEASE_HELPER);
    const char *refusal = NULL;
    int status = 0;
    unsigned place = 1;
    do
        status = run_helper(helper, files, place, snapshot, &refusal);
    while (WIFEXITED(status) && WEXITSTATUS(status) == HELPER_IN_THE_WAY &&
           place++ < HELPER_PLACES);
    if (WIFSIGNALED(status))
        return "its helper was killed: for want of memory, or because a hook crashed or hung it";
    switch (WEXITSTATUS(status)) {
    case HELPER_DONE:
        return refusal ? text_of("its helper's answer is refused: %s", refusal) : NULL;
    case HELPER_IN_THE_WAY:
        return "its helper found no addresses that the process does not use. Raise the hard limit "
               "on the stack (ulimit -Hs)";
    case HELPER_CANNOT_MAP:
        return "its helper could not map the process's memory. Raise the limit on address space "
               "(ulimit -v)";
    case HELPER_OTHER_BUILD:
        return "its arcrt has this version's number, but was built from other sources";
    case HELPER_NO_HEAP:
        if (!self->core)
            return "its heap is in shared memory that could not all be read. Run as root";
        errx(STATUS_USAGE, "%s is filtered: it lacks arcrt's heap, as it does after MADV_DONTDUMP",
             self->name);
    case HELPER_NO_MEMORY:
        return "out of memory";
    default:
        return "its helper failed, perhaps because the heap is corrupt";
    }
}

/* ---- The whole procedure ---- */

static int open_target_module(const arc_dbg_module *module, void *context) {
    const target *self = context;
    if (self->core)
        return module->unloaded ? -1 : open_core_module(self, (uintptr_t)module->start);
    int file = arc_os_open_mapped_file(text_of("/proc/%d", self->thread), module->path);
    return file < 0 && module->build_id_size ? arc_os_open_regular(module->path) : file;
}

/* `arc-leaks -- program &` leaves the id of arc-leaks in $!, and not that of the program. */
static void refuse_arc_leaks(int pid) {
    char name[sizeof "arc-leaks\n" + 1];
    arc_read_text(AT_FDCWD, text_of("/proc/%d/comm", pid), name, sizeof name);
    if (strcmp(name, "arc-leaks\n") == 0)
        refuse("process %d is arc-leaks; give the id of the program that it runs: pgrep -P %d", pid,
               pid);
}

static void copy_running(target *self, const invocation *asked, const int *files,
                         arc_dbg_summary *summary) {
    open_process(self, asked->pid);
    const char *problem = locate_runtime(self, asked->module);
    if (problem) {
        refuse_arc_leaks(self->pid);
        refuse("%s", problem);
    }
    arc_dbg_note_process(summary, text_of("/proc/%d/statm", self->thread));
    freeze_in_child(self, files);
}

static void copy_dead(target *self, const invocation *asked, const int *files,
                      arc_dbg_summary *summary) {
    struct stat status;
    int file = open(asked->core, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &status) != 0)
        err(STATUS_USAGE, "cannot read %s", asked->core);
    if (asked->files && access(text_of("%s/.", asked->files), X_OK) != 0)
        err(STATUS_USAGE, "--files needs a directory: %s", asked->files);
    self->name = asked->core;
    const char *problem = open_core(self, file, asked->files);
    if (problem || (problem = locate_runtime(self, asked->module)))
        errx(STATUS_USAGE, "%s", problem);
    if ((problem = copy_core(self, files[HELPER_IMAGE], files[HELPER_PLAN])))
        refuse("%s", problem);
    summary->taken =
        (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

bool take_snapshot(const invocation *asked, arc_dbg_snapshot *snapshot) {
    static target self;
    arc_dbg_summary known = {0};
    (void)signal(SIGXFSZ, SIG_IGN);
    int files[HELPER_DESCRIPTORS] = {memfd_create("arc-leaks-image", MFD_CLOEXEC),
                                     memfd_create("arc-leaks-plan", MFD_CLOEXEC)};
    if (files[HELPER_IMAGE] < 0 || files[HELPER_PLAN] < 0)
        refuse("cannot make room for a copy of the process: %s", strerror(errno));
    (asked->core ? copy_dead : copy_running)(&self, asked, files, &known);
    if (self.also)
        warnx("%s", self.also);
    const char *problem = capture_image(&self, files, snapshot);
    if (problem)
        refuse("no snapshot of %s: %s", self.name, problem);
    close(files[HELPER_IMAGE]);
    close(files[HELPER_PLAN]);
    snapshot->summary.pid = self.pid;
    snapshot->summary.taken = known.taken;
    snapshot->summary.resident = known.resident;
    arc_dbg_name_globals(snapshot, open_target_module, &self);
    name_calls(snapshot, open_target_module, &self);
    close_core(&self);
    return !self.also;
}
