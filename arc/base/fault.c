#include "arc/base/fault.h"

#include "arc/base/debug_seam.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_SIZE = 4096
};

static arc_fault_handler handler;

arc_fault_handler arc_set_fault_handler(arc_fault_handler next) {
    return __atomic_exchange_n(&handler, next, __ATOMIC_ACQ_REL);
}

const char *arc_type_name(const arc_type *type) {
    return type && type->name ? type->name : "(unnamed)";
}

static _Noreturn void deliver(arc_fault_kind kind, const arc_type *type, const arc_header *object,
                              char *message) {
    ARC_DEBUG_CALL(explain(object, message + strlen(message), MESSAGE_SIZE - strlen(message)));
    arc_fault_handler current = __atomic_load_n(&handler, __ATOMIC_ACQUIRE);
    if (current)
        current(&(arc_fault){kind, message, type});
    (void)fprintf(stderr, "arcrt: %s\n", message);
    (void)fflush(stderr);
    abort();
}

void arc_raise(arc_fault_kind kind, const arc_type *type, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver(kind, type, NULL, message);
}

void arc_raise_about(arc_fault_kind kind, const arc_header *object, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver(kind, object->type, object, message);
}
