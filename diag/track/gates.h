/* Pausing births and deaths, with no lock that they all take.
 *
 * A *gate* is a spin lock that a thread holds while it adds an object to the live set or removes
 * one. Up to 64 threads have a gate each, so taking one costs no traffic between processors. Taking
 * them all pauses the live set. Like any spin lock, a gate needs no fork handler. */
#ifndef ARC_DBG_TRACK_GATES_H
#define ARC_DBG_TRACK_GATES_H

#include "arc/os/lock.h"

/* Between these, no other thread adds an object to the live set, removes one or adopts one. So the
 * records and storage of live objects stay. Other threads still retain, release and store, and go
 * on with deaths that have begun. The calls nest, and the caller itself may use the whole runtime.
 * TSan sees neither the pause nor what is done during it. */
void arc_dbg_lock(void);
void arc_dbg_unlock(void);

/* For a copy of the process that was made by a raw clone, before it uses anything of Debug's: lets
 * go of every lock that the other threads held. */
void arc_dbg_forget_other_threads(void);

typedef struct arc_dbg_gate {
    _Alignas(128) arc_spin lock;
    size_t live; /* atomic: the objects added through this gate, less those removed */
} arc_dbg_gate;

enum {
    ARC_DBG_GATES = 64
};

/* After those of the threads comes one for whichever thread has paused the live set. */
ARC_HIDDEN arc_dbg_gate arc_dbg_gates[ARC_DBG_GATES + 1];

typedef struct arc_dbg_gate_use {
    uint32_t offset; /* in bytes, of the gate to take next */
    uint16_t pauses;
    uint8_t own; /* the thread's gate; 0 serves a thread that Debug has no record of */
    bool inside; /* a signal handler that calls exit must not wait for the thread's own gate */
} arc_dbg_gate_use;

ARC_HIDDEN ARC_THREAD_LOCAL arc_dbg_gate_use arc_dbg_my_gate;

void arc_dbg_choose_gate(uint32_t ordinal);

ARC_INLINE arc_dbg_gate *arc_dbg_enter_gate(void) {
    arc_dbg_gate *gate = (arc_dbg_gate *)((char *)arc_dbg_gates + arc_dbg_my_gate.offset);
    arc_dbg_my_gate.inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    arc_spin_lock(&gate->lock);
    return gate;
}

ARC_INLINE void arc_dbg_leave_gate(arc_dbg_gate *gate) {
    arc_spin_unlock(&gate->lock);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    arc_dbg_my_gate.inside = false;
}

/* To *peek* is to read the record of an object that the caller holds no reference to, and that
 * another thread may be destroying. An object that is found live between these calls keeps its
 * storage until the second. They do not nest. */
void arc_dbg_peek_begin(void);
void arc_dbg_peek_end(void);

/* Precedes giving back the storage of objects that have left the live set. */
void arc_dbg_wait_for_peeks(void);

#endif
