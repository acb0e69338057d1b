/* Reading a thread that ptrace has stopped, and undoing what the stop did to its system call. The
 * runtime uses this on its own threads, and arc-leaks on another process's. */
#ifndef DIAG_OS_LINUX_TRACED_H
#define DIAG_OS_LINUX_TRACED_H

#include "diag/os/freeze.h"
#include "diag/os/linux/procfs.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    ARC_VECTOR_BYTES = 2688 /* up to the end of AVX-512's */
};

typedef struct arc_traced {
    struct user_regs_struct general;
    char vectors[ARC_VECTOR_BYTES];
    bool stopped;
    bool restarted; /* its system call starts again, and so does any timeout that the call has */
    int signal;     /* that it was about to take */
    /* The number and first argument of the system call that it was last seen in. */
    uintptr_t call[2];
} arc_traced;

/* `tasks` is the process's task directory in /proc, and `task` a name in it. */
static inline void arc_read_task_file(long tasks, const char *task, const char *name, char *text,
                                      size_t size) {
    long directory = ARC_SYSTEM(openat, tasks, task, O_PATH | O_CLOEXEC);
    arc_read_text(directory, name, text, size);
    ARC_SYSTEM(close, directory);
}

/* A thread that is ending cannot be traced, and holds nothing. */
static inline bool arc_task_has_ended(long tasks, const char *task) {
    char text[512];
    arc_read_task_file(tasks, task, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return !name_end || name_end[2] == 'Z' || name_end[2] == 'X';
}

#if defined(__x86_64__) || defined(__i386__)

enum {
    ARC_VECTOR_SET = NT_X86_XSTATE
};

static inline void arc_traced_note_call(long tasks, const char *task, arc_traced *state) {
    (void)tasks;
    (void)task;
    (void)state;
}

#if defined(__x86_64__)

/* The members of user_regs_struct for a system call's result and number, and for two pointers. */
#define ARC_X86_RESULT rax
#define ARC_X86_CALL orig_rax
#define ARC_X86_INSTRUCTION rip
#define ARC_X86_STACK rsp

static inline uintptr_t arc_traced_storage(int id, const arc_traced *state) {
    (void)id;
    return state->general.fs_base;
}

#else

#define ARC_X86_RESULT eax
#define ARC_X86_CALL orig_eax
#define ARC_X86_INSTRUCTION eip
#define ARC_X86_STACK esp

/* gs selects a descriptor, whose second word is the address. */
static inline uintptr_t arc_traced_storage(int id, const arc_traced *state) {
    uint32_t descriptor[4] = {0};
    ARC_SYSTEM(ptrace, PTRACE_GET_THREAD_AREA, id, (uint16_t)state->general.xgs >> 3, descriptor);
    return descriptor[1];
}

#endif

static inline void arc_traced_describe(arc_os_thread *thread, const arc_traced *state) {
    thread->in_system_call = (long)state->general.ARC_X86_CALL >= 0;
    thread->instruction = (uintptr_t)state->general.ARC_X86_INSTRUCTION;
    thread->stack = (uintptr_t)state->general.ARC_X86_STACK;
    thread->storage = arc_traced_storage(thread->id, state);
}

/* The kernel restarts a call that has this result, unless a signal handler is to run. */
static inline bool arc_traced_restart(int id, arc_traced *state) {
    const long restart_unless_handled = -514;
    long call = (long)state->general.ARC_X86_CALL;
    (void)id;
    if (call < 0 || call == SYS_close || (long)state->general.ARC_X86_RESULT != -EINTR)
        return false;
    state->general.ARC_X86_RESULT = restart_unless_handled;
    return true;
}

#else

enum {
    ARC_VECTOR_SET = NT_PRFPREG
};

/* The result of a call replaces its first argument, so that is read before the stop. */
static inline void arc_traced_note_call(long tasks, const char *task, arc_traced *state) {
    char text[256];
    arc_read_task_file(tasks, task, "syscall", text, sizeof text);
    const char *at = text;
    state->call[0] = arc_read_number(&at, 10);
    arc_read_number(&at, 16); /* "0x" */
    state->call[1] = arc_read_number(&at, 16);
}

static inline void arc_traced_describe(arc_os_thread *thread, const arc_traced *state) {
    thread->instruction = state->general.pc;
    thread->stack = state->general.sp;
    struct iovec pointer = {&thread->storage, sizeof thread->storage};
    ARC_SYSTEM(ptrace, PTRACE_GETREGSET, thread->id, NT_ARM_TLS, &pointer);
}

static inline bool arc_traced_restart(int id, arc_traced *state) {
    const uint32_t svc = 0xD4000001;
    uint32_t before[2] = {0};
    if ((long)state->general.regs[0] != -EINTR || state->signal || !state->call[0] ||
        state->general.regs[8] != state->call[0] || state->call[0] == SYS_close ||
        ARC_SYSTEM(ptrace, PTRACE_PEEKTEXT, id, state->general.pc - sizeof svc, before) < 0 ||
        before[0] != svc)
        return false;
    state->general.regs[0] = state->call[1];
    state->general.pc -= sizeof svc;
    return true;
}

#endif

/* Fills in both from the stopped thread `thread->id`. A call that the stop made fail with EINTR is
 * set to start again. */
static inline bool arc_traced_read(arc_os_thread *thread, arc_traced *state) {
    struct iovec general = {&state->general, sizeof state->general};
    struct iovec vectors = {state->vectors, sizeof state->vectors};
    if (ARC_SYSTEM(ptrace, PTRACE_GETREGSET, thread->id, NT_PRSTATUS, &general) < 0)
        return false;
    state->restarted = arc_traced_restart(thread->id, state);
    if (state->restarted)
        ARC_SYSTEM(ptrace, PTRACE_SETREGSET, thread->id, NT_PRSTATUS, &general);
    arc_traced_describe(thread, state);
    thread->registers = state;
    thread->general_size = sizeof state->general;
    thread->size = offsetof(arc_traced, stopped);
    return ARC_SYSTEM(ptrace, PTRACE_GETREGSET, thread->id, ARC_VECTOR_SET, &vectors) == 0 ||
           ARC_SYSTEM(ptrace, PTRACE_GETREGSET, thread->id, NT_PRFPREG, &vectors) == 0;
}

#endif
