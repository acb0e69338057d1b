/* What the files that stop, copy and interrupt threads need of the processor. */
#ifndef DIAG_OS_LINUX_MACHINE_H
#define DIAG_OS_LINUX_MACHINE_H

#include "arc/os/linux/libc.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* The C library's own sigaction, which neither Debug nor a sanitizer replaces. musl exports it
 * under no other name, so Debug finds it in termination.c. */
#if !ARC_MUSL
int arc_libc_sigaction(int number, const struct sigaction *action,
                       struct sigaction *before) __asm__("__sigaction");
#elif ARC_DEBUG
int arc_libc_sigaction(int number, const struct sigaction *action, struct sigaction *before);
#else
#define arc_libc_sigaction sigaction
#endif

/* The futex operations, for which musl has no header. */
enum {
    ARC_FUTEX_WAIT = 0,
    ARC_FUTEX_WAKE = 1,
    ARC_FUTEX_CMP_REQUEUE_PRIVATE = 128 | 4
};

/* A system call that returns -errno. It touches no thread-local variable, is no cancellation point,
 * and is not seen by a sanitizer. */
#define ARC_SYSTEM(name, ...) ARC_SYSTEM_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)
#define ARC_SYSTEM_PADDED(number, a, b, c, d, e, ...)                                              \
    arc_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

/* A time as these calls take it, whatever the size of the C library's time_t. The second member is
 * in nanoseconds, or for an interval timer in microseconds. */
typedef struct arc_system_time {
    long seconds;
    long fraction;
} arc_system_time;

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

static inline uintptr_t arc_context_stack(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* Whether a handler without SA_RESTART has interrupted a system call that was waiting. The
 * instruction leaves its return address in rcx. */
static inline bool arc_context_was_waiting(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

#elif defined(__i386__)

#define ARC_RED_ZONE 0

/* The sixth argument is whatever ebp holds. */
static inline long arc_system_call(long number, long a, long b, long c, long d, long e) {
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory");
    return number;
}

static inline uintptr_t arc_context_instruction(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_EIP];
}

static inline uintptr_t arc_context_stack(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_ESP];
}

/* Every call comes back just after an `int $0x80`, even one that was made with sysenter. */
static inline bool arc_context_was_waiting(const ucontext_t *context) {
    const uint8_t *next = (const uint8_t *)arc_context_instruction(context);
    return context->uc_mcontext.gregs[REG_EAX] == -EINTR && (uintptr_t)next % 4096 >= 2 &&
           next[-2] == 0xCD && next[-1] == 0x80;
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
#error "Debug needs x86-64, 32-bit x86 or aarch64"
#endif

#if ARC_MUSL
/* Calls `work` on the stack that ends at `top`. musl has no makecontext. False, with no call
 * made, on a processor for which this has not been written. */
static inline bool arc_call_on_stack(void *top, void (*work)(void *), void *context) {
#if defined(__x86_64__)
    __asm__ volatile("xchg %%rsp, %%rbx\n call *%%rsi\n mov %%rbx, %%rsp"
                     : "+b"(top), "+S"(work), "+D"(context)
                     :
                     : "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
    return true;
#else
    (void)top;
    (void)work;
    (void)context;
    return false;
#endif
}
#endif

static inline int64_t arc_system_nanoseconds(int clock) {
    arc_system_time now = {0};
    ARC_SYSTEM(clock_gettime, clock, &now);
    return now.seconds * INT64_C(1000000000) + now.fraction;
}

static inline uintptr_t arc_thread_pointer(void) {
    uintptr_t pointer = 0;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__i386__)
    __asm__("mov %%gs:0, %0" : "=r"(pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

/* The stack protector keeps its secret in thread-local storage, so a function that returns with
 * another thread pointer than it was called with must do without. */
#if __has_attribute(no_stack_protector)
#define ARC_SWITCHES_STORAGE __attribute__((no_stack_protector))
#else
#define ARC_SWITCHES_STORAGE __attribute__((optimize("no-stack-protector")))
#endif

static inline ARC_SWITCHES_STORAGE void arc_set_thread_pointer(uintptr_t pointer) {
#if defined(__x86_64__)
    const long set_fs = 0x1002;
    ARC_SYSTEM(arch_prctl, set_fs, pointer);
#elif defined(__i386__)
    /* The segment that gs selects gets a new base. It is all of memory, writable and 32-bit. */
    uint32_t selector = 0;
    __asm__ volatile("mov %%gs, %0" : "=r"(selector));
    const uint32_t descriptor[] = {(uint16_t)selector >> 3U, pointer, 0xFFFFF, 0x51};
    ARC_SYSTEM(set_thread_area, descriptor);
    __asm__ volatile("mov %0, %%gs" : : "r"(selector) : "memory");
#else
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
#endif
}

/* The kernel ignores this bit of an exit status. The filter of arc-leaks' helper tells the helper's
 * own exit from a hook's by it. */
#define ARC_OWN_EXIT 0x41520000

#endif
