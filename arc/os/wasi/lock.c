/* With one thread and no fork, there is one epoch and no lock is ever waited for. */
#include "arc/os/lock.h"

#include <stdlib.h>

#ifdef _REENTRANT
#error "arcrt does not support threads on WebAssembly: compile it without -pthread"
#endif

uint64_t arc_fork_state = 1;

/* The lock is held, so a trap has cut a call short and the host has called in again. */
bool arc_spin_lock_slow(arc_spin *lock) {
    (void)lock;
    abort();
}
