#include "diag/snapshot/file.h"
#include "diag/snapshot/layout.h"
#include "diag/support/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct encoder {
    int descriptor;
    arc_dbg_mover *move;
    bool (*supply)(const void *table, int descriptor, void *context);
    void *context;
} encoder;

static bool put_table(const encoder *self, const void *table, const void *rows, size_t row_size,
                      size_t count) {
    arc_dbg_table_header header = {(uint32_t)row_size, (uint32_t)count};
    return self->move(self->descriptor, &header, sizeof header) &&
           (count && !rows && self->supply ? self->supply(table, self->descriptor, self->context)
                                           : self->move(self->descriptor, rows, row_size * count));
}

bool arc_dbg_encode(const arc_dbg_snapshot *self, int descriptor, arc_dbg_mover *move) {
    return arc_dbg_encode_with(self, descriptor, move, NULL, NULL);
}

bool arc_dbg_encode_with(const arc_dbg_snapshot *self, int descriptor, arc_dbg_mover *move,
                         bool (*supply)(const void *, int, void *), void *context) {
    encoder to = {descriptor, move, supply, context};
    arc_dbg_file_header header = {.version = ARC_DBG_FILE_VERSION, .tables = 1 + ARC_DBG_TABLES};
    memcpy(header.magic, ARC_DBG_MAGIC, sizeof header.magic);
#define WORD(member) (uint64_t) self->summary.member,
    const uint64_t words[] = {ARC_DBG_EACH_WORD(WORD)};
#define AND_TABLE(name, size)                                                                      \
    &&put_table(&to, &self->name, self->name.items, size, self->name.count)
    return move(descriptor, &header, sizeof header) &&
           put_table(&to, NULL, words, sizeof *words, ARC_DBG_WORDS) ARC_DBG_EACH_TABLE(AND_TABLE);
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

/* A snapshot in memory, or else one that is arriving. */
typedef struct contents {
    const arc_dbg_snapshot *snapshot;
    int source;
    bool (*receive)(int source, void *bytes, size_t size);
    char *buffer;
} contents;

enum {
    PASSED_AT_ONCE = 64 << 10
};

/* The last piece stays in the buffer. */
static bool pass_on(const contents *self, int descriptor, uint64_t size) {
    for (size_t piece = 0; size > 0; size -= piece) {
        piece = size < PASSED_AT_ONCE ? (size_t)size : PASSED_AT_ONCE;
        bool received = self->receive(self->source, self->buffer, piece);
        errno = 0;
        if (!received || !write_all(descriptor, self->buffer, piece))
            return false;
    }
    return true;
}

static bool pass_on_all(const contents *self, int descriptor) {
    bool passed = pass_on(self, descriptor, sizeof(arc_dbg_file_header));
    for (size_t i = 0; passed && i < 1 + ARC_DBG_TABLES; i++) {
        const arc_dbg_table_header *table = (const arc_dbg_table_header *)self->buffer;
        passed = pass_on(self, descriptor, sizeof *table) &&
                 pass_on(self, descriptor, (uint64_t)table->row_size * table->rows);
    }
    return passed;
}

static bool write_and_close(const contents *self, int descriptor) {
    bool written = self->snapshot ? arc_dbg_encode(self->snapshot, descriptor, write_all)
                                  : pass_on_all(self, descriptor);
    int cause = errno;
    if (close(descriptor) != 0 && written)
        return false;
    errno = cause;
    return written;
}

static bool save_contents(const contents *self, const char *path) {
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

bool arc_dbg_save(const arc_dbg_snapshot *self, const char *path) {
    return save_contents(&(contents){.snapshot = self}, path);
}

bool arc_dbg_save_stream(int source, bool (*receive)(int, void *, size_t), const char *path) {
    contents arriving = {NULL, source, receive, malloc(PASSED_AT_ONCE)};
    bool saved = arriving.buffer && save_contents(&arriving, path);
    int cause = errno;
    free(arriving.buffer);
    errno = cause;
    return saved;
}

void arc_dbg_note_process(arc_dbg_summary *summary, const char *statm) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    summary->taken = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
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
        summary->resident = (pages[1] - pages[2]) * (uint64_t)sysconf(_SC_PAGESIZE);
}
