#include "diag/cli/attach/inject.h"

/* Copying the page tables of a terabyte takes half of this. */
#define CALL_PATIENCE (60 * SECOND)

enum {
    RESTART_ALWAYS = -513 /* what clone gives if it finds a signal waiting */
};

bool is_in_stub(const target_process *process, const tracee *one) {
    return one->thread.instruction >= place_of(process, ARC_ATTACH_CLONE) &&
           one->thread.instruction < place_of(process, ARC_ATTACH_STUB_END);
}

/* Of the signals, only SIGSTOP can arrive here. It takes effect when the thread is released. */
injection run_system_call(int id) {
    injection outcome = {0};
    int64_t deadline = clock_now() + CALL_PATIENCE;
    bool inside = false;
    for (long signal = 0; ptrace(PTRACE_SYSCALL, id, 0L, signal) == 0;) {
        event next = await_event(id, deadline);
        if (next.kind == EVENT_NONE || next.kind == EVENT_EXITED || next.kind == EVENT_KILLED ||
            (next.kind == EVENT_SIGNAL && next.number != SIGSTOP))
            break;
        signal = next.number;
        unsigned long child = 0;
        if (next.kind == EVENT_CLONE && ptrace(PTRACE_GETEVENTMSG, id, 0L, &child) == 0)
            outcome.child = (int)child;
        inside ^= next.kind == EVENT_CALL;
        registers general;
        if (next.kind != EVENT_CALL || inside || !get_registers(id, &general))
            continue;
        outcome.result = result_of_system_call(&general);
        outcome.done = outcome.result != RESTART_ALWAYS;
        if (outcome.done)
            break;
    }
    return outcome;
}

/* The kernel's structures for restartable sequences, for which musl has no headers. */
#define GET_RSEQ_CONFIGURATION 0x420F
#define CURRENT_SEQUENCE_OFFSET 8

typedef struct rseq_configuration {
    uint64_t rseq_abi_pointer;
    uint32_t unused[4];
} rseq_configuration;

typedef struct rseq_sequence {
    uint64_t unused;
    uint64_t start_ip;
    uint64_t post_commit_offset;
    uint64_t abort_ip;
} rseq_sequence;

/* The kernel sends a thread that was stopped in a restartable sequence (rseq(2)) to the sequence's
 * abort handler, but not after the thread has run elsewhere. So that is done here first. */
static void abort_sequence(const target_process *process, tracee *one) {
    rseq_configuration area = {0};
    uintptr_t current = 0;
    rseq_sequence sequence = {0};
    if (ptrace(GET_RSEQ_CONFIGURATION, one->thread.id, sizeof area, &area) > 0 &&
        area.rseq_abi_pointer &&
        read_memory(process->memory, (uintptr_t)area.rseq_abi_pointer + CURRENT_SEQUENCE_OFFSET,
                    &current, sizeof current) &&
        current && read_memory(process->memory, current, &sequence, sizeof sequence) &&
        one->thread.instruction - sequence.start_ip < sequence.post_commit_offset)
        set_instruction(&one->state.general, (uintptr_t)sequence.abort_ip);
}

static bool set_mask(int id, uint64_t blocked) {
    return ptrace(PTRACE_SETSIGMASK, id, sizeof blocked, &blocked) == 0;
}

/* The thread is brought to a halt like its first, from which the kernel restarts its own call. A
 * fault that the stub has caused is dropped. */
static bool put_back(tracee *one, uint64_t blocked) {
    int id = one->thread.id;
    tracee again = {.thread.id = id};
    ptrace(PTRACE_INTERRUPT, id, 0L, 0L);
    ptrace(PTRACE_CONT, id, 0L, 0L);
    one->state.stopped = await_halt(&again, clock_now() + CALL_PATIENCE) && !again.ended;
    one->ended = again.ended;
    return one->state.stopped && set_mask(id, blocked) && restore_registers(one);
}

/* The order matters if the tracer is killed: the mailbox is full whenever the thread is in the
 * stub, and the thread's mask is changed only then. */
injection inject(const target_process *process, tracee *one, const system_call *call) {
    int id = one->thread.id;
    uintptr_t address = place_of(process, ARC_ATTACH_MAILBOX);
    uint64_t blocked = 0;
    mailbox box;
    abort_sequence(process, one);
    registers general = one->state.general;
    prepare_system_call(
        &general, place_of(process, call->number == SYS_clone ? ARC_ATTACH_CLONE : ARC_ATTACH_CALL),
        call);
    pass_mailbox(&general, address);
    /* A filter may have come since the threads were checked. */
    if (thread_status(id, "Seccomp:", 10) || !runtime_is_there(process) ||
        !read_memory(process->memory, address, &box, sizeof box) || is_in_use(&box) ||
        ptrace(PTRACE_SETOPTIONS, id, 0L, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE)) ||
        ptrace(PTRACE_GETSIGMASK, id, sizeof blocked, &blocked) != 0 ||
        !fill_mailbox(&box, one, blocked) ||
        !write_memory(process->memory, address, &box, sizeof box) || !set_registers(id, &general))
        return (injection){0};
    injection outcome = set_mask(id, UINT64_MAX) ? run_system_call(id) : (injection){0};
    memset(&box, 0, sizeof box);
    if (put_back(one, blocked))
        write_memory(process->memory, address, &box, sizeof box);
    return outcome;
}
