#include "diag/snapshot/file.h"
#include "diag/snapshot/layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char truncated[] = "the snapshot is truncated";
static const char no_memory[] = "there is not enough memory for the snapshot";

typedef struct loader {
    arc_dbg_snapshot *snapshot;
    int descriptor;
    bool (*move)(int descriptor, void *bytes, size_t size);
    uint64_t left;
} loader;

static bool take_bytes(loader *self, void *bytes, size_t size) {
    if (size > self->left)
        return false;
    self->left -= size;
    return self->move(self->descriptor, bytes, size);
}

static const char *read_header(loader *self, uint32_t *tables) {
    arc_dbg_file_header header = {0};
    for (size_t i = 0; i < sizeof header.magic; i++) {
        if (!take_bytes(self, &header.magic[i], 1))
            return i ? truncated : "it is empty, and not an arcrt snapshot";
        if (header.magic[i] != ARC_DBG_MAGIC[i])
            return i < sizeof "ARCSNAP" ? "it is not an arcrt snapshot"
                                        : "the snapshot is damaged: it was copied as text";
    }
    if (!take_bytes(self, &header.version, sizeof header.version))
        return truncated;
    if (header.version > ARC_DBG_FILE_VERSION)
        return "the snapshot is of a newer version than 1, and needs a newer arc-leaks";
    if (!take_bytes(self, tables, sizeof *tables))
        return truncated;
    return header.version && *tables ? NULL : "the snapshot is damaged in its header";
}

/* A `row_size` of 0 accepts any. */
static const char *read_table(loader *self, size_t row_size, arc_dbg_table *table) {
    arc_dbg_table_header header = {0};
    if (!take_bytes(self, &header, sizeof header))
        return truncated;
    if ((row_size && header.row_size != row_size) || header.rows >= ARC_DBG_NONE - 1)
        return "the snapshot is damaged in the header of a table";
    uint64_t size = (uint64_t)header.row_size * header.rows;
    if (size > self->left)
        return truncated;
    if (!size)
        return NULL;
    void *rows = arc_dbg_arena_new(&self->snapshot->arena, header.rows, header.row_size);
    self->snapshot->failed |= !rows;
    if (!rows)
        return no_memory;
    *table = (arc_dbg_table){rows, header.rows, header.rows};
    return take_bytes(self, rows, size) ? NULL : truncated;
}

static const char *read_summary(loader *self) {
    arc_dbg_summary *summary = &self->snapshot->summary;
    arc_dbg_table table = {0};
    const char *refusal = read_table(self, sizeof(uint64_t), &table);
    const uint64_t *words = table.items;
    size_t next = 0;
#define WORD(member)                                                                               \
    summary->member = (__typeof__(summary->member))(next < table.count ? words[next++] : 0);
    ARC_DBG_EACH_WORD(WORD)
    return refusal;
}

/* So that a string which is added again gets the offset that it has. */
static const char *index_strings(arc_dbg_snapshot *self) {
    if (self->text.count && (self->text.items[0] || self->text.items[self->text.count - 1]))
        return "the snapshot is damaged in its text";
    for (size_t at = 1, length = 0; at < self->text.count; at += length + 1) {
        length = strlen(&self->text.items[at]);
        arc_dbg_atom *atom =
            arc_dbg_intern(&self->arena, &self->known_strings, &self->text.items[at], length);
        self->failed |= !atom;
        if (!atom)
            return no_memory;
        atom->value = (void *)at;
    }
    return NULL;
}

const char *arc_dbg_decode(arc_dbg_snapshot *self, int descriptor,
                           bool (*move)(int descriptor, void *bytes, size_t size), uint64_t most) {
#define TABLE(name, size) {offsetof(arc_dbg_snapshot, name), size},
    static const struct {
        size_t offset;
        size_t row_size;
    } known[] = {ARC_DBG_EACH_TABLE(TABLE)};

    loader from = {self, descriptor, move, most};
    uint32_t tables = 0;
    const char *refusal = read_header(&from, &tables);
    refusal = refusal ? refusal : read_summary(&from);
    for (uint32_t i = 0; !refusal && i < tables - 1; i++) {
        arc_dbg_table table = {0};
        refusal = read_table(&from, i < ARC_DBG_TABLES ? known[i].row_size : 0, &table);
        if (i < ARC_DBG_TABLES)
            memcpy((char *)self + known[i].offset, &table, sizeof table);
        else
            arc_dbg_arena_free(&self->arena, table.items);
    }
    return refusal ? refusal : index_strings(self);
}

/* At the end of the file it leaves errno 0. */
static bool read_all(int descriptor, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t got = read(descriptor, (char *)bytes + done, size - done);
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

const char *arc_dbg_load(arc_dbg_snapshot *self, int descriptor) {
    struct stat file;
    bool sized = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
    errno = 0;
    const char *refusal =
        arc_dbg_decode(self, descriptor, read_all, sized ? (uint64_t)file.st_size : UINT64_MAX);
    if (refusal)
        return errno && !self->failed ? strerror(errno) : refusal;
    char more = 0;
    if (read_all(descriptor, &more, 1))
        return "the snapshot is damaged: other bytes follow it";
    return arc_dbg_find_damage(self);
}
