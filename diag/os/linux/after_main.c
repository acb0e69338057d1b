/* The frames of exit have slots that it never writes, where main has left pointers. */
#include "diag/os/freeze.h"

#include "diag/os/linux/loader.h"
#include "diag/os/linux/musl_frames.h"
#include "diag/os/linux/unwind_rule.h"
#include "diag/os/modules.h"
#include "diag/os/unwind.h"

#include <stdlib.h>

#if ARC_MUSL

/* In a static link, the program's own `exit(f())` has the same code, but a description too. */
static bool is_described(uintptr_t code) {
    arc_loaded module;
    uint32_t index = 0;
    return arc_find_loaded(code, &module) && arc_fde_find(module.eh_frame, code, &index) &&
           arc_fde_rule(module.eh_frame, index, code).kind != ARC_RULE_UNREADABLE;
}

/* Main has returned if the stack has the return address of its caller's call of exit. */
bool arc_os_skip_frames_after_main(arc_os_thread *caller) {
    arc_os_module libc;
    if (gettid() != getpid() || !arc_os_module_at(arc_libc_address(), &libc) ||
        !arc_on_own_stack(&(arc_unwinder){0}, (const void *)caller->stack))
        return true;
    uintptr_t top = getauxval(AT_RANDOM);
    uintptr_t bottom = caller->stack;
    for (uintptr_t at = caller->stack; at + sizeof at <= top; at += sizeof at) {
        uintptr_t code = *(const uintptr_t *)at - ARC_MUSL_AFTER_MAIN;
        if (code >= libc.start && code < libc.end && arc_musl_is_after_main(code) &&
            !is_described(code))
            caller->stack = at;
    }
    return caller->stack == bottom;
}

#else

enum {
    MOST_FRAMES = 32,
    START_UP_FRAMES = 3, /* main's caller, __libc_start_main and the entry point */
    EXIT_BYTES = 64      /* exit is no longer */
};

extern void *arc_libc_stack_end __asm__("__libc_stack_end");

/* Main has returned if the stack has the caller's frames, then the C library's, and then only the
 * program's entry point. A static link has one module, so there exit's own frame is looked for. */
ARC_NOINLINE bool arc_os_skip_frames_after_main(arc_os_thread *caller) {
    arc_os_module libc;
    if (gettid() != getpid())
        return true;
    if (!arc_os_module_at(arc_libc_address(), &libc))
        return false;
    const void *frames[MOST_FRAMES];
    arc_unwinder unwinder = {0};
    arc_footprint footprint;
    arc_trace trace =
        arc_unwind(&unwinder, __builtin_frame_address(0), frames, MOST_FRAMES, &footprint);
    size_t in_libc = 0;
    size_t after_libc = 0;
    for (size_t i = 0; i < trace.count; i++) {
        if ((uintptr_t)frames[i] >= libc.start && (uintptr_t)frames[i] < libc.end)
            in_libc++;
        else
            after_libc += in_libc > 0;
    }
    arc_os_module outermost;
    if (!trace.whole || trace.count <= START_UP_FRAMES ||
        !arc_os_module_at((uintptr_t)frames[trace.count - 1], &outermost))
        return after_libc > 0 || trace.count == MOST_FRAMES;
    bool returned =
        outermost.start != libc.start
            ? after_libc == 1
            : (uintptr_t)frames[trace.count - START_UP_FRAMES - 1] - (uintptr_t)exit <= EXIT_BYTES;
    if (returned)
        caller->stack = (uintptr_t)arc_libc_stack_end;
    return !returned;
}

#endif
