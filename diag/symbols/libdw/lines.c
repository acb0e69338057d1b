/* A unit's line table, which DWARF stores as a program (section 6.2 of the standard).
 *
 * The table is made of *sequences*, each for one run of code. libdw sorts the rows of all of them
 * together, and so mixes the lines of discarded functions, which the linker leaves at address 0,
 * with those of the code that is really there. This reader skips the discarded sequences. */
#include "diag/symbols/libdw/image.h"

#include <string.h>

/* A read past the end gives zeros. */
typedef struct cursor {
    const uint8_t *at;
    const uint8_t *end;
} cursor;

static uint64_t read_fixed(cursor *from, uint64_t size) {
    uint64_t value = 0;
    for (uint64_t i = 0; i < size && i < sizeof value && from->at < from->end; i++)
        value |= (uint64_t)*from->at++ << 8 * i;
    return value;
}

static uint64_t read_leb128(cursor *from, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint64_t byte = read_fixed(from, 1);
        value |= (byte & 0x7F) << shift;
        shift += 7;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    return value;
}

static cursor read_part(cursor *from, uint64_t size) {
    cursor part = {from->at, size < (uint64_t)(from->end - from->at) ? from->at + size : from->end};
    from->at = part.end;
    return part;
}

/* libdw has decompressed the section already. */
static Elf_Data *line_section(Elf *elf) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && (!strcmp(name, ".debug_line") || !strcmp(name, ".zdebug_line")))
            return elf_getdata(section, NULL);
    }
    return NULL;
}

typedef struct row {
    uint64_t address;
    arc_dbg_line line;
} row;

typedef struct machine {
    arc_dbg_image *image;
    arc_dbg_unit *unit;
    cursor program;
    uint64_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    cursor operand_counts;

    row next;
    row last;
    bool in_sequence;
    bool discarded;
} machine;

static bool read_header(machine *self, cursor from) {
    uint64_t length = read_fixed(&from, 4);
    uint64_t offset_size = length == UINT32_MAX ? 8 : 4;
    self->program = read_part(&from, offset_size == 8 ? read_fixed(&from, 8) : length);
    uint64_t version = read_fixed(&self->program, 2);
    read_part(&self->program, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    cursor header = read_part(&self->program, read_fixed(&self->program, offset_size));
    self->instruction_size = read_fixed(&header, 1);
    read_part(&header, version >= 4 ? 2 : 1); /* operations to an instruction, and is_stmt */
    self->line_base = (int8_t)read_fixed(&header, 1);
    self->line_range = (uint8_t)read_fixed(&header, 1);
    self->opcode_base = (uint8_t)read_fixed(&header, 1);
    self->operand_counts = header;
    return version >= 2 && version <= 5 && self->line_range && self->opcode_base &&
           header.end - header.at >= self->opcode_base - 1;
}

/* A row ends the range of the row before it. */
static void add_row(machine *self) {
    arc_dbg_symbols *symbols = self->image->symbols;
    if (!self->in_sequence)
        self->discarded = self->next.address < self->image->first_code ||
                          self->next.address >= UINT64_MAX - 1; /* lld may mark them so */
    if (self->in_sequence && !self->discarded && self->last.address < self->next.address) {
        arc_dbg_line *line = arc_dbg_symbols_new(symbols, sizeof *line);
        if (line)
            *line = self->last.line;
        ARC_DBG_KEEP(symbols, self->unit->lines,
                     {self->last.address, self->next.address, 0, line, NULL});
    }
    self->last = self->next;
    self->in_sequence = true;
}

static void run_extended(machine *self) {
    cursor operation = read_part(&self->program, read_leb128(&self->program, false));
    uint64_t opcode = read_fixed(&operation, 1);
    if (opcode == DW_LNE_set_address)
        self->next.address = read_fixed(&operation, 8);
    if (opcode == DW_LNE_end_sequence) {
        add_row(self);
        self->in_sequence = false;
        self->next = (row){0, {1, 1}};
    }
}

static void run_one(machine *self) {
    cursor *program = &self->program;
    row *next = &self->next;
    unsigned opcode = (unsigned)read_fixed(program, 1);
    if (opcode >= self->opcode_base) {
        opcode -= self->opcode_base;
        next->address += self->instruction_size * (opcode / self->line_range);
        next->line.number += (uint32_t)self->line_base + opcode % self->line_range;
        add_row(self);
    } else if (opcode == 0) {
        run_extended(self);
    } else if (opcode == DW_LNS_copy) {
        add_row(self);
    } else if (opcode == DW_LNS_advance_pc) {
        next->address += self->instruction_size * read_leb128(program, false);
    } else if (opcode == DW_LNS_advance_line) {
        next->line.number += (uint32_t)read_leb128(program, true);
    } else if (opcode == DW_LNS_set_file) {
        next->line.file = (uint32_t)read_leb128(program, false);
    } else if (opcode == DW_LNS_const_add_pc) {
        next->address += self->instruction_size * ((255U - self->opcode_base) / self->line_range);
    } else if (opcode == DW_LNS_fixed_advance_pc) {
        next->address += read_fixed(program, 2);
    } else {
        for (unsigned i = 0; i < self->operand_counts.at[opcode - 1]; i++)
            read_leb128(program, false);
    }
}

static void index_lines(arc_dbg_image *image, arc_dbg_unit *unit) {
    const Elf_Data *section = line_section(dwarf_getelf(image->dwarf));
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    if (!section || !section->d_buf ||
        dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    cursor all = {section->d_buf, (const uint8_t *)section->d_buf + section->d_size};
    read_part(&all, offset);
    machine self = {.image = image, .unit = unit, .next = {0, {1, 1}}};
    if (!read_header(&self, all))
        return;
    while (self.program.at < self.program.end)
        run_one(&self);
    arc_dbg_sort_ranges(&unit->lines);
}

const arc_dbg_line *arc_dbg_line_at(arc_dbg_image *self, arc_dbg_unit *unit, uint64_t address) {
    if (!unit->has_lines)
        index_lines(self, unit);
    unit->has_lines = true;
    return arc_dbg_owner_at(&unit->lines, address);
}
