/* The calls are raw, since Debug stands in front of some of the C library's. */
#include "diag/cli/helper/sandbox.h"

#include "diag/os/linux/machine.h"
#include "diag/os/linux/registers.h"

#include <sys/prctl.h>

/* Where both exist, the older calls take 16-bit ids. */
#ifdef SYS_setresuid32
#define SET_IDS(name, ...) ARC_SYSTEM(name##32, __VA_ARGS__)
#else
#define SET_IDS(name, ...) ARC_SYSTEM(name, __VA_ARGS__)
#endif

enum {
    NOBODY = 65534,
    CAPABILITY_VERSION_3 = 0x20080522
};

/* In a user namespace that has no such id, root is no more than the user who made the namespace. */
static bool drop_privileges(void) {
    bool dropped = true;
    if (getuid() == 0 || geteuid() == 0) {
        long groups = SET_IDS(setgroups, 0);
        long group = SET_IDS(setresgid, NOBODY, NOBODY, NOBODY);
        long user = SET_IDS(setresuid, NOBODY, NOBODY, NOBODY);
        dropped = user == -EINVAL || (groups == 0 && group == 0 && user == 0);
    }
    const uint32_t this_thread[2] = {CAPABILITY_VERSION_3, 0};
    const uint32_t no_capabilities[6] = {0};
    return ARC_SYSTEM(capset, this_thread, no_capabilities) == 0 && dropped;
}

/* From <linux/filter.h> and <linux/seccomp.h>, which musl's compiler does not have. */
typedef struct instruction {
    uint16_t code;
    uint8_t if_true, if_false; /* how many instructions to skip */
    uint32_t value;
} instruction;

enum {
    LOAD = 0x20,
    AND = 0x54,
    IF_EQUAL = 0x15,
    RETURN = 0x06,

    NUMBER_AT = 0,
    ARCHITECTURE_AT = 4,
    FIRST_ARGUMENT_AT = 16,

    FILTER_MODE = 2,
    RAISE_SIGSYS = 0x30000,
    FAIL_WITH = 0x50000,
    ALLOW = 0x7FFF0000
};

#define ARCHITECTURE (ARC_ELF_MACHINE | 0x40000000U | (sizeof(void *) == 8 ? 0x80000000U : 0))

#define WHEN(call, result)                                                                         \
    {IF_EQUAL, 0, 1, SYS_##call}, {                                                                \
        RETURN, 0, 0, (result)                                                                     \
    }

/* Allows the call if its first argument has `value` in the bits of `mask`. */
#define WHEN_GIVEN(call, mask, value, otherwise)                                                   \
    {IF_EQUAL, 0, 5, SYS_##call}, {LOAD, 0, 0, FIRST_ARGUMENT_AT}, {AND, 0, 0, (mask)},            \
        {IF_EQUAL, 0, 1, (value)}, {RETURN, 0, 0, ALLOW}, {                                        \
        RETURN, 0, 0, (otherwise)                                                                  \
    }

/* A refused call fails, so a hook that only tries to log goes on. One that exits is stopped as if
 * it had crashed. brk returns 0, which sends the target's malloc to mmap: the break is the
 * helper's. */
static bool install_filter(int pipe) {
    const instruction rules[] = {
        {LOAD, 0, 0, ARCHITECTURE_AT},
        {IF_EQUAL, 1, 0, ARCHITECTURE},
        {RETURN, 0, 0, FAIL_WITH | EPERM},
        {LOAD, 0, 0, NUMBER_AT},
#if defined(__x86_64__)
        WHEN(arch_prctl, ALLOW),
#elif defined(__i386__)
        WHEN(set_thread_area, ALLOW),
        WHEN(mmap2, ALLOW),
        WHEN(clock_gettime64, ALLOW),
        WHEN(futex_time64, ALLOW),
#endif
        WHEN(mmap, ALLOW),
        WHEN(munmap, ALLOW),
        WHEN(mremap, ALLOW),
        WHEN(mprotect, ALLOW),
        WHEN(brk, FAIL_WITH),
        WHEN(futex, ALLOW),
        WHEN(sched_yield, ALLOW),
        WHEN(nanosleep, ALLOW),
        WHEN(clock_gettime, ALLOW),
        WHEN(setitimer, ALLOW),
        WHEN(sigaltstack, ALLOW),
        WHEN(rt_sigprocmask, ALLOW),
        WHEN(rt_sigreturn, ALLOW),
        WHEN(sendto, FAIL_WITH | ENOTSOCK),
        WHEN(exit, RAISE_SIGSYS),
        WHEN_GIVEN(exit_group, ~0xFFU, ARC_OWN_EXIT, RAISE_SIGSYS),
        WHEN_GIVEN(write, ~0U, (uint32_t)pipe, FAIL_WITH | EPERM),
        {RETURN, 0, 0, FAIL_WITH | EPERM}
    };
    const struct {
        unsigned short count;
        const instruction *rules;
    } program = {sizeof rules / sizeof *rules, rules};
    return ARC_SYSTEM(prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
           ARC_SYSTEM(prctl, PR_SET_SECCOMP, FILTER_MODE, &program) == 0;
}

/* A change of user forgets the signal for the parent's death. A helper that is not dumpable cannot
 * be read by its new user's other processes, and leaves no core file. */
bool enter_sandbox(int pipe) {
    long parent = ARC_SYSTEM(getppid, 0);
    arc_os_close_all_but(pipe);
    bool confined = drop_privileges();
    confined &= ARC_SYSTEM(prctl, PR_SET_DUMPABLE, 0) == 0;
    ARC_SYSTEM(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (ARC_SYSTEM(getppid, 0) != parent)
        ARC_SYSTEM(exit_group, 1);
    return install_filter(pipe) && confined;
}
