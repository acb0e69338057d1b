/* What injecting a system call needs of the processor. */
#ifndef ARC_DBG_CLI_ATTACH_REGISTERS_H
#define ARC_DBG_CLI_ATTACH_REGISTERS_H

#include "diag/cli/attach/threads.h"

typedef struct user_regs_struct registers;

typedef struct system_call {
    long number;
    long arguments[6];
} system_call;

/* What the stub needs to put a thread back; see diag/os/linux/attach.c. */
#if defined(__x86_64__) || defined(__i386__)
typedef struct mailbox {
    registers general;
    uint64_t blocked;
    uint64_t in_use;
} mailbox;
#else
typedef struct mailbox {
    uint64_t all_signals[sizeof(siginfo_t) / sizeof(uint64_t)];
    ucontext_t context;
} mailbox;
#endif

bool get_registers(int id, registers *general);
bool set_registers(int id, const registers *general);

/* Whether a thread that a killed arc-leaks left in the stub has yet to read the mailbox. */
bool is_in_use(const mailbox *box);

/* False if the mailbox cannot hold the thread's state. */
bool fill_mailbox(mailbox *box, const tracee *one, uint64_t blocked);

/* Gives a halted thread the state that it had when its mailbox was filled. */
bool restore_registers(const tracee *one);

void set_instruction(registers *general, uintptr_t address);
void prepare_system_call(registers *general, uintptr_t instruction, const system_call *call);

/* Tells the stub where its mailbox is, in place of the call's sixth argument, if it needs that. */
void pass_mailbox(registers *general, uintptr_t address);
long result_of_system_call(const registers *general);

/* For a function that does not return. `stack` is a multiple of 16, and the word there holds the
 * argument too. */
void prepare_function_call(registers *general, uintptr_t function, uintptr_t argument,
                           uintptr_t stack);

#endif
