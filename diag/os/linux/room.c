/* A report needs descriptors and stack, and a program may end with few of either to spare. */
#include "diag/os/freeze.h"

#include "arc/os/tools.h"
#include "diag/os/linux/machine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    NEEDED_DESCRIPTORS = 16,
    ROOM_STACK_SIZE = 8 << 20,
    GUARD_SIZE = 64 << 10
};

/* Reading or writing it fails with EBADF, as if it were closed. */
static long open_plug(void) {
    return ARC_SYSTEM(openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
}

unsigned arc_os_plug_standard_descriptors(void) {
    unsigned plugged = 0;
    for (int file = 0; file <= STDERR_FILENO; file++) {
        long plug = ARC_SYSTEM(fcntl, file, F_GETFD) == -EBADF ? open_plug() : -1;
        if (plug > STDERR_FILENO)
            ARC_SYSTEM(close, plug);
        else if (plug >= 0)
            plugged |= 1U << plug;
    }
    return plugged;
}

void arc_os_unplug(unsigned plugged) {
    for (int file = 0; file <= STDERR_FILENO; file++)
        if (plugged & 1U << file)
            ARC_SYSTEM(close, file);
}

static bool has_spare_descriptors(void) {
    long files[NEEDED_DESCRIPTORS];
    size_t count = 0;
    while (count < NEEDED_DESCRIPTORS && (files[count] = open_plug()) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        ARC_SYSTEM(close, files[i]);
    return count == NEEDED_DESCRIPTORS || files[count] != -EMFILE;
}

/* Other threads may go on taking descriptors, so the limit is raised as far as it will go. */
static void find_descriptors(void) {
    struct rlimit most;
    if (arc_os_is_filtered())
        return;
    if (!has_spare_descriptors() && getrlimit(RLIMIT_NOFILE, &most) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most.rlim_max, most.rlim_max});
    arc_os_plug_standard_descriptors();
}

/* The guards also keep the system from joining the mapping to one of the program's. */
typedef struct spare_stack {
    char low_guard[GUARD_SIZE];
    char frames[ROOM_STACK_SIZE];
    union {
        struct {
            ucontext_t there, back;
        };
        char whole_pages[GUARD_SIZE];
    };
    char high_guard[GUARD_SIZE];
} spare_stack;

static uintptr_t spare_start; /* atomic */

bool arc_os_is_spare_stack(uintptr_t address) {
    uintptr_t start = __atomic_load_n(&spare_start, __ATOMIC_RELAXED);
    return start && address - start < ROOM_STACK_SIZE;
}

static void run_work(void (*work)(void *), void *context) {
    find_descriptors();
    work(context);
}

#if ARC_MUSL
typedef struct room_job {
    void (*work)(void *);
    void *context;
} room_job;

static void run_room_job(void *job) {
    run_work(((room_job *)job)->work, ((room_job *)job)->context);
}

static bool run_on_spare(spare_stack *stack, void (*work)(void *), void *context) {
    return arc_call_on_stack(stack->frames + ROOM_STACK_SIZE, run_room_job,
                             &(room_job){work, context});
}
#else
static bool run_on_spare(spare_stack *stack, void (*work)(void *), void *context) {
    if (getcontext(&stack->there) != 0)
        return false;
    stack->there.uc_stack = (stack_t){.ss_sp = stack->frames, .ss_size = ROOM_STACK_SIZE};
    stack->there.uc_link = &stack->back;
    makecontext(&stack->there, (void (*)(void))run_work, 2, work, context);
    swapcontext(&stack->back, &stack->there);
    return true;
}
#endif

/* A sanitizer or Valgrind would warn of the change of stack. */
void arc_os_with_room(void (*work)(void *), void *context) {
    spare_stack *stack = arc_tools_watch_malloc() || arc_under_tsan()
                             ? MAP_FAILED
                             : mmap(NULL, sizeof *stack, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool done = false;
    if (stack != MAP_FAILED && mprotect(stack->frames, sizeof *stack - 2 * (size_t)GUARD_SIZE,
                                        PROT_READ | PROT_WRITE) == 0) {
        __atomic_store_n(&spare_start, (uintptr_t)stack->frames, __ATOMIC_RELAXED);
        done = run_on_spare(stack, work, context);
        __atomic_store_n(&spare_start, 0, __ATOMIC_RELAXED);
    }
    if (!done)
        run_work(work, context);
    if (stack != MAP_FAILED)
        munmap(stack, sizeof *stack);
}
