#include "diag/track/gates.h"

#include "arc/os/tools.h"

enum {
    PEEK_LOCKS = 16
};

arc_dbg_gate arc_dbg_gates[ARC_DBG_GATES + 1];
ARC_THREAD_LOCAL arc_dbg_gate_use arc_dbg_my_gate;

static struct { _Alignas(64) arc_spin lock; } peeks[PEEK_LOCKS];

static size_t skipped; /* during a pause: the gate that its thread was inside already, if any */

static void use_gate(size_t gate) {
    arc_dbg_my_gate.offset = (uint32_t)(gate * sizeof(arc_dbg_gate));
}

void arc_dbg_choose_gate(uint32_t ordinal) {
    if (arc_dbg_my_gate.inside)
        return;
    arc_dbg_my_gate.own = ordinal % ARC_DBG_GATES;
    if (!arc_dbg_my_gate.pauses)
        use_gate(arc_dbg_my_gate.own);
}

void arc_dbg_lock(void) {
    if (arc_dbg_my_gate.pauses++ > 0)
        return;
    arc_tools_hide_begin();
    size_t held = arc_dbg_my_gate.inside ? arc_dbg_my_gate.own : ARC_DBG_GATES;
    for (size_t i = 0; i < ARC_DBG_GATES; i++)
        if (i != held)
            arc_spin_lock(&arc_dbg_gates[i].lock);
    skipped = held;
    use_gate(ARC_DBG_GATES);
}

void arc_dbg_unlock(void) {
    if (arc_dbg_my_gate.pauses == 1) {
        use_gate(arc_dbg_my_gate.own);
        size_t held = skipped;
        arc_dbg_my_gate.inside = held < ARC_DBG_GATES;
        for (size_t i = ARC_DBG_GATES; i-- > 0;)
            if (i != held)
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
    arc_spin_lock(&peeks[arc_dbg_my_gate.own % PEEK_LOCKS].lock);
    full_barrier();
}

void arc_dbg_peek_end(void) {
    arc_spin_unlock(&peeks[arc_dbg_my_gate.own % PEEK_LOCKS].lock);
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
