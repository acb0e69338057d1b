#include "diag/os/elf.h"

#include "arc/base/core.h"

#include <string.h>
#include <unistd.h>

enum {
    ELF_OWN_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32,
    ELF_SYMBOLS_AT_ONCE = 128,
    ELF_MOST_LOADED_SEGMENTS = 256,
    ELF_LARGEST_LOADED_NOTES = 1 << 20
};

static bool read_elf_file(void *descriptor, uint64_t at, void *to, size_t size) {
    return at <= INT64_MAX &&
           pread((int)(intptr_t)descriptor, to, size, (off_t)at) == (ssize_t)size;
}

static bool read_elf_header(arc_elf *self, uint64_t start) {
    ElfW(Ehdr) *header = &self->header;
    if (!self->read(self->context, start, header, sizeof *header))
        return false;
    self->segments_at = start + header->e_phoff;
    self->segment_count = header->e_phnum;
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELF_OWN_CLASS && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_phentsize == sizeof(arc_elf_segment);
}

static bool read_elf_section(const arc_elf *self, size_t index, ElfW(Shdr) * section) {
    return index < self->header.e_shnum &&
           self->read(self->context, self->header.e_shoff + (uint64_t)index * sizeof *section,
                      section, sizeof *section);
}

/* A core file with very many segments has their number in its first section. */
bool arc_elf_open_file(arc_elf *self, int descriptor) {
    *self = (arc_elf){.read = read_elf_file, .context = (void *)(intptr_t)descriptor};
    ElfW(Shdr) first;
    if (!read_elf_header(self, 0))
        return false;
    if (self->segment_count == PN_XNUM && read_elf_section(self, 0, &first))
        self->segment_count = first.sh_info;
    return true;
}

bool arc_elf_open_loaded(arc_elf *self, arc_elf_reader *read, void *context, uintptr_t start) {
    *self = (arc_elf){.read = read, .context = context, .loaded = true};
    if (!read_elf_header(self, start) || self->segment_count > ELF_MOST_LOADED_SEGMENTS)
        return false;
    arc_elf_segment segment;
    for (size_t i = 0; arc_elf_segment_at(self, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            self->bias = start - (segment.p_vaddr - segment.p_offset);
            return true;
        }
    }
    return false;
}

bool arc_elf_segment_at(const arc_elf *self, size_t index, arc_elf_segment *segment) {
    return index < self->segment_count &&
           self->read(self->context, self->segments_at + (uint64_t)index * sizeof *segment, segment,
                      sizeof *segment);
}

arc_elf_layout arc_elf_layout_of(const arc_elf *self) {
    arc_elf_layout layout = {0};
    arc_elf_segment segment;
    for (size_t i = 0; arc_elf_segment_at(self, i, &segment); i++) {
        uintptr_t start = self->bias + segment.p_vaddr;
        if (segment.p_type == PT_TLS)
            layout.thread_local_size = segment.p_memsz + segment.p_align;
        if (segment.p_type != PT_LOAD)
            continue;
        if (!layout.whole.high) {
            layout.whole.low = start - segment.p_offset;
            layout.first_file_end = start + segment.p_filesz;
        }
        layout.whole.high = start + segment.p_memsz;
        if (segment.p_flags & PF_X)
            layout.code = start;
        if (segment.p_flags & PF_W)
            layout.variables = (arc_os_bounds){layout.variables.low ? layout.variables.low : start,
                                               layout.whole.high};
    }
    return layout;
}

static bool enter_next_notes(const arc_elf *self, arc_elf_note *note) {
    arc_elf_segment segment;
    do {
        if (!arc_elf_segment_at(self, note->next_segment++, &segment))
            return false;
    } while (segment.p_type != PT_NOTE ||
             (self->loaded && segment.p_filesz > ELF_LARGEST_LOADED_NOTES));
    note->start = self->loaded ? self->bias + segment.p_vaddr : segment.p_offset;
    note->next = 0;
    note->end = segment.p_filesz;
    note->alignment = segment.p_align == 8 ? 8 : 4;
    return true;
}

