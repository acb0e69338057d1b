/* The kernel does the reading, and fails where a load would crash. The raw call bypasses the
 * sanitizers' interceptors, which would report the attempt. */
#include "diag/os/inspect.h"

#include "arc/os/tools.h"
#include "diag/os/linux/machine.h"
#include "diag/os/tracking.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

void sanitizer_get_ownership(void) ARC_WEAK_SYMBOL(__sanitizer_get_ownership);

const arc_os_sanitizer_marks arc_os_sanitizers = {sanitizer_get_ownership, arc_lsan_ignore};

/* A futex call that moves no waiters only reads its word, and every sandbox allows it. Valgrind
 * would report that read, and lets the other call be. */
bool arc_os_is_readable(const void *address) {
    int saved = errno;
    void *page = (void *)((uintptr_t)address & -ARC_OS_LEAST_PAGE);
    uint32_t word = 0;
    struct iovec ends[] = {{&word, sizeof word}, {page, sizeof word}};
    bool readable =
        arc_under_valgrind()
            ? syscall(SYS_process_vm_readv, gettid(), &ends[0], 1L, &ends[1], 1L, 0L) > 0
            : syscall(SYS_futex, page, ARC_FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, &word, 0L) == 0 ||
                  errno == EAGAIN;
    errno = saved;
    return readable;
}

/* Only if another thread unmaps the memory between the question and the copy does this crash. */
__attribute__((no_sanitize("address", "thread"))) static bool
ask_and_copy(char *to, const volatile char *from, size_t size) {
    if (!arc_os_is_readable((const void *)from) ||
        !arc_os_is_readable((const void *)(from + size - 1)))
        return false;
    for (size_t i = 0; i < size; i++)
        to[i] = from[i];
    return true;
}

bool arc_os_probe_read(arc_os_probe *probe, void *to, const void *from, size_t size) {
    if (arc_asan_find_poison && arc_asan_find_poison(from, size))
        return false;
    if (!probe->refused) {
        int saved = errno;
        struct iovec ends[] = {{to, size}, {(void *)(uintptr_t)from, size}};
        long copied = syscall(SYS_process_vm_readv, gettid(), &ends[0], 1L, &ends[1], 1L, 0L);
        probe->refused = copied < 0 && errno != EFAULT;
        errno = saved;
        if (!probe->refused)
            return copied == (long)size;
    }
    return ask_and_copy(to, from, size);
}

void arc_os_poison(const void *start, size_t size) {
    if (arc_asan_poison)
        arc_asan_poison(start, size);
}
