/* Capturing this process: in frozen copies of it, as many as it takes to confirm its leaks. */
#ifndef ARC_DBG_CAPTURE_INSIDE_H
#define ARC_DBG_CAPTURE_INSIDE_H

#include "diag/capture/confirm.h"

typedef enum arc_dbg_outcome {
    ARC_DBG_CAPTURED,
    ARC_DBG_NEEDS_ANOTHER,
    ARC_DBG_OUT_OF_MEMORY,
    ARC_DBG_COPY_REFUSED, /* errno says why */
    ARC_DBG_COPY_LOST     /* it was killed or hung, or `receive` failed */
} arc_dbg_outcome;

typedef struct arc_dbg_inquiry {
    arc_dbg_capture_options options;
    const arc_os_thread *caller;
    int patience; /* in seconds, for a copy that hangs where its own guard cannot tell */

    /* Or NULL. They bracket the instant at which the process is copied. */
    void (*pause)(void);
    void (*resume)(void);

    /* The last copy calls `send` while the program calls `receive`, at the two ends of a socket. */
    bool (*send)(arc_dbg_captured *captured, int channel);
    bool (*receive)(struct arc_dbg_inquiry *self, int channel);

    arc_dbg_evidence evidence; /* its table is from malloc */
} arc_dbg_inquiry;

/* Calls `capture` until its outcome is not ARC_DBG_NEEDS_ANOTHER. */
arc_dbg_outcome arc_dbg_inquire(arc_dbg_inquiry *self,
                                arc_dbg_outcome (*capture)(arc_dbg_inquiry *self));

/* One capture, in a frozen copy. A hook that ends the copy is not called in the next. */
arc_dbg_outcome arc_dbg_capture_copy(arc_dbg_inquiry *self);

/* For Debug: one capture in place, under arc_dbg_lock. The last fills the empty snapshot. */
arc_dbg_outcome arc_dbg_capture_in_place(arc_dbg_inquiry *self, arc_dbg_snapshot *snapshot);

#endif
