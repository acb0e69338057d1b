/* The walk up a stack, and the cache of rules that makes each step a few loads. */
#include "diag/os/unwind.h"

#include "diag/os/linux/loader.h"
#include "diag/os/linux/musl_frames.h"
#include "diag/os/linux/unwind_rule.h"
#include "diag/os/linux/unwind_stack.h"
#include "diag/os/tracking.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <ucontext.h>

#define MIXER UINT64_C(0x9E3779B97F4A7C15)

enum {
    WORD = sizeof(void *),
    SETS = 1 << 12,
    WAYS = 4,
    ANCESTOR_BYTES = 2048, /* the frame that arc_find_frame looks for is no longer */
    MOST_STEPS = 1 << 20   /* a wrong description could lead in a circle */
};

/* ---- The cache ----
 *
 * All threads share it, with no lock. An entry's `check` is made of its return address and its
 * rule, so a reader that meets the halves of two different entries finds no match. */

typedef struct entry {
    arc_atomic_u64 check;
    arc_atomic_u64 rule;
} entry;

static entry cache[SETS][WAYS] __attribute__((aligned(64)));

/* Another module may be loaded in an unloaded one's place, with the same return addresses. So the
 * entry of an unloadable module has a *source*: the index of its FDE, and a hash of that FDE and
 * the rule. Each use checks the source against the module that is there. */
static arc_atomic_u64 sources[SETS][WAYS];

ARC_INLINE uint64_t check_of(uintptr_t pc, uint64_t rule) {
    return pc + rule * MIXER;
}

ARC_INLINE size_t set_of(uintptr_t pc) {
    return (pc ^ pc >> 12) % SETS;
}

ARC_INLINE bool entry_has(const entry *cached, uintptr_t pc, arc_rule *rule) {
    rule->bits = __atomic_load_n(&cached->rule, __ATOMIC_RELAXED);
    return __atomic_load_n(&cached->check, __ATOMIC_RELAXED) == check_of(pc, rule->bits);
}

static uint64_t source_of(const void *table, uint32_t index, arc_rule rule) {
    return (uint64_t)index << 32 | (arc_fde_hash(table, index) ^ rule.bits * MIXER >> 32);
}

static bool module_has(const arc_loaded *module, uintptr_t address) {
    return module->start <= address && address < module->end;
}

static bool is_unloadable(const arc_loaded *module, uintptr_t code) {
    return !ARC_MUSL && !arc_os_segment_of((const void *)code) &&
           !module_has(module, arc_libc_address()) && !module_has(module, (uintptr_t)is_unloadable);
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    uint64_t word = 0;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash << 13 | hash >> 51) + word;
    }
    while (size-- > 0)
        hash = (hash << 13 | hash >> 51) + (uint8_t)*bytes++;
    return hash;
}

/* A hash of a library's notes, if they begin with its build id, and otherwise of its name. */
static uint64_t identity_of(const arc_loaded *module) {
    const ElfW(Phdr) *segments = module->segments;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Nhdr) *note = (const void *)(module->bias + segments[i].p_vaddr);
        if (segments[i].p_type == PT_NOTE && segments[i].p_filesz > sizeof *note &&
            note->n_type == NT_GNU_BUILD_ID)
            return hash_bytes(0, (const char *)note, segments[i].p_filesz);
    }
    return hash_bytes(0, module->name, strlen(module->name));
}

/* The way that has `pc`, or else an unused one, or else any. */
static size_t way_for(const entry *set, uintptr_t pc) {
    arc_rule rule;
    for (size_t way = 0; way < WAYS; way++)
        if (entry_has(&set[way], pc, &rule) || !rule.bits)
            return way;
    return (pc * MIXER >> 32) % WAYS;
}

/* ---- The walk ---- */

typedef struct registers {
    uintptr_t pc; /* a return address: the byte before it is in the calling function */
    uintptr_t sp;
    uintptr_t fp;
} registers;

/* What only the slower steps need. */
typedef struct walk {
    arc_unwinder *unwinder;
    arc_window window;
    registers at;
    arc_rule rule;    /* of the last slow step */
    uint64_t modules; /* a hash of the unloadable ones that it has passed through */
    bool in_no_module;
    arc_loaded module; /* the last one looked up */
} walk;

/* Whether the code makes the call sigreturn or rt_sigreturn of 32-bit x86. Not every kernel's vDSO
 * describes it. */
