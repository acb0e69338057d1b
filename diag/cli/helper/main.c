/* The helper of arc-leaks --pid and --core. It maps the image of the target's memory at the
 * target's own addresses, so that every pointer there is good, and runs the ordinary capture on it.
 * There is one helper for each profile, linked to that profile's runtime (see
 * diag/capture/runtime.h). */
#include "arc/heap/area_map.h"
#include "arc/os/lock.h"
#include "diag/capture/frozen.h"
#include "diag/capture/rows.h"
#include "diag/cli/helper/sandbox.h"
#include "diag/cli/outside/plan.h"
#include "diag/os/linux/procfs.h"

#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    USUAL_DESCRIPTOR_LIMIT = 1024
};

static int files[HELPER_DESCRIPTORS];

static _Noreturn void finish(helper_status status) {
    ARC_SYSTEM(exit_group, ARC_OWN_EXIT | status);
    __builtin_unreachable();
}

#define REBASE(pointer, base) ((pointer) = (void *)((char *)(base) + (uintptr_t)(pointer)))

static helper_plan *read_plan(void) {
    int file = files[HELPER_PLAN];
    helper_plan *plan =
        mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (plan == MAP_FAILED)
        finish(HELPER_NO_MEMORY);
    arc_os_frozen *process = &plan->frozen;
    REBASE(process->used.items, plan);
    REBASE(process->epoll.items, plan);
    REBASE(process->mappings.items, plan);
    for (size_t i = 0; i < process->mappings.count; i++)
        REBASE(process->mappings.items[i].name, plan);
    arc_os_thread *threads = (void *)((char *)plan + (uintptr_t)process->threads.caller);
    for (size_t i = 0; i <= process->threads.other_count; i++)
        REBASE(threads[i].registers, plan);
    process->threads.caller = threads;
    process->threads.others = threads + 1;
    return plan;
}

/* The kernel puts the first stack and the break where it also put the target's, or nearby. Neither
 * is used again, unless it has this function's frame or the thread's own variables. The C library's
 * environment and auxiliary vector go with that stack, so nothing after this may ask for them. */
static void vacate(void) {
    arc_os_mappings own = {0};
    arc_os_read_mappings("/proc/self/maps", &own);
    for (const arc_os_mapping *area = own.items; area < own.items + own.count; area++)
        if ((strcmp(area->name, "[stack]") == 0 || strcmp(area->name, "[heap]") == 0) &&
            area != arc_os_mapping_at(&own, (uintptr_t)__builtin_frame_address(0)) &&
            area != arc_os_mapping_at(&own, (uintptr_t)files) &&
            area != arc_os_mapping_at(&own, arc_thread_pointer()))
            munmap((void *)area->start, area->end - area->start);
    arc_os_free_mappings(&own);
}

/* None of it can run yet. */
static void map_image(const arc_os_mappings *list) {
    for (const arc_os_mapping *area = list->items; area < list->items + list->count; area++) {
        if (!area->readable)
            continue;
        void *mapped =
            mmap((void *)area->start, area->end - area->start,
                 PROT_READ | (area->writable ? PROT_WRITE : 0), MAP_SHARED | MAP_FIXED_NOREPLACE,
                 files[HELPER_IMAGE], (off_t)area->start);
        if (mapped != (void *)area->start)
            finish(mapped != MAP_FAILED || errno == EEXIST ? HELPER_IN_THE_WAY : HELPER_CANNOT_MAP);
    }
}

static bool let_code_run(const arc_os_mappings *list) {
    for (const arc_os_mapping *area = list->items; area < list->items + list->count; area++)
        if (area->readable && area->executable &&
            mprotect((void *)area->start, area->end - area->start,
                     PROT_READ | PROT_EXEC | (area->writable ? PROT_WRITE : 0)) != 0)
            return false;
    return true;
}

/* As in a forked child, a new epoch frees the runtime's locks that other threads were holding. The
 * target's own code, which its hooks call, needs that epoch too. */
static void adopt_runtime(const arc_dbg_runtime *theirs, bool hooks_run) {
    const arc_dbg_variable *own = arc_dbg_this_runtime.variables;
    for (size_t i = 0; i < ARC_DBG_MOST_VARIABLES; i++) {
        if (theirs->variables[i].size != own[i].size)
            finish(HELPER_OTHER_BUILD);
        if (own[i].size)
            memcpy(own[i].address, theirs->variables[i].address, own[i].size);
    }
    arc_spin_forget_holders();
    if (hooks_run)
        memcpy(theirs->variables[0].address, own[0].address, own[0].size);
}

/* Every area has been written to, so a core that lacks one has left it out. */
static void require_area(arc_range area, bool has_pages, void *mappings) {
    (void)has_pages;
    const arc_os_mapping *found = arc_os_mapping_at(mappings, (uintptr_t)area.start);
    if (!found || found->missing)
        finish(HELPER_NO_HEAP);
}

/* A hook may write to a descriptor that it takes for the program's, so the pipe gets a number that
 * few programs reach. */
static int hide_pipe(void) {
    struct rlimit most = {0};
    getrlimit(RLIMIT_NOFILE, &most);
    rlim_t limit = most.rlim_cur < USUAL_DESCRIPTOR_LIMIT ? most.rlim_cur : USUAL_DESCRIPTOR_LIMIT;
    int moved = fcntl(files[HELPER_PIPE], F_DUPFD, (int)limit - 1);
    return moved < 0 ? files[HELPER_PIPE] : moved;
}

static void capture_image(void *context) {
    helper_plan *plan = context;
    const arc_os_frozen *process = &plan->frozen;
    vacate();
    map_image(&process->mappings);
    int pipe = hide_pipe();
    /* With no thread pointer to give them, hooks that use one crash. */
    uintptr_t storage = process->threads.caller->storage;
    arc_os_guard_prepare(storage ? storage : 1);
    bool hooks_run = enter_sandbox(pipe) && let_code_run(&process->mappings);
    const arc_dbg_runtime theirs = *(const arc_dbg_runtime *)plan->runtime;
    adopt_runtime(&theirs, hooks_run);
    if (plan->from_core)
        arc_area_map_each(require_area, &plan->frozen.mappings);
    uint64_t progress = 0;
    arc_dbg_captured captured = {.options = {.has_threads = true,
                                             .others_run = true,
                                             .any_instant = true,
                                             .scan = true,
                                             .details = true,
                                             .no_hooks = !hooks_run,
                                             .watched = plan->watched},
                                 .runtime = &theirs,
                                 .progress = &progress};
    if (!arc_dbg_capture_frozen(&captured, process))
        finish(HELPER_NO_MEMORY);
    finish(arc_dbg_send_snapshot(&captured, pipe) || !captured.snapshot.failed ? HELPER_DONE
                                                                               : HELPER_NO_MEMORY);
}

int main(int count, char **arguments) {
    if (count != 1 + HELPER_DESCRIPTORS) {
        (void)fputs("This is a part of arc-leaks, which runs it for --pid and --core.\n", stderr);
        finish(HELPER_CRASHED);
    }
    for (size_t i = 0; i < HELPER_DESCRIPTORS; i++)
        files[i] = (int)strtol(arguments[1 + i], NULL, 10);
    prctl(PR_SET_NAME, "arc-leaks-copy");
    clearenv();
    arc_os_with_room(capture_image, read_plan());
}
