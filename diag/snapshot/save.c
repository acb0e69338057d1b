#include "diag/snapshot/file.h"
#include "diag/snapshot/layout.h"
#include "diag/support/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef bool mover(int descriptor, const void *bytes, size_t size);

static bool put_table(int descriptor, mover *move, const void *rows, size_t row_size,
                      size_t count) {
    arc_dbg_table_header header = {(uint32_t)row_size, (uint32_t)count};
    return move(descriptor, &header, sizeof header) && move(descriptor, rows, row_size * count);
}

bool arc_dbg_encode(const arc_dbg_snapshot *self, int descriptor, mover *move) {
    arc_dbg_file_header header = {.version = ARC_DBG_FILE_VERSION, .tables = 1 + ARC_DBG_TABLES};
    memcpy(header.magic, ARC_DBG_MAGIC, sizeof header.magic);
#define WORD(member) (uint64_t) self->summary.member,
    const uint64_t words[] = {ARC_DBG_EACH_WORD(WORD)};
#define AND_TABLE(name, size)                                                                      \
    &&put_table(descriptor, move, self->name.items, size, self->name.count)
    return move(descriptor, &header, sizeof header) &&
           put_table(descriptor, move, words, sizeof *words, ARC_DBG_WORDS)
               ARC_DBG_EACH_TABLE(AND_TABLE);
}

static bool write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool write_and_close(const arc_dbg_snapshot *self, int descriptor) {
    bool written = arc_dbg_encode(self, descriptor, write_all);
    int cause = errno;
    if (close(descriptor) != 0 && written)
        return false;
    errno = cause;
    return written;
}

bool arc_dbg_save(const arc_dbg_snapshot *self, const char *path) {
    if (arc_dbg_is_stream(path)) {
        int stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return stream >= 0 && write_and_close(self, stream);
    }
    static const char suffix[] = ".XXXXXX";
    char draft[PATH_MAX];
    if (strlen(path) + sizeof suffix > sizeof draft) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(stpcpy(draft, path), suffix, sizeof suffix);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    if (write_and_close(self, file) && rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

void arc_dbg_note_process(arc_dbg_snapshot *self, const char *statm) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    self->summary.taken = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    int file = open(statm, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char text[128] = "";
    char *next = text;
    uint64_t pages[3] = {0}; /* all; resident; resident and of a file */
    if (read(file, text, sizeof text - 1) > 0)
        for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
            pages[i] = strtoull(next, &next, 10);
    close(file);
    if (pages[1] > pages[2])
        self->summary.resident = (pages[1] - pages[2]) * (uint64_t)sysconf(_SC_PAGESIZE);
}
