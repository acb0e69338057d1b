/* What a process shares with its forked children, and learns of its ancestors. */
#include "diag/os/server.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Raw calls, since a fork handler must not be a cancellation point. */
void *arc_os_share(const char *name, size_t size) {
    int file = memfd_create(name, MFD_CLOEXEC);
    bool named = file >= 0 && ftruncate(file, (off_t)size) == 0;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (named ? 0 : MAP_ANONYMOUS), named ? file : -1, 0);
    if (file >= 0)
        syscall(SYS_close, file);
    return memory == MAP_FAILED ? NULL : memory;
}

/* A parent in another namespace has the id 0. Only a pidfd shows that a zombie has ended. */
bool arc_os_ancestor_has_ended(int process, bool is_parent) {
    if (is_parent)
        return getppid() != process && getppid() != 0;
    struct pollfd ended = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0};
    if (ended.fd < 0)
        return kill(process, 0) != 0 && errno == ESRCH;
    bool has_ended = poll(&ended, 1, 0) > 0;
    close(ended.fd);
    return has_ended;
}
