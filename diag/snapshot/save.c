#include "diag/snapshot/file.h"
#include "diag/snapshot/layout.h"
#include "diag/support/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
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

void arc_dbg_add_details(arc_dbg_snapshot *self, arc_dbg_source *source) {
    for (uint32_t i = 0; i < self->objects.count && !self->failed; i++) {
        unsigned flags = self->objects.items[i].flags;
        self->objects.items[i].flags &= ~(unsigned)(ARC_DBG_IS_DESCRIBABLE | ARC_DBG_IS_TRACED);
        if (flags & ARC_DBG_IS_DESCRIBABLE)
            source->add_label(source, i);
        if (flags & ARC_DBG_IS_TRACED)
            source->add_history(source, i);
    }
    /* After the histories, which add sites. */
    for (uint32_t i = 0; i < self->sites.count && !self->failed; i++)
        if (!self->sites.items[i].resolved)
            source->add_frames(source, i);
    for (uint32_t i = 0; source->add_symbol && i < self->holders.count && !self->failed; i++) {
        arc_dbg_holder_row *row = &self->holders.items[i];
        if (i && row->address == row[-1].address && !row->symbol)
            row->symbol = row[-1].symbol;
        else if (row->address && !row->symbol)
            source->add_symbol(source, i);
    }
}
