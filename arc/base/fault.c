#include "arc/base/fault.h"

#include "arc/base/brief.h"
#include "arc/base/compact.h"
#include "arc/base/debug_seam.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

#if ARC_COMPACT && !ARC_DEBUG
static void format_message(char *message, const char *format, va_list arguments) {
    arc_brief_format(message, MESSAGE_SIZE, format, arguments);
}

static void print_message(const char *message) {
    (void)write(STDERR_FILENO, "arcrt: ", strlen("arcrt: "));
    (void)write(STDERR_FILENO, message, strlen(message));
    (void)write(STDERR_FILENO, "\n", 1);
}
#else
__attribute__((format(printf, 2, 0))) static void format_message(char *message, const char *format,
                                                                 va_list arguments) {
    (void)vsnprintf(message, MESSAGE_SIZE, format, arguments);
}

static void print_message(const char *message) {
    (void)fprintf(stderr, "arcrt: %s\n", message);
    (void)fflush(stderr);
}
#endif

static _Noreturn void deliver(arc_fault_kind kind, const arc_type *type, const arc_header *object,
                              char *message) {
    ARC_DEBUG_CALL(explain(object, message + strlen(message), MESSAGE_SIZE - strlen(message)));
    arc_fault_handler current = __atomic_load_n(&handler, __ATOMIC_ACQUIRE);
    if (current)
        current(&(arc_fault){kind, message, type});
    print_message(message);
    abort();
}

void arc_raise(arc_fault_kind kind, const arc_type *type, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, format, arguments);
    va_end(arguments);
    deliver(kind, type, NULL, message);
}

void arc_raise_about(arc_fault_kind kind, const arc_header *object, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_message(message, format, arguments);
    va_end(arguments);
    deliver(kind, object->type, object, message);
}
