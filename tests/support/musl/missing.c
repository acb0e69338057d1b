/* What the tests use of glibc and musl lacks, for x86-64. */
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

#if !defined(__GLIBC__) && defined(__x86_64__)

/* ---- Fibers. The signal mask is not switched, and makecontext passes no arguments. ---- */

/* The registers are kept in gregs, which starts 40 bytes into a ucontext_t. */
#define EACH_SAVED(X) X(r12, 72) X(r13, 80) X(r14, 88) X(r15, 96) X(rbp, 120) X(rbx, 128)
#define SAVE(name, offset) "mov %" #name ", " #offset "(%rdi)\n"
#define LOAD(name, offset) "mov " #offset "(%rdi), %" #name "\n"
#define SAVE_ALL                                                                                   \
    EACH_SAVED(SAVE) "lea 8(%rsp), %rax\n" SAVE(rax, 160) "mov (%rsp), %rax\n" SAVE(rax, 168)

/* clang-format off */
__asm__(".text\n"
        ".globl getcontext, swapcontext, setcontext\n"
        "getcontext:\n" SAVE_ALL
        "   xor %eax, %eax\n"
        "   ret\n"
        "swapcontext:\n" SAVE_ALL
        "   mov %rsi, %rdi\n"
        "setcontext:\n"
        "1:\n" EACH_SAVED(LOAD) LOAD(rsp, 160)
        "   xor %eax, %eax\n"
        "   jmp *168(%rdi)\n"
        "fiber_start:\n"
        "   call *%r12\n"
        "   mov %rbx, %rdi\n"
        "   jmp 1b\n");
/* clang-format on */

__attribute__((visibility("hidden"))) void fiber_start(void);

void makecontext(ucontext_t *context, void (*body)(), int argument_count, ...) {
    if (argument_count)
        abort();
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] =
        ((greg_t)context->uc_stack.ss_sp + (greg_t)context->uc_stack.ss_size) & -16;
    registers[REG_RIP] = (greg_t)fiber_start;
    registers[REG_R12] = (greg_t)body;
    registers[REG_RBX] = (greg_t)context->uc_link;
}

/* ---- musl-gcc links the unwinder that was built for glibc, which calls _dl_find_object. ---- */

typedef struct found_object {
    uint64_t flags;
    uintptr_t start;
    uintptr_t end;
    void *link_map;
    uintptr_t eh_frame;
} found_object;

static int look_in(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    found_object *found = context;
    int has_it = 0;
    found->eh_frame = 0;
    for (const Elf64_Phdr *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++) {
        has_it |=
            at->p_type == PT_LOAD && found->start - module->dlpi_addr - at->p_vaddr < at->p_memsz;
        if (at->p_type == PT_GNU_EH_FRAME)
            found->eh_frame = module->dlpi_addr + at->p_vaddr;
    }
    return has_it;
}

int find_object(void *address, found_object *found) __asm__("_dl_find_object");

int find_object(void *address, found_object *found) {
    *found = (found_object){.start = (uintptr_t)address};
    return dl_iterate_phdr(look_in, found) ? 0 : -1;
}

#endif