static bool ends_32_bit_handler(uintptr_t pc) {
#if defined(__i386__)
    static const char plain[] = "\x58\xB8\x77\0\0\0\xCD\x80";
    static const char with_info[] = "\xB8\xAD\0\0\0\xCD\x80";
    const char *code = (const char *)pc;
    return arc_os_is_readable(code) && arc_os_is_readable(code + sizeof plain - 2) &&
           (memcmp(code, plain, sizeof plain - 1) == 0 ||
            memcmp(code, with_info, sizeof with_info - 1) == 0);
#else
    (void)pc;
    return false;
#endif
}

static arc_rule find_rule(walk *self, uintptr_t pc) {
    size_t set = set_of(pc);
    size_t way = way_for(cache[set], pc);
    arc_rule rule;
    bool cached = entry_has(&cache[set][way], pc, &rule);
    if (cached && !rule.unloadable)
        return rule;
    bool same_module = module_has(&self->module, pc - 1);
    self->in_no_module = !same_module && !arc_find_loaded(pc - 1, &self->module);
    if (self->in_no_module)
        return (arc_rule){.kind = ARC_RULE_UNREADABLE};
    const void *table = self->module.eh_frame;
    uint64_t source = __atomic_load_n(&sources[set][way], __ATOMIC_RELAXED);
    if (!cached || source != source_of(table, (uint32_t)(source >> 32), rule)) {
        uint32_t index = 0;
        rule = arc_fde_find(table, pc - 1, &index) ? arc_fde_rule(table, index, pc - 1)
                                                   : (arc_rule){.kind = ARC_RULE_UNREADABLE};
        if (rule.kind == ARC_RULE_UNREADABLE && arc_musl_is_outermost(pc))
            rule.kind = ARC_RULE_OUTERMOST;
        else if (rule.kind == ARC_RULE_UNREADABLE &&
                 (arc_musl_ends_handler(pc) || ends_32_bit_handler(pc)))
            rule.kind = ARC_RULE_SIGNAL;
        rule.unloadable = is_unloadable(&self->module, pc - 1);
        source = source_of(table, index, rule);
        __atomic_store_n(&sources[set][way], source, __ATOMIC_RELAXED);
        __atomic_store_n(&cache[set][way].rule, rule.bits, __ATOMIC_RELAXED);
        __atomic_store_n(&cache[set][way].check, check_of(pc, rule.bits), __ATOMIC_RELAXED);
    }
    if (rule.unloadable && !same_module)
        self->modules = self->modules * MIXER + identity_of(&self->module);
    return rule;
}

ARC_INLINE uintptr_t word_at(uintptr_t address) {
    return arc_stack_word((const void *)address, 0);
}

/* aarch64 may sign a return address in its top bits. XPACLRI is a no-op where it cannot. */
ARC_INLINE uintptr_t unsigned_address(uintptr_t address) {
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    address = link;
#endif
    return address;
}

static bool read_word(walk *self, uintptr_t address, uintptr_t *word) {
    if (!arc_window_has(self->window, address))
        self->window = arc_window_probe(self->unwinder, self->at.pc, address);
    if (self->window.span)
        *word = word_at(address);
    return self->window.span != 0;
}

#if defined(__x86_64__)
enum {
    SAVED_FP = REG_RBP,
    SAVED_SP = REG_RSP,
    SAVED_PC = REG_RIP
};

/* Where a signal's frame has them, from the registers that its handler returns with. */
static uintptr_t interrupted_registers(registers at) {
    return at.sp + offsetof(ucontext_t, uc_mcontext.gregs);
}
#elif defined(__i386__)
enum {
    SAVED_FP = REG_EBP,
    SAVED_SP = REG_ESP,
    SAVED_PC = REG_EIP
};

/* The handler's arguments come first. Without SA_SIGINFO there is one, which the code that the
 * handler returns to pops. */
static uintptr_t interrupted_registers(registers at) {
    const uint8_t pop_eax = 0x58;
    if (*(const uint8_t *)at.pc == pop_eax)
        return at.sp + WORD;
    return at.sp + 3 * WORD + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.gregs);
}
#endif

