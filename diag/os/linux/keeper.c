/* The keeper listens on an abstract socket, which needs no file and no descriptor between
 * questions. Anybody can connect, so a question starts with a secret. The processes that it serves,
 * children included, have a shared memory segment attached, and it ends when they are all gone. */
#include "diag/os/server.h"

#include "diag/os/linux/interpose.h"
#include "diag/os/linux/procfs.h"

#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 50,
    PATIENCE_SECONDS = 5,
    MAPS_SIZE = 16 << 20
};

typedef struct request {
    uint64_t secret[2];
    arc_os_question question;
} request;

static int (*answer_of)(const arc_os_question *question); /* atomic */
static uint64_t secret[2];
static struct sockaddr_un address;
static socklen_t address_size; /* 0 if there is no keeper */

/* A message of one byte and one descriptor. */
typedef struct parcel {
    struct msghdr message;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} parcel;

static void wrap(parcel *self) {
    *self = (parcel){.message = {.msg_iov = &self->data,
                                 .msg_iovlen = 1,
                                 .msg_control = self->control,
                                 .msg_controllen = sizeof self->control},
                     .data = {&self->byte, 1}};
}

static void limit_waits(long channel) {
    struct timeval limit = {.tv_sec = PATIENCE_SECONDS};
    ARC_SYSTEM(setsockopt, channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

static void serve(long channel, int (*answer)(const arc_os_question *)) {
    request asked = {0};
    limit_waits(channel);
    if (!arc_os_receive((int)channel, &asked, sizeof asked) ||
        ((asked.secret[0] ^ secret[0]) | (asked.secret[1] ^ secret[1])))
        return;
    asked.question.text[sizeof asked.question.text - 1] = '\0';
    int file = answer(&asked.question);
    parcel reply;
    wrap(&reply);
    struct cmsghdr *header = (struct cmsghdr *)reply.control;
    header->cmsg_len = CMSG_LEN(sizeof file);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &file, sizeof file);
    ARC_SYSTEM(sendmsg, channel, &reply.message, MSG_NOSIGNAL);
    ARC_SYSTEM(close, file);
}

static void keep(long listener, int segment, int (*answer)(const arc_os_question *)) {
    arc_libc_note_clone();
    ARC_SYSTEM(setsid, 0);
    arc_os_close_all_but((int)listener);
    struct shmid_ds state = {0};
    while (shmctl(segment, IPC_STAT, &state) == 0 && state.shm_nattch > 1) {
        struct pollfd ready = {(int)listener, POLLIN, 0};
        long channel = poll(&ready, 1, POLL_MILLISECONDS) > 0 ? ARC_SYSTEM(accept4, listener) : -1;
        if (channel >= 0) {
            serve(channel, answer);
            ARC_SYSTEM(close, channel);
        }
    }
}

/* Two raw clones leave a process that is no child of the program's, with every signal blocked. */
static void detach(long listener, int segment, int (*answer)(const arc_os_question *)) {
    uint64_t all_signals = UINT64_MAX;
    uint64_t blocked = 0;
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &all_signals, &blocked, sizeof blocked);
    long child = ARC_SYSTEM(clone, 0);
    if (child == 0) {
        if (ARC_SYSTEM(clone, 0) == 0)
            keep(listener, segment, answer);
        ARC_SYSTEM(exit_group, 0);
    }
    if (child > 0)
        ARC_SYSTEM(wait4, child, NULL, __WALL);
    ARC_SYSTEM(rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}

static void start_keeper(void) {
    int (*answer)(const arc_os_question *) =
        __atomic_exchange_n(&answer_of, NULL, __ATOMIC_RELAXED);
    if (!answer || arc_os_is_filtered() || getrandom(secret, sizeof secret, 0) != sizeof secret)
        return;
    int segment = shmget(IPC_PRIVATE, 1, 0600);
    long listener = ARC_SYSTEM(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    socklen_t size = sizeof address;
    address.sun_family = AF_UNIX;
    /* With no name given, the system chooses one. */
    if ((intptr_t)shmat(segment, NULL, SHM_RDONLY) != -1 &&
        ARC_SYSTEM(bind, listener, &address, sizeof address.sun_family) == 0 &&
        ARC_SYSTEM(getsockname, listener, &address, &size) == 0 &&
        ARC_SYSTEM(listen, listener, SOMAXCONN) == 0) {
        detach(listener, segment, answer);
        address_size = size;
    }
    shmctl(segment, IPC_RMID, NULL);
    ARC_SYSTEM(close, listener);
}

void arc_os_prepare_keeper(int (*answer)(const arc_os_question *)) {
    if (!address_size)
        __atomic_store_n(&answer_of, answer, __ATOMIC_RELAXED);
}

int arc_os_ask_keeper(const arc_os_question *question) {
    long channel = address_size ? ARC_SYSTEM(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC) : -1;
    if (channel < 0)
        return -1;
    request asked = {{secret[0], secret[1]}, *question};
    parcel reply;
    wrap(&reply);
    limit_waits(channel);
    long got = 0;
    if (ARC_SYSTEM(connect, channel, &address, address_size) == 0 &&
        arc_os_send((int)channel, &asked, sizeof asked))
        while ((got = ARC_SYSTEM(recvmsg, channel, &reply.message, MSG_CMSG_CLOEXEC)) == -EINTR)
            continue;
    int file = -1;
    if (got == 1 && reply.message.msg_controllen >= CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA((struct cmsghdr *)reply.control), sizeof file);
    ARC_SYSTEM(close, channel);
    return file;
}

/* A module has code, so its file is mapped for execution. */
int arc_os_open_loaded(const char *path) {
    char *list = arc_os_scratch_new(MAPS_SIZE);
    char *rest = NULL;
    int file = -1;
    if (!list)
        return -1;
    struct stat wanted;
    struct stat mapped;
    arc_read_text(AT_FDCWD, "/proc/self/maps", list, MAPS_SIZE);
    for (char *line = stat(path, &wanted) == 0 ? strtok_r(list, "\n", &rest) : NULL;
         line && file < 0; line = strtok_r(NULL, "\n", &rest)) {
        const char *name = strchr(line, '/');
        if (name && strstr(line, " r-xp ") && stat(name, &mapped) == 0 &&
            mapped.st_dev == wanted.st_dev && mapped.st_ino == wanted.st_ino)
            file = open(name, O_RDONLY | O_CLOEXEC);
    }
    arc_os_scratch_free(list, MAPS_SIZE);
    return file;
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
    if (call == SYS_chroot || geteuid() == 0)
        start_keeper();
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
