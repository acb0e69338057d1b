/* musl is usually built with no descriptions of its frames, so a walk up the stack ends where it
 * enters musl. Its outermost functions can still be told by their code on x86-64: each calls the
 * program, moves the result into the first argument, and calls exit or pthread_exit. */
#ifndef DIAG_OS_LINUX_MUSL_FRAMES_H
#define DIAG_OS_LINUX_MUSL_FRAMES_H

#include "arc/os/linux/libc.h"
#include "diag/os/tracking.h"

#include <stdlib.h>
#include <string.h>

/* Whether the code is the bytes of `move`, and then a call of `function`. */
static inline bool arc_moves_and_calls(uintptr_t code, const char *move, uintptr_t function) {
    size_t size = strlen(move);
    int32_t distance = 0;
    uintptr_t end = code + size + 1 + sizeof distance;
    const uint8_t *call = (const uint8_t *)code + size;
    if (!arc_os_is_readable((const void *)code) || !arc_os_is_readable((const void *)(end - 1)) ||
        memcmp((const void *)code, move, size) != 0 || *call != 0xE8)
        return false;
    memcpy(&distance, call + 1, sizeof distance);
    return end + (uintptr_t)distance == function;
}

/* The size of the move and the call that follow main. */
#define ARC_MUSL_AFTER_MAIN 7

static inline bool arc_musl_is_after_main(uintptr_t code) {
    return arc_moves_and_calls(code, "\x89\xC7", (uintptr_t)exit);
}

/* For a return address that no description covers. */
static inline bool arc_musl_is_outermost(uintptr_t code) {
#if ARC_MUSL && defined(__x86_64__)
    return arc_musl_is_after_main(code) ||
           arc_moves_and_calls(code, "\x48\x89\xC7", (uintptr_t)pthread_exit) ||
           arc_moves_and_calls(code, "\x48\x63\xF8", (uintptr_t)pthread_exit);
#else
    (void)code;
    return false;
#endif
}

/* Whether the code is the one that a signal handler returns to: it makes the call rt_sigreturn. */
static inline bool arc_musl_ends_handler(uintptr_t code) {
#if ARC_MUSL && defined(__x86_64__)
    static const uint8_t bytes[] = {0x48, 0xC7, 0xC0, 0x0F, 0, 0, 0, 0x0F, 0x05};
    return arc_os_is_readable((const void *)code) &&
           arc_os_is_readable((const void *)(code + sizeof bytes - 1)) &&
           memcmp((const void *)code, bytes, sizeof bytes) == 0;
#else
    (void)code;
    return false;
#endif
}

/* For a walk that has ended at the stack pointer `sp`: whether it ended inside exit, and `frame`
 * lies below exit's own. exit is short, and a return address into it shows where its frame is. */
static inline bool arc_musl_exit_is_above(uintptr_t sp, uintptr_t frame) {
    const size_t reach = 1024;
    const size_t exit_size = 24;
    if (!ARC_MUSL || frame >= sp + reach || !arc_os_is_readable((const void *)(sp + reach)))
        return false;
    for (uintptr_t at = frame > sp ? frame : sp; at < sp + reach; at += sizeof at)
        if (*(const uintptr_t *)at - (uintptr_t)exit - 1 < exit_size)
            return true;
    return false;
}

#endif
