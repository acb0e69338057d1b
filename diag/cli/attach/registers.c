#include "diag/cli/attach/registers.h"

bool get_registers(int id, registers *general) {
    struct iovec bytes = {general, sizeof *general};
    return ptrace(PTRACE_GETREGSET, id, (long)NT_PRSTATUS, &bytes) == 0;
}

bool set_registers(int id, const registers *general) {
    struct iovec bytes = {(void *)general, sizeof *general};
    return ptrace(PTRACE_SETREGSET, id, (long)NT_PRSTATUS, &bytes) == 0;
}

void pass_mailbox(registers *general, uintptr_t address) {
#if defined(__i386__)
    general->ebp = (long)address;
#endif
    (void)general;
    (void)address;
}

#if defined(__x86_64__) || defined(__i386__)

typedef __typeof__(((registers *)NULL)->eflags) register_value;

#if defined(__x86_64__)
_Static_assert(offsetof(mailbox, general.r11) == 48 && offsetof(mailbox, general.rdi) == 112 &&
                   offsetof(mailbox, general.rip) == 128 && offsetof(mailbox, blocked) == 216,
               "the stub has these offsets");
#else
_Static_assert(offsetof(mailbox, general.eax) == 24 && offsetof(mailbox, general.eip) == 48 &&
                   offsetof(mailbox, blocked) == 68,
               "the stub has these offsets");
#endif

enum {
    /* The kernel's own results for a call that it will restart, or continue with restart_syscall.
     */
    FIRST_RESTART = 512,
    LAST_RESTART = 514,
    CONTINUE = 516,
    CALL_INSTRUCTION_SIZE = 2,
    DIRECTION_FLAG = 0x400
};

bool is_in_use(const mailbox *box) {
    return box->in_use != 0;
}

/* The stub returns past the place where the kernel restarts a call, so that is done here. */
bool fill_mailbox(mailbox *box, const tracee *one, uint64_t blocked) {
    *box = (mailbox){one->state.general, blocked, 0};
    long error = -result_of_system_call(&box->general);
    if (one->thread.in_system_call &&
        ((error >= FIRST_RESTART && error <= LAST_RESTART) || error == CONTINUE)) {
        box->general.ARC_X86_RESULT =
            error == CONTINUE ? SYS_restart_syscall : box->general.ARC_X86_CALL;
        box->general.ARC_X86_INSTRUCTION -= CALL_INSTRUCTION_SIZE;
    }
    return true;
}

bool restore_registers(const tracee *one) {
    return set_registers(one->thread.id, &one->state.general);
}

void set_instruction(registers *general, uintptr_t address) {
    general->ARC_X86_INSTRUCTION = (register_value)address;
    general->ARC_X86_CALL = (register_value)-1; /* there is no call to restart */
}

void prepare_system_call(registers *general, uintptr_t instruction, const system_call *call) {
#if defined(__x86_64__)
    register_value *places[] = {&general->rdi, &general->rsi, &general->rdx,
                                &general->r10, &general->r8,  &general->r9};
#else
    register_value *places[] = {&general->ebx, &general->ecx, &general->edx,
                                &general->esi, &general->edi, &general->ebp};
#endif
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        *places[i] = (register_value)call->arguments[i];
    general->ARC_X86_RESULT = (register_value)call->number;
    set_instruction(general, instruction);
}

long result_of_system_call(const registers *general) {
    return (long)general->ARC_X86_RESULT;
}

void prepare_function_call(registers *general, uintptr_t function, uintptr_t argument,
                           uintptr_t stack) {
#if defined(__x86_64__)
    general->rdi = argument;
#endif
    (void)argument;
    general->ARC_X86_STACK = (register_value)(stack - sizeof(uintptr_t)); /* as after a call */
    general->eflags &= ~(register_value)DIRECTION_FLAG;
    set_instruction(general, function);
}

#else

