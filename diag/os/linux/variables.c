/* The variables in a module's ELF symbol table, read with no malloc. */
#include "diag/os/linux/procfs.h"
#include "diag/os/roots.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* The path of a file that has been replaced ends in " (deleted)", and so opens nothing. The main
 * program's file can be had all the same. */
static long open_module(const char *path) {
    static char program[PATH_MAX];
    ARC_SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    return ARC_SYSTEM(openat, AT_FDCWD, strcmp(path, program) ? path : "/proc/self/exe",
                      O_RDONLY | O_NONBLOCK);
}

static const char *map_module(const char *path, size_t *size) {
    long file = open_module(path);
    long end = ARC_SYSTEM(lseek, file, 0, SEEK_END);
    *size = end > 0 ? (size_t)end : 0;
    const char *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, (int)file, 0);
    ARC_SYSTEM(close, file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void arc_os_each_variable(const arc_os_surveyed_module *module,
                          void (*action)(const char *, uintptr_t, size_t, void *), void *context) {
    size_t size = 0;
    const char *bytes = map_module(module->path, &size);
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)bytes;
    if (!bytes || size < sizeof *header ||
        memcmp(header, (const void *)module->start, offsetof(ElfW(Ehdr), e_shoff)) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) > size)
        return;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(bytes + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM)
            continue;
        const char *names = bytes + sections[table->sh_link].sh_offset;
        const ElfW(Sym) *symbols = (const ElfW(Sym) *)(bytes + table->sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT && symbols[i].st_shndx != SHN_UNDEF)
                action(names + symbols[i].st_name, module->bias + symbols[i].st_value,
                       symbols[i].st_size, context);
    }
}
