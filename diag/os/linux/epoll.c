/* A descriptor's file in fdinfo has a line for each registration, if the descriptor is epoll's:
 *
 *   tfd:        5 events:       19 data:     7f3a5c0008c0  pos:0 ino:2b sdev:8
 *
 * If it is io_uring's, it has a line for each request that waits for a descriptor, but without the
 * request's user_data:
 *
 *   op=27, task_works=0 */
#include "diag/os/freeze.h"

#include "diag/os/linux/procfs.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_REGISTRATIONS = 512
};

static void add_registration(arc_os_epoll_data *self, uint64_t data) {
    if (self->count == self->capacity) {
        size_t larger = self->capacity ? 2 * self->capacity : FIRST_REGISTRATIONS;
        void *items = self->items ? mremap(self->items, self->capacity * sizeof data,
                                           larger * sizeof data, MREMAP_MAYMOVE)
                                  : mmap(NULL, larger * sizeof data, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        self->unknown |= items == MAP_FAILED;
        if (items == MAP_FAILED)
            return;
        self->items = items;
        self->capacity = larger;
    }
    self->items[self->count++] = data;
}

static void read_registrations(arc_os_epoll_data *self, long file) {
    char text[1024];
    size_t kept = 0;
    long got = 0;
    while ((got = ARC_SYSTEM(read, file, text + kept, sizeof text - 1 - kept)) > 0) {
        text[kept + (size_t)got] = '\0';
        char *line = text;
        for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            self->unknown |= strstr(line, ", task_works=") != NULL;
            const char *data = strstr(line, " data:");
            if (!data)
                continue;
            data += strlen(" data:");
            data += strspn(data, " ");
            add_registration(self, arc_read_number(&data, 16));
        }
        kept = strlen(line);
        memmove(text, line, kept);
    }
    self->unknown |= got < 0 && got != -ENOENT;
}

/* A descriptor that has been closed meanwhile holds nothing. */
static void read_descriptor(arc_os_epoll_data *self, long process, long descriptors, int number) {
    static const char epoll[] = "anon_inode:[eventpoll]";
    static const char ring[] = ARC_OS_RING_NAME;
    static const char folder[] = "fdinfo/";
    char path[32] = "";
    char *name = &path[sizeof path - 1];
    do
        *--name = (char)('0' + number % 10);
    while (number /= 10);
    char kind[sizeof epoll] = "";
    long length = ARC_SYSTEM(readlinkat, descriptors, name, kind, sizeof kind);
    self->unknown |= length < 0 && length != -ENOENT && length != -ENAMETOOLONG;
    if (memcmp(kind, epoll, sizeof epoll) != 0 && memcmp(kind, ring, sizeof ring) != 0)
        return;
    name = memcpy(name - (sizeof folder - 1), folder, sizeof folder - 1);
    long file = ARC_SYSTEM(openat, process, name, O_RDONLY | O_CLOEXEC);
    self->unknown |= file < 0 && file != -ENOENT;
    if (file >= 0)
        read_registrations(self, file);
    ARC_SYSTEM(close, file);
}

/* The walk passes over the number 0. */
arc_os_epoll_data arc_os_read_epoll_data(const char *process) {
    arc_os_epoll_data self = {0};
    long directory = ARC_SYSTEM(openat, AT_FDCWD, process, O_PATH | O_CLOEXEC);
    arc_task_walk walk = {.directory = ARC_SYSTEM(openat, directory, "fd", O_RDONLY | O_CLOEXEC)};
    int number = 0;
    do
        read_descriptor(&self, directory, walk.directory, number);
    while ((number = arc_next_task(&walk)));
    self.unknown |= walk.failed;
    ARC_SYSTEM(close, walk.directory);
    ARC_SYSTEM(close, directory);
    return self;
}

void arc_os_free_epoll_data(arc_os_epoll_data *data) {
    if (data->items)
        munmap(data->items, data->capacity * sizeof *data->items);
    *data = (arc_os_epoll_data){0};
}
