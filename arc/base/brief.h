/* A stand-in for vsnprintf, which would be a third of a WebAssembly module. It knows the
 * conversions that Release's faults use: s, d, u, p and #x, with z or t. Each number is of a
 * pointer's size. */
#ifndef ARC_BASE_BRIEF_H
#define ARC_BASE_BRIEF_H

#include "arc/base/core.h"

#include <stdarg.h>

/* Writes the number backwards from `end`, and returns where it starts. */
ARC_INLINE char *arc_brief_number(char *end, unsigned number, char conversion) {
    bool negative = conversion == 'd' && (int)number < 0;
    unsigned base = conversion == 'p' || conversion == 'x' ? 16 : 10;
    unsigned rest = negative ? -number : number;
    do
        *--end = "0123456789abcdef"[rest % base];
    while (rest /= base);
    if (negative)
        *--end = '-';
    if (base == 16 && number) {
        *--end = 'x';
        *--end = '0';
    }
    return end;
}

ARC_INLINE void arc_brief_format(char *text, size_t size, const char *format, va_list arguments) {
    const char *last = text + size - 1;
    for (; *format; format++) {
        char buffer[12] = {*format};
        const char *piece = buffer;
        if (*format == '%') {
            do
                format++;
            while (*format == 'z' || *format == 't' || *format == '#');
            piece = *format == 's'
                        ? va_arg(arguments, const char *)
                        : arc_brief_number(&buffer[11], va_arg(arguments, unsigned), *format);
        }
        for (piece = piece ? piece : "(null)"; *piece && text < last;)
            *text++ = *piece++;
    }
    *text = '\0';
}

#endif
