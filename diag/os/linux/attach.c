/* The runtime's side of `arc-leaks --pid`.
 *
 * arc-leaks takes a thread out of the stub as soon as the system call is done. The rest of the stub
 * runs only if arc-leaks is killed first: it takes the thread's registers and signal mask from the
 * mailbox, and goes back to where the thread was. It writes nothing to the stack, but on 32-bit x86
 * the one word that a call would.
 *
 * On x86 a handler may run once the mask is back, before the registers are. The stub marks the
 * mailbox as *in use* for that time, so that the next arc-leaks leaves it alone. The mark is
 * cleared one instruction before the last read, which no handler is likely to come between. */
#include "diag/os/attach.h"

#include "arc/os/lock.h"
#include "diag/os/linux/machine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define TEXT(number) #number
#define NUMBER(name) TEXT(name)
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

/* clang-format off */
#if defined(__x86_64__)

/* The mailbox is a user_regs_struct, the mask, and the mark. No instruction here changes the flags. */
__asm__(".pushsection .text.arc_attach, \"ax\", %progbits\n"
        LABEL(arc_attach_clone)
        "   syscall\n"
        "   mov %rax, %rcx\n"
        "   jrcxz 2f\n"
        "   jmp 1f\n"
        LABEL(arc_attach_call)
        "   syscall\n"
        "1: movl $1, arc_attach_mailbox+224(%rip)\n"
        "   mov $" NUMBER(SYS_rt_sigprocmask) ", %eax\n"
        "   mov $" NUMBER(SIG_SETMASK) ", %edi\n"
        "   lea arc_attach_mailbox+216(%rip), %rsi\n"
        "   mov $0, %edx\n"
        "   mov $8, %r10d\n"
        "   syscall\n"
        "   mov arc_attach_mailbox+48(%rip), %r11\n"
        "   mov arc_attach_mailbox+56(%rip), %r10\n"
        "   mov arc_attach_mailbox+64(%rip), %r9\n"
        "   mov arc_attach_mailbox+72(%rip), %r8\n"
        "   mov arc_attach_mailbox+80(%rip), %rax\n"
        "   mov arc_attach_mailbox+88(%rip), %rcx\n"
        "   mov arc_attach_mailbox+96(%rip), %rdx\n"
        "   mov arc_attach_mailbox+104(%rip), %rsi\n"
        "   mov arc_attach_mailbox+112(%rip), %rdi\n"
        "   movl $0, arc_attach_mailbox+224(%rip)\n"
        "   notrack jmp *arc_attach_mailbox+128(%rip)\n"
        "2: mov $" NUMBER(SYS_exit_group) ", %eax\n"
        "   syscall\n"
        LABEL(arc_attach_stub_end)
        ".popsection");

#define MAILBOX_SIZE 232

#elif defined(__i386__)

/* The same, but no instruction can name the mailbox, so arc-leaks leaves its address in ebp. */
__asm__(".pushsection .text.arc_attach, \"ax\", %progbits\n"
        LABEL(arc_attach_clone)
        "   int $0x80\n"
        "   mov %eax, %ecx\n"
        "   jecxz 2f\n"
        "   jmp 1f\n"
        LABEL(arc_attach_call)
        "   int $0x80\n"
        "1: movl $1, 76(%ebp)\n"
        "   mov $" NUMBER(SYS_rt_sigprocmask) ", %eax\n"
        "   mov $" NUMBER(SIG_SETMASK) ", %ebx\n"
        "   lea 68(%ebp), %ecx\n"
        "   mov $0, %edx\n"
        "   mov $8, %esi\n"
        "   int $0x80\n"
        "   pushl 48(%ebp)\n"
        "   mov 0(%ebp), %ebx\n"
        "   mov 4(%ebp), %ecx\n"
        "   mov 8(%ebp), %edx\n"
        "   mov 12(%ebp), %esi\n"
        "   mov 16(%ebp), %edi\n"
        "   mov 24(%ebp), %eax\n"
        "   movl $0, 76(%ebp)\n"
        "   mov 20(%ebp), %ebp\n"
        "   ret\n"
        "2: mov $" NUMBER(SYS_exit_group) ", %eax\n"
        "   int $0x80\n"
        LABEL(arc_attach_stub_end)
        ".popsection");

