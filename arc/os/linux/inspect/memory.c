/* The kernel does the reading: a write to a pipe fails where a load would crash. The raw calls
 * bypass the sanitizers' interceptors, which would report the attempt. */
#include "arc/os/inspect.h"

#include "arc/os/tools.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool arc_os_probe_read(arc_os_probe *probe, void *to, const void *from, size_t size) {
    if (arc_asan_find_poison && arc_asan_find_poison(from, size))
        return false;
    if (!probe->open && !arc_under_valgrind())
        probe->open = syscall(SYS_pipe2, probe->pipe, O_CLOEXEC | O_NONBLOCK) == 0;
    /* process_vm_readv needs no descriptor and draws no report from Valgrind. It is the second
     * choice because sandboxes and emulators lack it.
     */
    if (!probe->open) {
        struct iovec ends[] = {{to, size}, {(void *)(uintptr_t)from, size}};
        return syscall(SYS_process_vm_readv, gettid(), &ends[0], 1L, &ends[1], 1L, 0L) ==
               (long)size;
    }
    return syscall(SYS_write, probe->pipe[1], from, size) > 0 &&
           syscall(SYS_read, probe->pipe[0], to, size) == (long)size;
}

void arc_os_probe_close(arc_os_probe *probe) {
    if (probe->open) {
        syscall(SYS_close, probe->pipe[0]);
        syscall(SYS_close, probe->pipe[1]);
    }
    probe->open = false;
}

void arc_os_poison(const void *start, size_t size) {
    if (arc_asan_poison)
        arc_asan_poison(start, size);
}
