#include "diag/track/gates.h"

#include "arc/os/tools.h"

enum {
    PEEK_LOCKS = 16
};

arc_dbg_gate arc_dbg_gates[ARC_DBG_GATES];
ARC_THREAD_LOCAL arc_dbg_gate_use arc_dbg_my_gate;

static struct { _Alignas(64) arc_spin lock; } peeks[PEEK_LOCKS];

static bool is_held_already(size_t gate) {
    return arc_dbg_my_gate.inside && gate == arc_dbg_my_gate.gate;
}

void arc_dbg_lock(void) {
    if (arc_dbg_my_gate.pauses++ > 0)
        return;
    arc_tools_hide_begin();
    for (size_t i = 0; i < ARC_DBG_GATES; i++)
        if (!is_held_already(i))
            arc_spin_lock(&arc_dbg_gates[i].lock);
}

void arc_dbg_unlock(void) {
    if (arc_dbg_my_gate.pauses == 1) {
        for (size_t i = ARC_DBG_GATES; i-- > 0;)
            if (!is_held_already(i))
                arc_spin_unlock(&arc_dbg_gates[i].lock);
        arc_tools_hide_end();
    }
    arc_dbg_my_gate.pauses--;
}

void arc_dbg_forget_other_threads(void) {
    arc_spin_forget_holders();
}

/* A peek takes its lock and then reads a mark; a death clears the mark and later reads the locks.
 * With a full barrier in each, one of the two sees the other. TSan has no fences. */
static void full_barrier(void) {
#if !ARC_BUILT_WITH_TSAN
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

void arc_dbg_peek_begin(void) {
    arc_tools_peek_begin();
    arc_spin_lock(&peeks[arc_dbg_my_gate.gate % PEEK_LOCKS].lock);
    full_barrier();
}

void arc_dbg_peek_end(void) {
    arc_spin_unlock(&peeks[arc_dbg_my_gate.gate % PEEK_LOCKS].lock);
    arc_tools_peek_end();
}

void arc_dbg_wait_for_peeks(void) {
    full_barrier();
    for (size_t i = 0; i < PEEK_LOCKS; i++) {
        if (__atomic_load_n(&peeks[i].lock, __ATOMIC_ACQUIRE)) {
            arc_spin_lock(&peeks[i].lock);
            arc_spin_unlock(&peeks[i].lock);
        }
    }
}
