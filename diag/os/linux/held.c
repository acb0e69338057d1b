#include "diag/os/held.h"

#include "diag/os/freeze.h"
#include "diag/os/mappings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BILLION INT64_C(1000000000)

arc_os_held_file arc_os_hold(int descriptor) {
    if (descriptor < 0)
        return (arc_os_held_file){0};
    int moved = -1;
    for (int least = 768; moved < 0 && least > STDERR_FILENO; least /= 2)
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, least);
    struct stat file;
    bool known = fstat(descriptor, &file) == 0;
    close(descriptor);
    return known && moved >= 0 ? (arc_os_held_file){moved, file.st_dev, file.st_ino}
                               : (arc_os_held_file){0};
}

static bool leads_to(int descriptor, uint64_t device, uint64_t inode) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && file.st_dev == device && file.st_ino == inode;
}

int arc_os_held_descriptor(const arc_os_held_file *self) {
    return self->descriptor && leads_to(self->descriptor, self->device, self->inode)
               ? self->descriptor
               : -1;
}

/* With no access, the mapping is neither filled by mlockall nor read by a search for modules. */
void arc_os_hold_contents(arc_os_held_contents *self, const char *path) {
    int descriptor = self->start ? -1 : arc_os_open_regular(path);
    if (descriptor < 0)
        return;
    struct stat file;
    void *start = fstat(descriptor, &file) == 0
                      ? mmap(NULL, (size_t)file.st_size, PROT_NONE, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    if (start == MAP_FAILED)
        return;
    self->size = (size_t)file.st_size;
    self->device = file.st_dev;
    self->inode = file.st_ino;
    self->modified = file.st_mtim.tv_sec * BILLION + file.st_mtim.tv_nsec;
    munlock(start, self->size);
    __atomic_store_n(&self->start, start, __ATOMIC_RELEASE);
}

/* A filter of the program's could kill for memfd_create, and a write past the limit would. */
static bool may_copy(size_t size) {
    struct rlimit most;
    return !arc_os_is_filtered() && getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur >= size;
}

int arc_os_open_contents(const arc_os_held_contents *self, const char *path) {
    void *start = __atomic_load_n(&self->start, __ATOMIC_ACQUIRE);
    int file = start ? arc_os_open_regular(path) : -1;
    if (!start || leads_to(file, self->device, self->inode))
        return file;
    if (file >= 0)
        close(file);
    file = may_copy(self->size) ? memfd_create("arcrt-module", MFD_CLOEXEC) : -1;
    if (file < 0)
        return -1;
    struct timespec time = {(time_t)(self->modified / BILLION), (long)(self->modified % BILLION)};
    if (mprotect(start, self->size, PROT_READ) == 0 && arc_os_send(file, start, self->size) &&
        futimens(file, (struct timespec[]){time, time}) == 0)
        return file;
    close(file);
    return -1;
}

/* The loader's own list has a lock, which a forked child may find taken. */
void arc_os_each_loaded_code(void (*action)(uintptr_t)) {
    arc_os_mappings list = {0};
    if (!arc_os_read_mappings("/proc/self/maps", &list))
        return;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].executable && list.items[i].name[0] == '/')
            action(list.items[i].start);
    arc_os_free_mappings(&list);
}
