/* What the files that stop, copy and interrupt threads need of the processor. */
#ifndef ARC_OS_LINUX_INSPECT_MACHINE_H
#define ARC_OS_LINUX_INSPECT_MACHINE_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* glibc's own sigaction, which neither Debug nor a sanitizer replaces. */
int arc_libc_sigaction(int number, const struct sigaction *action,
                       struct sigaction *before) __asm__("__sigaction");

/* A system call that returns -errno. It touches no thread-local variable, is no cancellation point,
 * and is not seen by a sanitizer. */
#define ARC_SYSTEM(name, ...) ARC_SYSTEM_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)
#define ARC_SYSTEM_PADDED(number, a, b, c, d, e, ...)                                              \
    arc_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

#if defined(__x86_64__)

/* A function may keep this many bytes below the stack pointer. */
#define ARC_RED_ZONE 128

static inline long arc_system_call(long number, long a, long b, long c, long d, long e) {
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uintptr_t arc_context_instruction(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* Whether a handler without SA_RESTART has interrupted a system call that was waiting. The
 * instruction leaves its return address in rcx. */
static inline bool arc_context_was_waiting(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

#elif defined(__aarch64__)

#define ARC_RED_ZONE 0

static inline long arc_system_call(long number, long a, long b, long c, long d, long e) {
    register long which __asm__("x8") = number;
    register long first __asm__("x0") = a;
    register long second __asm__("x1") = b;
    register long third __asm__("x2") = c;
    register long fourth __asm__("x3") = d;
    register long fifth __asm__("x4") = e;
    register long sixth __asm__("x5") = 0;
    __asm__ volatile("svc 0"
                     : "+r"(first)
                     : "r"(which), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
}

static inline uintptr_t arc_context_instruction(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

static inline bool arc_context_was_waiting(const ucontext_t *context) {
    const uint32_t svc = 0xD4000001;
    return (long)context->uc_mcontext.regs[0] == -EINTR &&
           ((const uint32_t *)context->uc_mcontext.pc)[-1] == svc;
}

#else
#error "Debug needs x86-64 or aarch64"
#endif

static inline uintptr_t arc_thread_pointer(void) {
    uintptr_t pointer = 0;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

#endif
