#include "diag/capture/globals.h"

#include "diag/os/elf.h"

#include <unistd.h>

/* In `names`: a chain of pointers starts at this word. */
#define UNNAMED UINT32_MAX

typedef struct namer {
    arc_dbg_snapshot *snapshot;
    const arc_dbg_module *module;
    arc_elf file;
    uint64_t first, last;  /* the lowest and the highest word at which a chain starts */
    arc_dbg_string *names; /* for each word between them */
} namer;

static arc_dbg_string *name_of_word(const namer *self, uint64_t address) {
    return address >= self->first && address <= self->last
               ? &self->names[(address - self->first) / sizeof(void *)]
               : NULL;
}

/* gcc puts a number after the name of a function's static variable, and a version may follow too.
 */
static arc_dbg_string add_variable_name(const namer *self, uint64_t name_at) {
    char name[256];
    arc_elf_read_string(&self->file, name_at, name, sizeof name);
    const char *dot = strrchr(name, '.');
    name[dot && dot[1] >= '0' && dot[1] <= '9' ? (size_t)(dot - name) : strcspn(name, "@")] = '\0';
    return arc_dbg_add_string(self->snapshot, name);
}

static void name_words(const ElfW(Sym) * symbol, uint64_t name_at, void *context) {
    const namer *self = context;
    uint64_t start = (uintptr_t)(self->module->bias + symbol->st_value);
    arc_dbg_string added = 0;
    for (uint64_t at = start > self->first ? start : self->first;
         ELF32_ST_TYPE(symbol->st_info) == STT_OBJECT && at <= self->last &&
         at - start < symbol->st_size;
         at += sizeof(void *)) {
        arc_dbg_string *word = name_of_word(self, at);
        if (*word == UNNAMED)
            *word = added = added ? added : add_variable_name(self, name_at);
    }
}

static bool is_same_build(const namer *self) {
    uint8_t id[ARC_ELF_BUILD_ID_SIZE];
    return arc_elf_build_id(&self->file, id) == self->module->build_id_size &&
           memcmp(id, self->module->build_id, self->module->build_id_size) == 0;
}

static void name_from_file(namer *self) {
    arc_dbg_snapshot *snapshot = self->snapshot;
    arc_dbg_holder_row *rows = snapshot->holders.items;
    self->names =
        arc_dbg_arena_new(&snapshot->arena, (size_t)(self->last - self->first) / sizeof(void *) + 1,
                          sizeof(uint32_t));
    snapshot->failed |= !self->names;
    if (!self->names)
        return;
    arc_dbg_string *word = NULL;
    for (size_t i = 0; i < snapshot->holders.count; i++)
        if ((word = name_of_word(self, rows[i].address)))
            *word = UNNAMED;
    arc_elf_each_symbol(&self->file, name_words, self);
    for (size_t i = 0; i < snapshot->holders.count; i++)
        if ((word = name_of_word(self, rows[i].address)) && *word != UNNAMED)
            rows[i].symbol = *word;
    arc_dbg_arena_free(&snapshot->arena, self->names);
}

void arc_dbg_name_globals(arc_dbg_snapshot *snapshot,
                          int (*open_module)(const arc_dbg_module *, void *), void *context) {
    for (size_t m = 0; m < snapshot->modules.count; m++) {
        const arc_dbg_module *module = &snapshot->modules.items[m];
        namer self = {.snapshot = snapshot, .module = module, .first = UINT64_MAX};
        for (size_t i = 0; i < snapshot->holders.count && !module->unloaded; i++) {
            uint64_t address = snapshot->holders.items[i].address;
            if (address < module->start || address >= module->end || address > UINTPTR_MAX)
                continue;
            self.first = address < self.first ? address : self.first;
            self.last = address > self.last ? address : self.last;
        }
        int file = self.last ? open_module(module, context) : -1;
        if (file < 0)
            continue;
        if (arc_elf_open_file(&self.file, file) && is_same_build(&self))
            name_from_file(&self);
        close(file);
    }
}