#define MAILBOX_SIZE 84

#else

/* A jump would cost a register, so the mailbox is a signal frame. Its first word is all ones: the
 * mask that keeps handlers from running while the mailbox is the stack. */
__asm__(".pushsection .text.arc_attach, \"ax\", %progbits\n"
        ".balign 4\n"
        LABEL(arc_attach_clone)
        "   svc 0\n"
        "   cbz x0, 2f\n"
        "   b 1f\n"
        LABEL(arc_attach_call)
        "   svc 0\n"
        "1: mov x8, " NUMBER(SYS_rt_sigprocmask) "\n"
        "   mov x0, " NUMBER(SIG_SETMASK) "\n"
        "   adrp x1, arc_attach_mailbox\n"
        "   add x1, x1, :lo12:arc_attach_mailbox\n"
        "   mov x2, 0\n"
        "   mov x3, 8\n"
        "   svc 0\n"
        "   mov sp, x1\n"
        "   mov x8, " NUMBER(SYS_rt_sigreturn) "\n"
        "   svc 0\n"
        "2: mov x8, " NUMBER(SYS_exit_group) "\n"
        "   svc 0\n"
        LABEL(arc_attach_stub_end)
        ".popsection");

#define MAILBOX_SIZE 4688

#endif
/* clang-format on */

__attribute__((used, aligned(16))) char arc_attach_mailbox[MAILBOX_SIZE];

static const arc_attach_request *served;

bool arc_os_was_writable(uintptr_t start) {
    for (size_t i = 0; served && i < served->shared_count; i++)
        if (start >= served->shared[i].start && start < served->shared[i].end)
            return true;
    return false;
}

bool arc_os_holds_request(uintptr_t start, uintptr_t end) {
    return served && (uintptr_t)served >= start && (uintptr_t)served < end;
}

/* The program's hooks run in the copy, and may write to a descriptor that they take for their own.
 * The pipe gets a number that few programs reach. */
static long open_pipe(arc_attach_request *request) {
    enum {
        USUAL_LIMIT = 1024
    };
    int ends[2] = {0};
    uint64_t limits[2] = {0}; /* the soft one, and the hard */
    if (ARC_SYSTEM(pipe2, ends, 0) < 0 || ARC_SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, limits) < 0)
        return -1;
    long writing = ARC_SYSTEM(fcntl, ends[1], F_DUPFD,
                              (limits[0] < USUAL_LIMIT ? limits[0] : USUAL_LIMIT) - 1);
    request->descriptor = ends[0];
    ARC_SYSTEM(kill, ARC_SYSTEM(getpid, 0), SIGSTOP);
    ARC_SYSTEM(close, ends[0]);
    ARC_SYSTEM(close, ends[1]);
    return writing;
}

void arc_os_serve_request(arc_attach_request *request,
                          bool (*write_snapshot)(const arc_os_threads *, int)) {
    arc_libc_note_clone();
    arc_os_close_all_but(0);
    ARC_SYSTEM(close, 0);
    ARC_SYSTEM(setsid, 0);
    ARC_SYSTEM(prctl, PR_SET_NAME, "arc-leaks-copy");
    arc_spin_forget_holders();
    served = request;
    bool ready = true;
    for (size_t i = 0; i < request->shared_count; i++) {
        arc_attach_range range = request->shared[i];
        ready &= ARC_SYSTEM(mprotect, range.start, range.end - range.start, PROT_READ) == 0;
    }
    long descriptor = ready ? open_pipe(request) : -1;
    arc_os_threads threads = {request->threads, request->threads + 1, request->thread_count - 1,
                              true};
    ARC_SYSTEM(exit_group, descriptor < 0 || !write_snapshot(&threads, (int)descriptor));
    __builtin_unreachable();
}
