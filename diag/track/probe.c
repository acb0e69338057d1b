/* The kernel does the reading: a write to a pipe fails where a load would crash. The raw calls
 * bypass the sanitizers' interceptors, which would report the attempt. */
#include "diag/track/probe.h"

#include "arc/os/tools.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool arc_dbg_probe_read(arc_dbg_probe *probe, void *to, const void *from, size_t size) {
    if (arc_asan_find_poison && arc_asan_find_poison(from, size))
        return false;
    if (!probe->open && !arc_under_valgrind())
        probe->open = syscall(SYS_pipe2, probe->pipe, O_CLOEXEC | O_NONBLOCK) == 0;
    /* This call needs no descriptor and Valgrind lets it be, but sandboxes and emulators lack it.
     */
    if (!probe->open) {
        struct iovec ends[] = {{to, size}, {(void *)(uintptr_t)from, size}};
        return syscall(SYS_process_vm_readv, gettid(), &ends[0], 1L, &ends[1], 1L, 0L) ==
               (long)size;
    }
    return syscall(SYS_write, probe->pipe[1], from, size) > 0 &&
           syscall(SYS_read, probe->pipe[0], to, size) == (long)size;
}

bool arc_dbg_probe_is_static(arc_dbg_probe *probe, const void *address) {
    arc_header header = {0};
    return arc_dbg_probe_read(probe, &header, address, sizeof header) && arc_dbg_is_static(&header);
}

bool arc_dbg_storage_remains(arc_dbg_probe *probe, const arc_header *object,
                             const arc_dbg_record *record) {
    if (!(record->flags & ARC_DBG_IN_TABLE))
        return true;
    arc_header header = {0};
    char last = 0;
    return arc_dbg_probe_read(probe, &header, object, sizeof header) &&
           arc_dbg_probe_read(probe, &last, (const char *)object + arc_dbg_size(record) - 1, 1) &&
           header.type == arc_dbg_record_type(record)->original &&
           (record->serial ? header.count & ARC_IMPL_CHECKED : arc_dbg_is_static(&header));
}

arc_slots arc_dbg_probe_slots(arc_dbg_probe *probe, arc_slots slots) {
    const size_t least_page = 4096;
    size_t readable = 0;
    void *word = NULL;
    while (readable < slots.count &&
           arc_dbg_probe_read(probe, &word, &slots.first[readable], sizeof word))
        readable += (least_page - (uintptr_t)&slots.first[readable] % least_page) / sizeof word;
    return (arc_slots){slots.first, slots.count < readable ? slots.count : readable};
}

static bool is_mapped(arc_dbg_probe *probe, uintptr_t code) {
    char byte = 0;
    return !code || arc_dbg_probe_read(probe, &byte, (const void *)code, 1);
}

bool arc_dbg_descriptor_remains(arc_dbg_probe *probe, const arc_dbg_type *type) {
    for (; type; type = type->base) {
        arc_type now = {0};
        if (!arc_dbg_probe_read(probe, &now, type->original, sizeof now) ||
            memcmp(&now, &type->image, sizeof now) != 0 ||
            !is_mapped(probe, (uintptr_t)now.traverse) ||
            !is_mapped(probe, (uintptr_t)now.describe))
            return false;
    }
    return true;
}

void arc_dbg_probe_close(arc_dbg_probe *probe) {
    if (probe->open) {
        syscall(SYS_close, probe->pipe[0]);
        syscall(SYS_close, probe->pipe[1]);
    }
    probe->open = false;
}