/* `next` and `end` count from the start of the segment. */
bool arc_elf_next_note(const arc_elf *self, arc_elf_note *note) {
    do {
        ElfW(Nhdr) header;
        uint64_t owner_at = note->next + sizeof header;
        if (owner_at > note->end ||
            !self->read(self->context, note->start + note->next, &header, sizeof header))
            continue;
        uint64_t padding = note->alignment - 1;
        uint64_t contents = (owner_at + header.n_namesz + padding) & ~padding;
        if (contents + header.n_descsz > note->end)
            continue;
        note->next = (contents + header.n_descsz + padding) & ~padding;
        note->at = note->start + contents;
        note->type = header.n_type;
        note->size = header.n_descsz;
        memset(note->owner, 0, sizeof note->owner);
        if (header.n_namesz < sizeof note->owner)
            self->read(self->context, note->start + owner_at, note->owner, header.n_namesz);
        return true;
    } while (enter_next_notes(self, note));
    return false;
}

uint32_t arc_elf_build_id(const arc_elf *self, uint8_t id[ARC_ELF_BUILD_ID_SIZE]) {
    for (arc_elf_note note = {0}; arc_elf_next_note(self, &note);) {
        uint32_t size = arc_min(note.size, (uint32_t)ARC_ELF_BUILD_ID_SIZE);
        if (note.type == NT_GNU_BUILD_ID && strcmp(note.owner, "GNU") == 0)
            return self->read(self->context, note.at, id, size) ? size : 0;
    }
    return 0;
}

static bool find_elf_section(const arc_elf *self, uint32_t type, ElfW(Shdr) * section) {
    for (size_t i = 0; read_elf_section(self, i, section); i++)
        if (section->sh_type == type)
            return true;
    return false;
}

void arc_elf_each_symbol(const arc_elf *self, void (*action)(const ElfW(Sym) *, uint64_t, void *),
                         void *context) {
    ElfW(Shdr) table;
    ElfW(Shdr) names;
    if (!(find_elf_section(self, SHT_SYMTAB, &table) ||
          find_elf_section(self, SHT_DYNSYM, &table)) ||
        !read_elf_section(self, table.sh_link, &names))
        return;
    ElfW(Sym) symbols[ELF_SYMBOLS_AT_ONCE];
    for (uint64_t done = 0; table.sh_size - done >= sizeof *symbols;) {
        size_t count = (size_t)arc_min(table.sh_size - done, sizeof symbols) / sizeof *symbols;
        if (!self->read(self->context, table.sh_offset + done, symbols, count * sizeof *symbols))
            return;
        done += count * sizeof *symbols;
        for (const ElfW(Sym) *next = symbols; next < symbols + count; next++)
            if (next->st_size && next->st_name && next->st_name < names.sh_size &&
                next->st_shndx != SHN_UNDEF && ELF32_ST_TYPE(next->st_info) != STT_TLS)
                action(next, (uint64_t)names.sh_offset + next->st_name, context);
    }
}

/* Consecutive pieces overlap by the text's length. */
bool arc_elf_may_have_symbol(const arc_elf *self, uint32_t table_type, const char *text) {
    ElfW(Shdr) table;
    ElfW(Shdr) names;
    char piece[4096];
    if (!find_elf_section(self, table_type, &table) ||
        !read_elf_section(self, table.sh_link, &names))
        return true;
    for (uint64_t done = 0; done < names.sh_size; done += sizeof piece - strlen(text)) {
        size_t size = (size_t)arc_min(names.sh_size - done, sizeof piece);
        if (!self->read(self->context, names.sh_offset + done, piece, size) ||
            memmem(piece, size, text, strlen(text)))
            return true;
    }
    return false;
}

void arc_elf_read_string(const arc_elf *self, uint64_t at, char *text, size_t size) {
    ssize_t length = pread((int)(intptr_t)self->context, text, size - 1, (off_t)at);
    text[length > 0 ? length : 0] = '\0';
}
