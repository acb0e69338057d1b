/* Reading ELF: a file, or a module as it is loaded in this process or in another. Every byte comes
 * through a function that may fail, so damaged input is safe. Only this build's word size is read.
 * Nothing here uses malloc, stdio or a lock. */
#ifndef DIAG_OS_ELF_H
#define DIAG_OS_ELF_H

#include "diag/os/inspect.h"

#include <link.h>

typedef ElfW(Phdr) arc_elf_segment;

/* Copies all of the bytes at an offset in a file or an address in a process, or returns false. */
typedef bool arc_elf_reader(void *context, uint64_t at, void *to, size_t size);

typedef struct arc_elf {
    arc_elf_reader *read;
    void *context;
    bool loaded;    /* `read` takes addresses, and not offsets */
    uintptr_t bias; /* an address in the process, less the same address in the file */
    uint64_t segments_at;
    size_t segment_count;
    ElfW(Ehdr) header;
} arc_elf;

/* Each is false unless the bytes start with an ELF header of this word size. `header` has those
 * bytes all the same. */
bool arc_elf_open_file(arc_elf *self, int descriptor);
bool arc_elf_open_loaded(arc_elf *self, arc_elf_reader *read, void *context, uintptr_t start);

bool arc_elf_segment_at(const arc_elf *self, size_t index, arc_elf_segment *segment);

/* Where a loaded module's parts are. */
typedef struct arc_elf_layout {
    arc_os_bounds whole;
    arc_os_bounds variables;  /* its writable segments; all zero if it has none */
    uintptr_t first_file_end; /* of the bytes that the first segment has from the file */
    uintptr_t code;           /* an address in an executable segment, or 0 */
    size_t thread_local_size;
} arc_elf_layout;

arc_elf_layout arc_elf_layout_of(const arc_elf *self);

/* All zero is before the first note. */
typedef struct arc_elf_note {
    char owner[8]; /* empty if it is longer */
    uint32_t type;
    uint32_t size;
    uint64_t at; /* where its contents are, for `read` */

    size_t next_segment;
    uint64_t start, next, end, alignment;
} arc_elf_note;

/* Moves to the next note, or returns false. */
bool arc_elf_next_note(const arc_elf *self, arc_elf_note *note);

enum {
    ARC_ELF_BUILD_ID_SIZE = 32
};

/* Copies as much of the build id as fits, and returns that size, which is 0 if there is none. */
uint32_t arc_elf_build_id(const arc_elf *self, uint8_t id[ARC_ELF_BUILD_ID_SIZE]);

/* Calls `action` for each symbol that a file defines, with a size and an address; `name_at` is the
 * offset of its name. A stripped file has only the symbols that it exports. */
void arc_elf_each_symbol(const arc_elf *self,
                         void (*action)(const ElfW(Sym) * symbol, uint64_t name_at, void *context),
                         void *context);

/* False only if a file has a table of symbols of this type, in which no name contains the short
 * text. */
bool arc_elf_may_have_symbol(const arc_elf *self, uint32_t table_type, const char *text);

/* Reads a string from a file, and cuts it to fit. */
void arc_elf_read_string(const arc_elf *self, uint64_t at, char *text, size_t size);

#endif
