/* The formats are those of the Linux Standard Base ("Exception Frames") and DWARF 5, section 6.4.
 * A CIE holds what several FDEs share. Both end in a program that builds a table with a row for
 * each address in the function. */
#include "diag/os/linux/unwind_rule.h"

#include <string.h>

/* DWARF's numbers for the registers. */
#if defined(__x86_64__)
enum {
    FP = 6,
    SP = 7,
    RA = 16,
    X86 = true
};
#elif defined(__i386__)
enum {
    SP = 4,
    FP = 5,
    RA = 8,
    X86 = true
};
#elif defined(__aarch64__)
enum {
    FP = 29,
    RA = 30,
    SP = 31,
    X86 = false
};
#else
#error "Debug's unwinder knows x86-64, 32-bit x86 and aarch64"
#endif

enum {
    WORD = sizeof(void *),
    MOST_REMEMBERED = 8,
    OP_DEREF = 0x06,
    OP_BREG = 0x70
};

/* The instructions, DW_CFA_*. The last three keep an operand in their low six bits. */
enum {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_OFFSET = 0x14,
    VAL_OFFSET_SF = 0x15,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    ARGS_SIZE = 0x2e,
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0
};

/* ---- Bytes ---- */

/* Reading past the end gives zeros. */
typedef struct reader {
    const uint8_t *at;
    const uint8_t *end;
} reader;

static reader read_block(reader *in, uint64_t size) {
    reader block = {in->at, size < (uint64_t)(in->end - in->at) ? in->at + size : in->end};
    in->at = block.end;
    return block;
}

static uint64_t read_fixed(reader *in, size_t size) {
    reader bytes = read_block(in, size);
    uint64_t value = 0;
    while (bytes.end > bytes.at)
        value = value << 8 | *--bytes.end;
    return value;
}

