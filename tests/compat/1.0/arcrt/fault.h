/* Faults: what the runtime does when it cannot go on, or is misused. By default it prints one
 * message that names the cause and the type, and aborts. */
#ifndef ARCRT_FAULT_H
#define ARCRT_FAULT_H

#include <arcrt/type.h>

/* Later releases may add kinds. */
typedef enum arc_fault_kind {
    ARC_FAULT_OUT_OF_MEMORY = 1,
    ARC_FAULT_SIZE_OVERFLOW = 2,
    ARC_FAULT_DEAD_UNOWNED = 3,
    ARC_FAULT_RESURRECTION = 4,
    ARC_FAULT_OVER_RELEASE = 5,
    ARC_FAULT_ESCAPE = 6,       /* a stack or region object is published or outlived */
    ARC_FAULT_BAD_TYPE = 7,     /* a malformed descriptor, or one that the call does not take */
    ARC_FAULT_BAD_ARGUMENT = 8, /* such as resizing an object that is not unique */
    ARC_FAULT_LIMIT = 9,        /* too many observed objects */

    /* Only Debug looks for these. */
    ARC_FAULT_USE_AFTER_DEATH = 10,
    ARC_FAULT_NOT_AN_OBJECT = 11,
    ARC_FAULT_WRONG_THREAD = 12,
    ARC_FAULT_PRIVATE_EDGE = 13,  /* a shared object has an edge to a private one */
    ARC_FAULT_WRONG_TYPE = 14,    /* in an ARC_STRONG_OF field */
    ARC_FAULT_BAD_HOOK = 15,      /* traverse and clear disagree, or a hook did not return */
    ARC_FAULT_BROKEN_PROMISE = 16 /* an edge leaves a closed region */
} arc_fault_kind;

/* Valid until the handler returns or jumps. */
typedef struct arc_fault {
    arc_fault_kind kind;
    const char *message;
    const arc_type *type; /* NULL where there is none, or the object is already gone */
} arc_fault;

/* Runs on the faulting thread. If it returns, the message is printed and the process aborts. It
 * may longjmp from ARC_FAULT_OUT_OF_MEMORY or ARC_FAULT_DEAD_UNOWNED, outside any hook: the call
 * that faulted has then consumed and changed nothing. */
typedef void (*arc_fault_handler)(const arc_fault *fault);

/* Sets the handler for the whole process (NULL for the default) and returns the one before. */
ARC_API arc_fault_handler arc_set_fault_handler(arc_fault_handler handler);

#endif