/* Moves to the caller's frame, by any rule and on any stack. False if there is none to be found. */
static ARC_NOINLINE bool step_slowly(walk *self) {
    const arc_rule *rule = &self->rule;
    self->rule = find_rule(self, self->at.pc);
    registers at = self->at;
    bool moved = false;
    if (rule->kind <= ARC_RULE_FROM_FP) {
        uintptr_t slot = (rule->kind == ARC_RULE_FROM_FP ? at.fp : at.sp) + (uintptr_t)rule->offset;
        moved =
            slot >= at.sp &&
            (!rule->fp_words || read_word(self, slot + (uintptr_t)rule->fp_words * WORD, &at.fp)) &&
            read_word(self, slot, &at.pc);
        at.sp = slot + (uintptr_t)rule->cfa_words * WORD;
        at.pc = unsigned_address(at.pc);
    } else if (rule->kind == ARC_RULE_REALIGNED) {
        moved = read_word(self, at.fp + (uintptr_t)rule->offset, &at.sp) &&
                read_word(self, at.fp, &at.fp) && read_word(self, at.sp - WORD, &at.pc);
    }
#if defined(__x86_64__) || defined(__i386__)
    if (rule->kind == ARC_RULE_SIGNAL) {
        uintptr_t saved = interrupted_registers(at);
        moved = read_word(self, saved + (size_t)SAVED_FP * WORD, &at.fp) &&
                read_word(self, saved + (size_t)SAVED_SP * WORD, &at.sp) &&
                read_word(self, saved + (size_t)SAVED_PC * WORD, &at.pc);
        at.pc++; /* the instruction was interrupted, so it stands for the call */
    }
#endif
    self->at = at;
    return moved && at.pc;
}

/* The same for the usual frame: a cached rule that is good for ever, and words in the window. */
ARC_INLINE bool step_quickly(registers *at, arc_window window, arc_rule *used) {
    arc_rule rule;
    const entry *set = cache[set_of(at->pc)];
    if (ARC_UNLIKELY(!entry_has(set, at->pc, &rule)) && !entry_has(set + 1, at->pc, &rule))
        return false;
    if (ARC_UNLIKELY(rule.kind > ARC_RULE_FROM_FP || rule.unloadable))
        return false;
    uintptr_t slot = (rule.kind == ARC_RULE_FROM_FP ? at->fp : at->sp) + (uintptr_t)rule.offset;
    uintptr_t saved_fp = slot + (uintptr_t)rule.fp_words * WORD;
    if (ARC_UNLIKELY(!arc_window_has(window, slot) || !arc_window_has(window, saved_fp)))
        return false;
    uintptr_t pc = unsigned_address(word_at(slot));
    uintptr_t fp = word_at(saved_fp);
    if (ARC_UNLIKELY(!pc))
        return false;
    *used = rule;
    *at = (registers){pc, slot + (uintptr_t)rule.cfa_words * WORD, rule.fp_words ? fp : at->fp};
    return true;
}

/* Starts at the caller of the function that owns the frame record: a saved frame pointer, and then
 * a return address. */
ARC_INLINE bool begin(walk *self, uintptr_t record) {
    const arc_unwinder *known = self->unwinder;
    self->modules = 0;
    self->in_no_module = false;
    self->module.start = self->module.end = 0;
    self->window = ARC_LIKELY(record - known->low < known->high - known->low)
                       ? (arc_window){known->low, known->high - known->low - WORD}
                       : arc_window_around(self->unwinder, record);
    registers caller = {unsigned_address(word_at(record + WORD)), record + (size_t)2 * WORD,
                        word_at(record)};
#if defined(__aarch64__)
    /* The record may be anywhere in its frame, so only a walk from here finds the frame's end. */
    registers at;
    arc_rule rule;
    __asm__ volatile("adr %0, 1f\n mov %1, sp\n mov %2, x29\n1:"
                     : "=&r"(at.pc), "=&r"(at.sp), "=&r"(at.fp));
    bool moved = true;
    while (moved && at.sp <= record) {
        if (!step_quickly(&at, self->window, &rule)) {
            self->at = at;
            moved = step_slowly(self);
            at = self->at;
        }
    }
    self->at = caller;
    self->at.sp = at.sp;
    return at.pc == caller.pc;
#else
    self->at = caller;
    return true;
#endif
}

/* Writes a walk's footprint as it goes. */
typedef struct tracer {
    arc_footprint *print;
    uintptr_t frame;
    uintptr_t fp_from; /* where the frame pointer was read, until that is in the footprint */
    size_t count;
    bool failed;
} tracer;

ARC_INLINE void add_word(tracer *self, uintptr_t address) {
    uintptr_t offset = (address - self->frame) / WORD;
    self->failed |= offset > UINT16_MAX || self->count == ARC_FOOTPRINT_WORDS;
    if (!self->failed)
        self->print->offsets[self->count++] = (uint16_t)offset;
}

