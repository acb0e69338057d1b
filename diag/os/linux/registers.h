/* A thread's registers as ptrace and core files have them, for each processor. */
#ifndef DIAG_OS_LINUX_REGISTERS_H
#define DIAG_OS_LINUX_REGISTERS_H

#include "diag/os/freeze.h"

#include <elf.h>
#include <sys/syscall.h>
#include <sys/user.h>

typedef struct arc_registers {
    struct user_regs_struct general;
    char vectors[2688]; /* up to the end of AVX-512's */
} arc_registers;

/* ARC_VECTOR_SET is the set that has the widest vector registers. The other macros name members of
 * `general`. ARC_REG_CALL is the number of the system call that the thread is in, and
 * ARC_REG_FOURTH that call's fourth argument. */
#if defined(__x86_64__)
#define ARC_ELF_MACHINE EM_X86_64
#define ARC_VECTOR_SET NT_X86_XSTATE
#define ARC_REG_INSTRUCTION rip
#define ARC_REG_STACK rsp
#define ARC_REG_CALL orig_rax
#define ARC_REG_RESULT rax
#define ARC_REG_FOURTH r10
#elif defined(__i386__)
#define ARC_ELF_MACHINE EM_386
#define ARC_VECTOR_SET NT_X86_XSTATE
#define ARC_REG_INSTRUCTION eip
#define ARC_REG_STACK esp
#define ARC_REG_CALL orig_eax
#define ARC_REG_RESULT eax
#define ARC_REG_FOURTH esi
#else
#define ARC_ELF_MACHINE EM_AARCH64
#define ARC_VECTOR_SET NT_PRFPREG
#define ARC_REG_INSTRUCTION pc
#define ARC_REG_STACK sp
#define ARC_REG_CALL regs[8]
#define ARC_REG_RESULT regs[0]
#define ARC_REG_FOURTH regs[3]
#endif

enum {
    ARC_CALL_EPOLL_PWAIT2 = 441 /* on every processor; older headers lack it */
};

static inline bool arc_waits_in_epoll(const struct user_regs_struct *general) {
    long call = (long)general->ARC_REG_CALL;
#ifdef SYS_epoll_wait
    call = call == SYS_epoll_wait ? SYS_epoll_pwait : call;
#endif
    return call == SYS_epoll_pwait || call == ARC_CALL_EPOLL_PWAIT2;
}

/* The set that has the thread pointer, where the general registers do not. */
#if defined(__i386__)
#define ARC_STORAGE_SET NT_386_TLS
#elif defined(__aarch64__)
#define ARC_STORAGE_SET NT_ARM_TLS
#else
#define ARC_STORAGE_SET 0
#endif

/* Room for that set. On 32-bit x86 it is three segment descriptors, of which gs selects one: each
 * is its number, its base address, and two more words. */
typedef struct arc_storage_set {
    uintptr_t words[12];
} arc_storage_set;

/* `storage` is all zero if it is unknown, and so then is the thread's. */
static inline arc_os_thread arc_thread_from(int id, const arc_registers *registers,
                                            const arc_storage_set *storage) {
    const struct user_regs_struct *general = &registers->general;
    arc_os_thread thread = {.id = id,
                            .instruction = (uintptr_t)general->ARC_REG_INSTRUCTION,
                            .stack = (uintptr_t)general->ARC_REG_STACK,
                            .registers = registers,
                            .general_size = sizeof *general,
                            .size = sizeof *registers};
#if defined(__x86_64__)
    (void)storage;
    thread.storage = general->fs_base;
#elif defined(__i386__)
    for (size_t i = 0; i < sizeof storage->words / sizeof *storage->words; i += 4)
        if (storage->words[i] == (uint16_t)general->xgs >> 3U)
            thread.storage = storage->words[i + 1];
#else
    thread.storage = storage->words[0];
#endif
#if !defined(__aarch64__)
    thread.in_system_call = (long)general->ARC_REG_CALL >= 0;
#endif
    return thread;
}

#endif
