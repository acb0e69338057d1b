/* Having a halted thread make a system call, in the runtime's stub. */
#ifndef ARC_DBG_CLI_ATTACH_INJECT_H
#define ARC_DBG_CLI_ATTACH_INJECT_H

#include "diag/cli/attach/registers.h"

typedef struct injection {
    bool done;
    long result; /* or -errno */
    int child;   /* that the call made, as the tracer's pid namespace knows it; it is traced */
} injection;

/* Lets a thread whose registers are prepared make its call, and stops it there. */
injection run_system_call(int id);

/* Has a halted thread of the target make a call, and leaves it halted as it was. */
injection inject(const target_process *process, tracee *one, const system_call *call);

/* Whether the thread is on its way back through the stub, after an earlier tracer was killed. */
bool is_in_stub(const target_process *process, const tracee *one);

#endif
