/* Standing in front of the calls by which a program gives up its user or its root directory. */
#include "diag/os/server.h"

#include "diag/os/linux/interpose.h"
#include "diag/os/linux/machine.h"

#include <unistd.h>

static void (*before_change)(void); /* atomic */

void arc_os_before_losing_rights(void (*prepare)(void)) {
    __atomic_store_n(&before_change, prepare, __ATOMIC_RELEASE);
}

#if ARC_MUSL
/* This makes the call on every thread. A static link has it if it has setgid. */
int arc_musl_set_ids(int call, int a, int b, int c) __asm__("__setxid") __attribute__((weak));
__attribute__((used)) static __typeof__(setgid) *const brings_set_ids = setgid;
#endif

/* Where both exist, the calls with the plain names take ids of 16 bits. */
#ifdef SYS_setuid32
#define USER_CALL(name) SYS_##name##32
#else
#define USER_CALL(name) SYS_##name
#endif

/* In a fully static program nothing is behind Debug, and the raw call changes only one thread. */
static int change(const char *name, long call, long a, long b, long c) {
    int saved_errno = errno;
    void (*prepare)(void) = __atomic_load_n(&before_change, __ATOMIC_ACQUIRE);
    uid_t effective = (uid_t)(call == USER_CALL(setuid) ? a : b);
    if (prepare && (call == SYS_chroot || (effective != (uid_t)-1 && effective != geteuid())))
        prepare();
    void *next = dlsym(RTLD_NEXT, name);
    errno = saved_errno;
    if (next)
        return ((int (*)(long, long, long))next)(a, b, c);
#if ARC_MUSL
    if (call != SYS_chroot && arc_musl_set_ids)
        return arc_musl_set_ids((int)call, (int)a, (int)b, (int)c);
#endif
    if (call == SYS_chroot || arc_libc_is_single_threaded())
        return (int)syscall(call, a, b, c);
    errno = ENOSYS;
    return -1;
}

int arc_front_chroot(const char *path) ARC_IN_FRONT_OF(chroot);
int arc_front_setuid(uid_t user) ARC_IN_FRONT_OF(setuid);
int arc_front_seteuid(uid_t user) ARC_IN_FRONT_OF(seteuid);
int arc_front_setreuid(uid_t real, uid_t effective) ARC_IN_FRONT_OF(setreuid);
int arc_front_setresuid(uid_t real, uid_t effective, uid_t saved) ARC_IN_FRONT_OF(setresuid);

int arc_front_chroot(const char *path) {
    return change("chroot", SYS_chroot, (long)path, 0, 0);
}

int arc_front_setuid(uid_t user) {
    return change("setuid", USER_CALL(setuid), user, 0, 0);
}

int arc_front_seteuid(uid_t user) {
    return change("setresuid", USER_CALL(setresuid), (uid_t)-1, user, (uid_t)-1);
}

int arc_front_setreuid(uid_t real, uid_t effective) {
    return change("setreuid", USER_CALL(setreuid), real, effective, 0);
}

int arc_front_setresuid(uid_t real, uid_t effective, uid_t saved) {
    return change("setresuid", USER_CALL(setresuid), real, effective, saved);
}
