/* The frames of exit have slots that it never writes, where main has left pointers. */
#include "diag/os/freeze.h"

#include "diag/os/linux/musl_frames.h"
#include "diag/os/modules.h"
#include "diag/os/unwind.h"

#if ARC_MUSL

enum {
    EXIT_FRAMES_BYTES = 16 << 10, /* the frames of exit and of the destructor take no more */
    START_UP_BYTES = 192          /* main's caller is no further from __libc_start_main */
};

int arc_libc_start_main(void) __asm__("__libc_start_main");

/* Main has returned if the stack has the return address of its caller's call of exit. */
void arc_os_skip_frames_after_main(arc_os_thread *caller) {
    uintptr_t top = getauxval(AT_RANDOM);
    if (top - caller->stack > EXIT_FRAMES_BYTES)
        return;
    for (uintptr_t at = caller->stack; at + sizeof at <= top; at += sizeof at) {
        uintptr_t code = *(const uintptr_t *)at - ARC_MUSL_AFTER_MAIN;
        if (code + START_UP_BYTES - (uintptr_t)arc_libc_start_main < 2 * (size_t)START_UP_BYTES &&
            arc_musl_is_after_main(code))
            caller->stack = at;
    }
}

#else

enum {
    MOST_FRAMES = 32
};

extern void *arc_libc_stack_end __asm__("__libc_stack_end");

/* Main has returned if the stack has the caller's frames, then the C library's, and then only the
 * program's entry point. */
ARC_NOINLINE void arc_os_skip_frames_after_main(arc_os_thread *caller) {
    arc_os_module libc;
    if (gettid() != getpid() || !arc_os_module_at(arc_libc_address(), &libc))
        return;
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
    if (trace.whole && after_libc == 1 &&
        arc_os_module_at((uintptr_t)frames[trace.count - 1], &outermost) &&
        outermost.start != libc.start)
        caller->stack = (uintptr_t)arc_libc_stack_end;
}

#endif
