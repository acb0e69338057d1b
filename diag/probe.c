/* The kernel does the reading: a write to a pipe fails where a load would crash. The raw calls
 * bypass the sanitizers' interceptors, which would report the attempt. */
#include "diag/probe.h"

#include "arc/tools.h"
#include "diag/live.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool diag_probe_read(diag_probe *probe, void *to, const void *from, size_t size) {
    if (arc_asan_find_poison && arc_asan_find_poison(from, size))
        return false;
    if (!probe->open)
        probe->open = syscall(SYS_pipe2, probe->pipe, O_CLOEXEC | O_NONBLOCK) == 0;
    long sent = probe->open ? syscall(SYS_write, probe->pipe[1], from, size) : -1;
    return sent > 0 && syscall(SYS_read, probe->pipe[0], to, size) == (long)size;
}

bool diag_probe_is_static(diag_probe *probe, const void *address) {
    arc_header header = {0};
    return diag_probe_read(probe, &header, address, sizeof header) && diag_is_static(&header);
}

static bool is_mapped(diag_probe *probe, uintptr_t code) {
    char byte = 0;
    return !code || diag_probe_read(probe, &byte, (const void *)code, 1);
}

bool diag_descriptor_remains(diag_probe *probe, const diag_type *type) {
    for (; type; type = type->base) {
        arc_type now = {0};
        if (!diag_probe_read(probe, &now, type->original, sizeof now) ||
            memcmp(&now, &type->image, sizeof now) != 0 ||
            !is_mapped(probe, (uintptr_t)now.traverse) ||
            !is_mapped(probe, (uintptr_t)now.describe))
            return false;
    }
    return true;
}

void diag_probe_close(diag_probe *probe) {
    if (probe->open) {
        syscall(SYS_close, probe->pipe[0]);
        syscall(SYS_close, probe->pipe[1]);
    }
    probe->open = false;
}