/* A saved frame pointer counts only once a rule uses it: till then it may be any variable. */
ARC_INLINE void add_step(tracer *self, arc_rule rule, uintptr_t cfa) {
    self->failed |= rule.kind > ARC_RULE_FROM_FP;
    if (rule.kind == ARC_RULE_FROM_FP && self->fp_from) {
        add_word(self, self->fp_from);
        self->fp_from = 0;
        self->print->absolute = true;
    }
    uintptr_t slot = cfa - (uintptr_t)rule.cfa_words * WORD;
    add_word(self, slot);
    if (rule.fp_words)
        self->fp_from = slot + (uintptr_t)rule.fp_words * WORD;
}

/* The last frame takes its step too, so that its module is in the hash. */
ARC_NOINLINE arc_trace arc_unwind(arc_unwinder *self, const void *frame, const void **frames,
                                  size_t most, arc_footprint *footprint) {
    walk slow;
    slow.unwinder = self;
    tracer words = {footprint, (uintptr_t)frame, (uintptr_t)frame, 0, most == 0};
    if (!begin(&slow, (uintptr_t)frame) && most > 1)
        most = 1;
    footprint->libraries = 0;
    footprint->absolute = false;
    add_word(&words, (uintptr_t)frame + WORD);
    registers at = slow.at;
    arc_window window = slow.window;
    arc_trace trace = {0};
    while (trace.count < most) {
        uint64_t before = trace.hash;
        frames[trace.count++] = (const void *)at.pc;
        trace.hash = (before ^ at.pc) * MIXER;
        arc_rule rule;
        if (ARC_UNLIKELY(!step_quickly(&at, window, &rule))) {
            uint64_t modules = slow.modules;
            slow.at = at;
            bool moved = step_slowly(&slow);
            rule = slow.rule;
            if (slow.modules != modules && !words.failed)
                footprint->libraries |= 1U << (words.count - 1);
            if (!moved) {
                /* An address in no module may be a stale word, and would make each stack unique. */
                if (slow.in_no_module && trace.count > 1)
                    trace = (arc_trace){before, trace.count - 1, false};
                trace.whole = rule.kind == ARC_RULE_OUTERMOST;
                words.failed |= rule.kind < ARC_RULE_OUTERMOST && trace.count < most;
                break;
            }
            at = slow.at;
            window = slow.window;
        }
        if (trace.count < most)
            add_step(&words, rule, at.sp);
    }
    footprint->count = words.failed ? 0 : (uint8_t)words.count;
    trace.hash += slow.modules;
    return trace;
}

uint64_t arc_library_identity(uintptr_t return_address) {
    arc_loaded module;
    return arc_find_loaded(unsigned_address(return_address) - 1, &module) ? identity_of(&module)
                                                                          : 0;
}

static bool is_in_entry_point(uintptr_t pc) {
    uintptr_t entry_point = getauxval(AT_ENTRY);
    arc_loaded program;
    uint32_t first = 0;
    uint32_t second = 0;
    return arc_find_loaded(entry_point, &program) && module_has(&program, pc - 1) &&
           arc_fde_find(program.eh_frame, entry_point, &first) &&
           arc_fde_find(program.eh_frame, pc - 1, &second) && first == second;
}

/* Fiber libraries mark their first function as outermost too. A thread's is _start, or is in libc.
 */
static bool starts_a_thread(uintptr_t pc) {
    arc_loaded module;
    if (is_in_entry_point(pc) || arc_musl_is_outermost(pc))
        return true;
    return !ARC_MUSL && arc_find_loaded(pc, &module) && module_has(&module, arc_libc_address());
}

ARC_NOINLINE arc_ancestry arc_find_frame(arc_unwinder *self, const void *frame,
                                         const void *ancestor) {
    walk slow;
    slow.unwinder = self;
    if (!begin(&slow, (uintptr_t)frame))
        return ARC_ANCESTRY_UNKNOWN;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        /* A new fiber inherits its maker's frame pointer, but is on another stack. */
        if (slow.at.fp == (uintptr_t)ancestor && slow.at.fp - slow.at.sp < ANCESTOR_BYTES)
            return ARC_ANCESTOR_FOUND;
        arc_rule rule;
        if (!step_quickly(&slow.at, slow.window, &rule) && !step_slowly(&slow))
            return slow.rule.kind == ARC_RULE_OUTERMOST && starts_a_thread(slow.at.pc)
                       ? ARC_ANCESTOR_ABSENT
                       : ARC_ANCESTRY_UNKNOWN;
    }
    return ARC_ANCESTRY_UNKNOWN;
}
