/* musl is usually built with no descriptions of its frames, so a walk up the stack ends where it
 * enters musl. Its outermost functions can still be told by their code on x86-64: each calls the
 * program, moves the result into the first argument, and calls exit or pthread_exit. A match counts
 * only if the call's target is that very function in this process. */
#ifndef DIAG_OS_LINUX_MUSL_FRAMES_H
#define DIAG_OS_LINUX_MUSL_FRAMES_H

#include "arc/os/linux/libc.h"
#include "diag/os/tracking.h"

#include <stdlib.h>
#include <string.h>

static inline bool arc_can_read(uintptr_t start, size_t size) {
    return arc_os_is_readable((const void *)start) &&
           arc_os_is_readable((const void *)(start + size - 1));
}

/* If the code is these bytes and then a relative address of 32 bits, that address; or else 0. */
static inline uintptr_t arc_operand_after(uintptr_t code, const char *bytes) {
    size_t size = strlen(bytes);
    int32_t distance = 0;
    if (!arc_can_read(code, size + sizeof distance) || memcmp((const void *)code, bytes, size) != 0)
        return 0;
    memcpy(&distance, (const char *)code + size, sizeof distance);
    return code + size + sizeof distance + (uintptr_t)distance;
}

/* The size of the move and the call that follow main. */
#define ARC_MUSL_AFTER_MAIN 7

static inline bool arc_musl_is_after_main(uintptr_t code) {
    return arc_operand_after(code, "\x89\xC7\xE8") == (uintptr_t)exit;
}

/* For a return address that no description covers. */
static inline bool arc_musl_is_outermost(uintptr_t code) {
#if ARC_MUSL && defined(__x86_64__)
    return arc_musl_is_after_main(code) ||
           arc_operand_after(code, "\x48\x89\xC7\xE8") == (uintptr_t)pthread_exit ||
           arc_operand_after(code, "\x48\x63\xF8\xE8") == (uintptr_t)pthread_exit;
#else
    (void)code;
    return false;
#endif
}

/* Whether the code is the one that a signal handler returns to: it makes the call rt_sigreturn. */
static inline bool arc_musl_ends_handler(uintptr_t code) {
#if ARC_MUSL && defined(__x86_64__)
    static const uint8_t bytes[] = {0x48, 0xC7, 0xC0, 0x0F, 0, 0, 0, 0x0F, 0x05};
    return arc_can_read(code, sizeof bytes) && memcmp((const void *)code, bytes, sizeof bytes) == 0;
#else
    (void)code;
    return false;
#endif
}

#endif