_Static_assert(sizeof(mailbox) == 4688, "the runtime has room for this much");

/* A system call clears the SVE registers, so the frame has them too if the thread is using them.
 * ptrace gives them behind this header, in the layout that they have behind a frame's. */
typedef struct sve_header {
    uint32_t size, largest_size;
    uint16_t length, largest_length, flags, reserved;
} sve_header;

enum {
    SVE_IN_USE = 1,
    SVE_SET_SIZE = 4096,
    RECORD_GRAIN = 16
};

static struct {
    sve_header header;
    char bytes[SVE_SET_SIZE];
} sve;

static bool add_sve(int id, unsigned char *record, size_t room) {
    struct iovec bytes = {&sve, sizeof sve};
    if (ptrace(PTRACE_GETREGSET, id, (long)NT_ARM_SVE, &bytes) != 0)
        sve.header.flags = 0;
    if (!(sve.header.flags & SVE_IN_USE))
        return true;
    size_t size = SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl((size_t)sve.header.length));
    size_t padded = (size + RECORD_GRAIN - 1) / RECORD_GRAIN * RECORD_GRAIN;
    if (padded + RECORD_GRAIN > room)
        return false;
    struct sve_context header = {{SVE_MAGIC, (uint32_t)padded}, .vl = sve.header.length};
    memcpy(record, &sve, size);
    memcpy(record, &header, sizeof header);
    return true;
}

/* Here one system call restores the mask and the registers. */
bool is_in_use(const mailbox *box) {
    (void)box;
    return false;
}

/* Here the kernel has already stepped back to a call that it will restart. */
bool fill_mailbox(mailbox *box, const tracee *one, uint64_t blocked) {
    /* sigreturn ignores an alternate stack that is too small. */
    *box = (mailbox){.all_signals = {UINT64_MAX}, .context.uc_stack.ss_size = 1};
    memcpy(&box->context.uc_sigmask, &blocked, sizeof blocked);
    mcontext_t *machine = &box->context.uc_mcontext;
    memcpy(machine->regs, one->state.general.regs, sizeof machine->regs);
    machine->sp = one->state.general.sp;
    machine->pc = one->state.general.pc;
    machine->pstate = one->state.general.pstate;

    struct user_fpsimd_struct vectors;
    memcpy(&vectors, one->state.vectors, sizeof vectors);
    struct fpsimd_context record = {
        {FPSIMD_MAGIC, sizeof record}, .fpsr = vectors.fpsr, .fpcr = vectors.fpcr};
    memcpy(record.vregs, vectors.vregs, sizeof record.vregs);
    memcpy(machine->__reserved, &record, sizeof record);
    return add_sve(one->thread.id, machine->__reserved + sizeof record,
                   sizeof machine->__reserved - sizeof record);
}

bool restore_registers(const tracee *one) {
    struct iovec bytes = {&sve, sve.header.size};
    return (!(sve.header.flags & SVE_IN_USE) ||
            ptrace(PTRACE_SETREGSET, one->thread.id, (long)NT_ARM_SVE, &bytes) == 0) &&
           set_registers(one->thread.id, &one->state.general);
}

void set_instruction(registers *general, uintptr_t address) {
    const unsigned long long branch_type = 3 << 10; /* which would demand a landing pad */
    general->pc = address;
    general->pstate &= ~branch_type;
}

void prepare_system_call(registers *general, uintptr_t instruction, const system_call *call) {
    memcpy(general->regs, call->arguments, sizeof call->arguments);
    general->regs[8] = (unsigned long long)call->number;
    set_instruction(general, instruction);
}

long result_of_system_call(const registers *general) {
    return (long)general->regs[0];
}

void prepare_function_call(registers *general, uintptr_t function, uintptr_t argument,
                           uintptr_t stack) {
    general->regs[0] = argument;
    general->regs[29] = general->regs[30] = 0;
    general->sp = stack;
    set_instruction(general, function);
}

#endif