static int64_t read_leb128(reader *in, bool is_signed) {
    uint64_t value = 0;
    uint64_t byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 63; shift += 7) {
        byte = read_fixed(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return (int64_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

/* A number in the form that the low four bits of a pointer encoding, DW_EH_PE_*, give. */
static uint64_t read_encoded(reader *in, uint64_t encoding) {
    static const uint8_t sizes[8] = {WORD, 0, 2, 4, 8};
    size_t size = sizes[encoding & 7];
    return size ? read_fixed(in, size) : (uint64_t)read_leb128(in, encoding & 8);
}

static reader open_record(const uint8_t *record) {
    uint32_t length = 0;
    memcpy(&length, record, sizeof length);
    const uint8_t *body = record + sizeof length;
    return (reader){body, length == UINT32_MAX ? body : body + length};
}

/* ---- The sorted table ---- */

typedef struct fde_table {
    uint8_t version;
    uint8_t encodings[3];
    int32_t eh_frame;
    uint32_t count;
    struct {
        int32_t code, fde; /* from the start of the table */
    } entries[];
} fde_table;

/* Every linker writes these encodings, unless it gave up and wrote no entries. */
static uint32_t entry_count(const fde_table *table) {
    return table && memcmp(table, "\x01\x1b\x03\x3b", 4) == 0 ? table->count : 0;
}

static uintptr_t code_at(const fde_table *table, uint32_t index) {
    return (uintptr_t)table + (uintptr_t)table->entries[index].code;
}

static reader fde_at(const fde_table *table, uint32_t index) {
    return open_record((const uint8_t *)table + table->entries[index].fde);
}

bool arc_fde_find(const void *table, uintptr_t code, uint32_t *index) {
    uint32_t after = 0;
    for (uint32_t end = entry_count(table); after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (code_at(table, middle) <= code)
            after = middle + 1;
        else
            end = middle;
    }
    *index = after - 1;
    return after > 0;
}

uint32_t arc_fde_hash(const void *table, uint32_t index) {
    if (index >= entry_count(table))
        return 0;
    uint64_t hash = code_at(table, index);
    for (reader in = fde_at(table, index); in.end - in.at >= 4; in.at += 4) {
        uint32_t word = 0;
        memcpy(&word, in.at, sizeof word);
        hash = (hash << 13 | hash >> 51) + word;
    }
    return (uint32_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* ---- Rows ---- */

typedef enum whereabouts {
    UNCHANGED,
    AT_CFA, /* saved at an offset from the CFA */
    AT_FP,  /* or from the frame pointer */
    NOWHERE,
    ELSEWHERE
} whereabouts;

typedef struct place {
    whereabouts where;
    int64_t offset;
} place;

typedef struct row {
    int64_t cfa_register;
    int64_t cfa_offset;
    bool cfa_is_saved; /* the CFA is the word at that address */
    place fp, ra;
} row;

typedef struct machine {
    row now;
    row initial; /* after the CIE's program */
    row remembered[MOST_REMEMBERED];
    size_t depth;
    uint64_t location;
    uint64_t code_factor;
    int64_t data_factor;
} machine;

static void set_place(machine *self, int64_t number, whereabouts where, int64_t offset) {
    if (number == FP)
        self->now.fp = (place){where, offset};
    else if (number == RA)
        self->now.ra = (place){where, offset};
}

static void restore_place(machine *self, int64_t number) {
    place initial = number == FP ? self->initial.fp : self->initial.ra;
    set_place(self, number, initial.where, initial.offset);
}

/* The only expressions understood are gcc's for a realigned stack: the frame pointer plus an
 * offset, and the word there. */
static bool read_fp_expression(reader *in, bool dereferenced, int64_t *offset) {
    reader expression = read_block(in, (uint64_t)read_leb128(in, false));
    bool from_fp = read_fixed(&expression, 1) == OP_BREG + FP;
    *offset = read_leb128(&expression, true);
    return from_fp && (!dereferenced || read_fixed(&expression, 1) == OP_DEREF) &&
           expression.at == expression.end;
}

/* An instruction whose first operand is the register that it is about. */
static void execute_for_register(machine *self, reader *in, uint64_t op) {
    int64_t number = read_leb128(in, false);
    int64_t offset = 0;
    if (op == OFFSET_EXTENDED || op == OFFSET_EXTENDED_SF) {
        offset = read_leb128(in, op == OFFSET_EXTENDED_SF) * self->data_factor;
        set_place(self, number, AT_CFA, offset);
    } else if (op == RESTORE_EXTENDED) {
        restore_place(self, number);
    } else if (op == UNDEFINED || op == SAME_VALUE) {
        set_place(self, number, op == UNDEFINED ? NOWHERE : UNCHANGED, 0);
    } else if (op == EXPRESSION || op == VAL_EXPRESSION) {
        bool known = read_fp_expression(in, false, &offset) && op == EXPRESSION;
        set_place(self, number, known ? AT_FP : ELSEWHERE, offset);
    } else {
        read_leb128(in, false);
        set_place(self, number, ELSEWHERE, 0);
    }
}

static void execute_for_cfa(machine *self, reader *in, uint64_t op) {
    row *now = &self->now;
    now->cfa_is_saved = op == DEF_CFA_EXPRESSION;
    if (op == DEF_CFA_EXPRESSION)
        now->cfa_register = read_fp_expression(in, true, &now->cfa_offset) ? FP : -1;
    if (op == DEF_CFA || op == DEF_CFA_SF || op == DEF_CFA_REGISTER)
        now->cfa_register = read_leb128(in, false);
    if (op == DEF_CFA || op == DEF_CFA_OFFSET)
        now->cfa_offset = read_leb128(in, false);
    if (op == DEF_CFA_SF || op == DEF_CFA_OFFSET_SF)
        now->cfa_offset = read_leb128(in, true) * self->data_factor;
}

/* False for an instruction that is not understood. */
static bool execute(machine *self, reader *in) {
    uint64_t op = read_fixed(in, 1);
    int64_t operand = (int64_t)(op & 0x3f);
    switch (op & 0xc0 ? op & 0xc0 : op) {
    case NOP:
    case NEGATE_RA_STATE: /* every return address is stripped of its signature anyway */
        return true;
    case ARGS_SIZE:
        read_leb128(in, false);
        return true;
    case ADVANCE_LOC:
        self->location += (uint64_t)operand * self->code_factor;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        self->location += read_fixed(in, (size_t)1 << (op - ADVANCE_LOC1)) * self->code_factor;
        return true;
    case OFFSET:
        set_place(self, operand, AT_CFA, read_leb128(in, false) * self->data_factor);
        return true;
    case RESTORE:
        restore_place(self, operand);
        return true;
    case REMEMBER_STATE:
        if (self->depth == MOST_REMEMBERED)
            return false;
        self->remembered[self->depth++] = self->now;
        return true;
    case RESTORE_STATE:
        if (self->depth == 0)
            return false;
        self->now = self->remembered[--self->depth];
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
    case DEF_CFA_EXPRESSION:
        execute_for_cfa(self, in, op);
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case REGISTER:
    case EXPRESSION:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
    case VAL_EXPRESSION:
        execute_for_register(self, in, op);
        return true;
    default:
        return false;
    }
}

/* Runs `program` until the row is that of the byte `target` bytes into the function. */
static bool run(machine *self, reader program, uint64_t target) {
    while (program.at < program.end && self->location <= target)
        if (!execute(self, &program))
            return false;
    return true;
}

/* ---- Records ---- */

typedef struct cie {
    reader program;
    uint64_t encoding; /* of the addresses in its FDEs */
    bool is_signal;
} cie;

static bool read_cie(reader in, cie *common, machine *self) {
    read_fixed(&in, 4);
    uint64_t version = read_fixed(&in, 1);
    reader letters = in;
    while (read_fixed(&in, 1))
        continue;
    self->code_factor = (uint64_t)read_leb128(&in, false);
    self->data_factor = read_leb128(&in, true);
    if ((version != 1 && version != 3) || read_fixed(&letters, 1) != 'z' ||
        read_fixed(&in, 1) != RA)
        return false;
    reader data = read_block(&in, (uint64_t)read_leb128(&in, false));
    *common = (cie){.program = in};
    for (uint64_t letter = 0; (letter = read_fixed(&letters, 1));) {
        if (letter == 'R')
            common->encoding = read_fixed(&data, 1);
        else if (letter == 'P')
            read_encoded(&data, read_fixed(&data, 1));
        else if (letter == 'L')
            read_fixed(&data, 1);
        common->is_signal |= letter == 'S';
    }
    return true;
}

static arc_rule rule_of(const row *found) {
    const arc_rule unreadable = {.kind = ARC_RULE_UNREADABLE};
    if (found->ra.where == NOWHERE)
        return (arc_rule){.kind = ARC_RULE_OUTERMOST};
    if (found->ra.where != AT_CFA || (found->cfa_register != SP && found->cfa_register != FP))
        return unreadable;
    if (found->cfa_is_saved)
        return X86 && found->fp.where == AT_FP && found->fp.offset == 0
                   ? (arc_rule){.kind = ARC_RULE_REALIGNED, .offset = (int32_t)found->cfa_offset}
                   : unreadable;
    int64_t offset = found->cfa_offset + found->ra.offset;
    int64_t to_fp = found->fp.where == AT_CFA ? found->fp.offset - found->ra.offset : 0;
    arc_rule rule = {.kind = found->cfa_register == FP ? ARC_RULE_FROM_FP : ARC_RULE_FROM_SP,
                     .fp_words = (int)(to_fp / WORD),
                     .cfa_words = (unsigned)(-found->ra.offset / WORD),
                     .offset = (int32_t)offset};
    bool fits = rule.offset == offset && (int64_t)rule.fp_words * WORD == to_fp &&
                (int64_t)rule.cfa_words * WORD == -found->ra.offset;
    return fits && found->fp.where <= AT_CFA ? rule : unreadable;
}

arc_rule arc_fde_rule(const void *table, uint32_t index, uintptr_t code) {
    const arc_rule unreadable = {.kind = ARC_RULE_UNREADABLE};
    reader in = fde_at(table, index);
    const uint8_t *cie_pointer = in.at;
    uint64_t distance = read_fixed(&in, 4);
    machine self = {.now.cfa_register = -1};
    cie common;
    if (!distance || !read_cie(open_record(cie_pointer - distance), &common, &self))
        return unreadable;
    uint64_t target = code - code_at(table, index);
    read_encoded(&in, common.encoding);
    if (target >= read_encoded(&in, common.encoding))
        return unreadable;
    if (common.is_signal)
        return X86 ? (arc_rule){.kind = ARC_RULE_SIGNAL} : unreadable;
    read_block(&in, (uint64_t)read_leb128(&in, false));
    if (!run(&self, common.program, target))
        return unreadable;
    self.initial = self.now;
    return run(&self, in, target) ? rule_of(&self.now) : unreadable;
}
