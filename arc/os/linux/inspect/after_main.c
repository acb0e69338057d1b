/* The frames of exit have slots that it never writes, where main has left pointers. */
#include "arc/os/freeze.h"

#include "arc/os/modules.h"
#include "arc/os/unwind.h"

#include <gnu/libc-version.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 32
};

extern void *arc_libc_stack_end __asm__("__libc_stack_end");

/* Main has returned if the stack has the caller's frames, then the C library's, and then only the
 * program's entry point. */
ARC_NOINLINE void arc_os_skip_frames_after_main(arc_os_thread *caller) {
    arc_os_module libc;
    if (gettid() != getpid() || !arc_os_module_at((uintptr_t)gnu_get_libc_version, &libc))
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
