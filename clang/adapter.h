/* What the adapter's files share.
 *
 * A managed value is NULL, a shared arcrt object, or a block literal. Literals lie on the stack or
 * in constant data, have no count, and must never reach arcrt.
 *
 * Debug leaves functions named arc_clang_*, objc_* and _Block_* out of an allocation's stack, so
 * every function that can be on the stack at an allocation has such a name. The same goes
 * for the stack that a warning shows. */
#ifndef CLANG_ADAPTER_H
#define CLANG_ADAPTER_H

#include "abi.h"

/* A C++ copy constructor may throw through the adapter, whose cleanup functions must then run. */
#ifndef __EXCEPTIONS
#error "compile the adapter with -fexceptions"
#endif

/* The references that a heap block holds for its captures. */
typedef struct arc_clang_captures {
    unsigned long reserved; /* these two as in a block_descriptor */
    unsigned long size;
    size_t count;
    void *objects[];
} arc_clang_captures;

typedef struct arc_clang_thread_state {
    /* While a block's copy helper runs: where each reference that it takes is written down. */
    arc_clang_captures *recording;

    /* A returned object whose reference the caller may take over. It counts as the newest entry of
     * the pool. `offered_at` is how deep the stack was, and `offered_by` is its site, or 0. */
    void *offered;
    uintptr_t offered_at;
    uint32_t offered_by;

    /* Every autoreleased reference, oldest first. A pool is a depth in this stack. */
    void **pool;
    size_t depth;
    size_t capacity;
    size_t base; /* the depth where the innermost pool starts */
    bool drains_at_end;
} arc_clang_thread_state;

extern _Thread_local arc_clang_thread_state arc_clang_thread
    __attribute__((tls_model("initial-exec")));

/* For what arcrt's faults do not cover. */
_Noreturn void arc_clang_fail(const char *message);

static inline bool arc_clang_is_literal(const void *value) {
    if ((uintptr_t)value & 7)
        arc_clang_fail("an immediate cannot be a managed value: pass it as an integer");
    const void *first = ((const block_literal *)value)->isa;
    return first == _NSConcreteStackBlock || first == _NSConcreteGlobalBlock;
}

static inline bool arc_clang_is_counted(const void *value) {
    return value && !arc_clang_is_literal(value);
}

/* Brackets work that a copy helper asks for, so that only its result is recorded. `taken` is the
 * reference that the helper now has. */
static inline arc_clang_captures *arc_clang_pause_recording(void) {
    arc_clang_captures *recording = arc_clang_thread.recording;
    arc_clang_thread.recording = NULL;
    return recording;
}

static inline void arc_clang_resume_recording(arc_clang_captures *recording, void *taken) {
    arc_clang_thread.recording = recording;
    if (recording && arc_clang_is_counted(taken))
        recording->objects[recording->count++] = taken;
}

/* The cleanup of a variable that holds a paused recording, for work that may throw. */
static inline void arc_clang_restore_recording(arc_clang_captures *const *paused) {
    arc_clang_thread.recording = *paused;
}

/* Releases for a copy helper that is unwinding, and strikes the reference from the recording. */
void arc_clang_release_recorded(void *object);

static inline void arc_clang_release(void *object) {
    if (arc_clang_thread.recording)
        arc_clang_release_recorded(object);
    else
        arc_release(object);
}

/* A strong slot that may hold a literal, for traverse and clear hooks. */
static inline void arc_clang_visit_slot(arc_visitor *visitor, void *const *slot, const char *name) {
    if (arc_clang_is_counted(*slot))
        arc_visit(visitor, *slot, name);
}

static inline void arc_clang_clear_slot(void **slot) {
    objc_release(arc_take(slot));
}

/* Moves the offered object, if there is one, into the pool. */
void arc_clang_withdraw_offer(void);

/* A new reference to a __block variable's heap cell. The first one moves the variable there. */
void *arc_clang_retain_cell(byref *variable);

/* Releases the cell, if the variable has moved to one. */
void arc_clang_release_cell(const byref *variable);

#endif
