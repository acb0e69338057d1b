/* The search goes through the list of mappings. It asks the loader nothing, since that takes a lock
 * and may be another process's: a module is a mapped file that starts with an ELF header. */
#include "diag/os/roots.h"

#include "arc/base/core.h"
#include "diag/os/elf.h"
#include "diag/os/linux/malloc_heap.h"
#include "diag/os/linux/procfs.h"

#include <string.h>

enum {
    FIRST_EXTENTS = 1024,
    /* glibc's record of a thread is no larger, and nor are the gaps in its thread-local storage. */
    THREAD_RECORD_SIZE = 4096
};

typedef struct root_finder {
    arc_os_roots *found;
    const arc_os_threads *threads;
    arc_os_bounds variables; /* of the latest module */
    bool in_libc;
    bool musl;
    bool after_guard; /* the mapping follows pages that allow no access, as a stack does */
    arc_os_bounds libc_code;
    arc_os_bounds kernel_code; /* the vDSO, through which 32-bit x86's libc makes its calls */
    size_t thread_local_size;
} root_finder;

void arc_add_extent(arc_os_roots *self, arc_os_extents *list, arc_os_extent extent) {
    if (list->count == list->capacity) {
        size_t larger = list->capacity + list->capacity / 8 + FIRST_EXTENTS;
        void *items = list->items ? arc_os_scratch_grow(list->items, list->capacity * sizeof extent,
                                                        larger * sizeof extent)
                                  : arc_os_scratch_new(larger * sizeof extent);
        if (!items) {
            self->failed = true;
            return;
        }
        *list = (arc_os_extents){items, list->count, larger};
    }
    list->items[list->count++] = extent;
}

/* The index of the first extent that ends after the address. */
static size_t first_extent_from(const arc_os_extents *list, uintptr_t address) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

arc_os_extent *arc_os_extent_at(const arc_os_extents *list, uintptr_t address) {
    size_t index = first_extent_from(list, address);
    return index < list->count && list->items[index].start <= address ? &list->items[index] : NULL;
}

arc_os_bounds arc_os_used_from(const arc_os_roots *self, uintptr_t address) {
    const arc_os_extents *used = &self->process->used;
    size_t index = first_extent_from(used, address);
    return index < used->count
               ? (arc_os_bounds){arc_max(address, used->items[index].start), used->items[index].end}
               : (arc_os_bounds){UINTPTR_MAX, UINTPTR_MAX};
}

static void add_used_range(arc_os_bounds used, bool copy_on_write, void *context) {
    (void)copy_on_write;
    arc_os_roots *list = context;
    arc_os_extents *runs = &list->blocks;
    if (runs->count && runs->items[runs->count - 1].end == used.low)
        runs->items[runs->count - 1].end = used.high;
    else
        arc_add_extent(list, runs, (arc_os_extent){used.low, used.high, .use = ARC_OS_MAPPING});
}

/* Another process may have written the pages of a shared mapping. */
void arc_os_describe_copy(arc_os_frozen *self) {
    self->musl = ARC_MUSL;
    if (!arc_os_read_mappings("/proc/self/maps", &self->mappings))
        return;
    int page_map = (int)ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY);
    arc_os_roots list = {0};
    for (size_t i = 0; i < self->mappings.count; i++) {
        arc_os_mapping *area = &self->mappings.items[i];
        area->readable &= !arc_os_is_spare_stack(area->start);
        if (arc_os_may_hold_pointers(area) && area->shared)
            add_used_range((arc_os_bounds){area->start, area->end}, false, &list);
        else if (arc_os_may_hold_pointers(area))
            arc_os_each_used_range(page_map, (arc_os_bounds){area->start, area->end},
                                   add_used_range, &list);
    }
    ARC_SYSTEM(close, page_map);
    self->used = list.blocks;
    if (list.failed)
        arc_os_free_mappings(&self->mappings);
}

static void add_root(root_finder *self, uintptr_t start, uintptr_t end, arc_os_use use,
                     int thread) {
    if (start < end)
        arc_add_extent(self->found, &self->found->roots,
                       (arc_os_extent){start, end, thread, (uint8_t)use, false});
}

static const arc_os_thread *thread_at(const root_finder *self, size_t index) {
    return index ? &self->threads->others[index - 1] : self->threads->caller;
}

static bool contains(const arc_os_mapping *area, uintptr_t address) {
    return address >= area->start && address < area->end;
}

static void add_anonymous(root_finder *self, uintptr_t start, uintptr_t end, bool may_be_break) {
    if (self->musl)
        arc_musl_add_blocks(self->found, start, end, ARC_OS_LEAST_PAGE);
    else
        arc_glibc_add_blocks(self->found, start, end, may_be_break);
}

/* A file may be shorter than its mapping, so its bytes are probed. */
static bool read_by_probe(void *unused, uint64_t at, void *to, size_t size) {
    (void)unused;
    return size && arc_os_probe_read(&(arc_os_probe){true}, to, (const void *)(uintptr_t)at, size);
}

static void note_module(root_finder *self, const arc_os_mapping *area) {
    arc_elf elf;
    if (!arc_elf_open_loaded(&elf, read_by_probe, NULL, area->start))
        return;
    arc_elf_layout layout = arc_elf_layout_of(&elf);
    arc_os_found_module *module = arc_os_scratch_new(sizeof *module);
    self->found->failed |= !module;
    if (module) {
        *module = (arc_os_found_module){self->found->modules, elf.bias, area->start,
                                        layout.variables.high, .path = area->name};
        module->build_id_size = arc_elf_build_id(&elf, module->build_id);
        self->found->modules = module;
    }
    self->thread_local_size += layout.thread_local_size;
    self->variables = layout.variables;
    self->in_libc = strstr(area->name, "/libc.so") || strstr(area->name, "/ld-musl-");
}

static bool runs_in(const arc_os_thread *thread, arc_os_bounds code) {
    return thread->instruction >= code.low && thread->instruction < code.high;
}

/* A thread that waits in the C library keeps nothing below its stack pointer or in a vector
 * register, where stale pointers abound. */
static bool waits_in_libc(const root_finder *self, const arc_os_thread *thread) {
    return thread->in_system_call &&
           (runs_in(thread, self->libc_code) || runs_in(thread, self->kernel_code));
}

/* glibc keeps the stack of a thread that has ended. On x86 the thread's record is at the top,
 * and starts with its own address. Returns that, or 0 if no stack ends at `top`. */
static uintptr_t thread_record(uintptr_t top) {
#if defined(__x86_64__) || defined(__i386__)
    for (uintptr_t at = top - THREAD_RECORD_SIZE; at < top; at += 64)
        if (((const uintptr_t *)at)[0] == at && ((const uintptr_t *)at)[2] == at)
            return at;
#endif
    (void)top;
    return 0;
}

/* Whether the record has the address and size of a stack that starts with a guard below the area.
 */
static bool describes_stack(uintptr_t record, const arc_os_mapping *area, uintptr_t top) {
    for (const uintptr_t *word = (const uintptr_t *)record; (uintptr_t)(word + 1) < top; word++)
        if (word[0] && word[0] < area->start && word[1] == top - word[0])
            return true;
    return false;
}

/* The kernel joins a stack to a like mapping above it, such as an area of the heap, so the stack
 * may end before the mapping does. Returns the bounds of an ended thread's record, which reach to
 * the top of its stack; `low` is 0 if there is none. */
static arc_os_bounds ended_thread(root_finder *self, const arc_os_mapping *area) {
    for (uintptr_t page = area->start;
         (page = arc_os_used_from(self->found, page).low) < area->end - ARC_OS_LEAST_PAGE;
         page += ARC_OS_LEAST_PAGE) {
        uintptr_t top = page + ARC_OS_LEAST_PAGE;
        uintptr_t record = thread_record(top);
        if (record && describes_stack(record, area, top))
            return (arc_os_bounds){record, top};
    }
    return (arc_os_bounds){thread_record(area->end), area->end};
}

/* The record has the thread's result until it is joined, when its id there becomes -1. */
static bool was_joined(const root_finder *self, uintptr_t record, uintptr_t end) {
    const arc_os_thread *caller = self->threads->caller;
    for (size_t i = 0; caller->storage && i < (end - record) / sizeof(int); i++)
        if (((const int *)caller->storage)[i] == caller->id)
            return ((const int *)record)[i] == -1;
    return false;
}

/* musl's record of a thread is in the top page of its stack. The kernel often joins that stack to
 * pages of malloc's, which may have the first thread's record. */
static bool add_musl_stack(root_finder *self, const arc_os_mapping *area) {
    for (size_t i = 0; i <= self->threads->other_count; i++) {
        const arc_os_thread *thread = thread_at(self, i);
        uintptr_t top = (thread->storage / ARC_OS_LEAST_PAGE + 1) * ARC_OS_LEAST_PAGE;
        if (!contains(area, thread->storage) || !describes_stack(thread->storage, area, top))
            continue;
        bool is_on_it = thread->stack >= area->start && thread->stack < top;
        add_root(self, is_on_it ? thread->stack : area->start, top, ARC_OS_STACK, thread->id);
        add_anonymous(self, top, area->end, false);
        return true;
    }
    return false;
}

/* Returns whether the mapping is a stack that the system or libc made. Any other, such as a
 * coroutine's, is a block that a register points into. */
static bool add_stack(root_finder *self, const arc_os_mapping *area) {
    bool is_first = strcmp(area->name, "[stack]") == 0;
    if (!is_first && !self->after_guard)
        return false;
    if (self->musl && !is_first && add_musl_stack(self, area))
        return true;
    const arc_os_thread *owner = NULL;
    size_t users = 0;
    for (size_t i = 0; i <= self->threads->other_count; i++) {
        const arc_os_thread *thread = thread_at(self, i);
        if (contains(area, thread->stack) || contains(area, thread->storage)) {
            owner = thread;
            users++;
        }
    }
    if (users == 1 && (is_first || contains(area, owner->storage))) {
        add_root(self, contains(area, owner->stack) ? owner->stack : area->start, area->end,
                 ARC_OS_STACK, owner->id);
        return true;
    }
    if (users || is_first || self->musl || !self->threads->complete)
        return false;
    arc_os_bounds record = ended_thread(self, area);
    if (!record.low)
        return false;
    if (!was_joined(self, record.low, record.high))
        arc_add_extent(self->found, &self->found->blocks,
                       (arc_os_extent){record.low, record.high, .use = ARC_OS_MAPPING});
    if (record.high < area->end)
        add_anonymous(self, record.high, area->end, false);
    return true;
}

static void add_mapping(root_finder *self, arc_os_mapping area) {
    bool is_file = area.name[0] == '/';
    if (is_file && area.offset == 0 && !area.shared && area.start >= self->variables.high)
        note_module(self, &area);
    if (is_file && area.executable && self->in_libc)
        self->libc_code = (arc_os_bounds){area.start, area.end};
    if (strcmp(area.name, "[vdso]") == 0)
        self->kernel_code = (arc_os_bounds){area.start, area.end};
    if (area.start < self->variables.high && area.end > self->variables.low) {
        uintptr_t end = area.end < self->variables.high ? area.end : self->variables.high;
        if (area.writable || !is_file)
            add_root(self, area.start, end, self->in_libc ? ARC_OS_LIBC_GLOBALS : ARC_OS_GLOBALS,
                     0);
        area.start = (end + ARC_OS_LEAST_PAGE - 1) / ARC_OS_LEAST_PAGE * ARC_OS_LEAST_PAGE;
        if (area.writable && self->musl)
            arc_musl_add_blocks(self->found, end, area.start, ARC_MUSL_UNIT);
    }
    if (area.start == area.end || !arc_os_may_hold_pointers(&area))
        return;
    arc_os_use use = area.missing ? ARC_OS_MISSING : ARC_OS_MAPPING;
    if (is_file || area.shared || area.missing)
        arc_add_extent(self->found, &self->found->blocks,
                       (arc_os_extent){area.start, area.end, .use = (uint8_t)use});
    else if (!add_stack(self, &area))
        add_anonymous(self, area.start, area.end, !strcmp(area.name, "[heap]"));
}

/* The first thread's thread-local storage is not on its stack, but in some block. */
static void add_thread_locals(root_finder *self, const arc_os_thread *thread) {
    arc_os_extent *block = arc_os_block_at(self->found, thread->storage);
    if (!block)
        return;
    size_t reach = self->thread_local_size + THREAD_RECORD_SIZE;
    /* musl has it from malloc. The stack points into it, but does not hold what it holds. */
    block->marked = block->use == ARC_OS_MALLOC && thread->storage - block->start <= reach &&
                    block->end - thread->storage <= reach;
    add_root(self, thread->storage - block->start > reach ? thread->storage - reach : block->start,
             block->end - thread->storage > reach ? thread->storage + reach : block->end,
             ARC_OS_THREAD_LOCALS, thread->id);
}

static void add_thread(root_finder *self, const arc_os_thread *thread) {
    bool waits = waits_in_libc(self, thread);
    uintptr_t registers = (uintptr_t)thread->registers;
    add_root(self, registers, registers + (waits ? thread->general_size : thread->size),
             ARC_OS_REGISTERS, thread->id);
    if (thread->size && !waits)
        add_root(self, thread->stack - ARC_RED_ZONE, thread->stack, ARC_OS_STACK, thread->id);
    add_root(self, (uintptr_t)&thread->stack, (uintptr_t)(&thread->storage + 1), ARC_OS_REGISTERS,
             thread->id);
    add_thread_locals(self, thread);
}

bool arc_os_find_roots(arc_os_roots *found, const arc_os_frozen *process) {
    found->process = process;
    root_finder self = {.found = found, .threads = &process->threads, .musl = process->musl};
    for (size_t i = 0; i < process->mappings.count; i++) {
        const arc_os_mapping *area = &process->mappings.items[i];
        self.after_guard = i && area[-1].end == area->start && !area[-1].readable;
        if (area->readable)
            add_mapping(&self, *area);
    }
    for (size_t i = 0; i <= process->threads.other_count; i++)
        add_thread(&self, thread_at(&self, i));
    if (!process->musl)
        arc_glibc_mark_cached(found);
    return !found->failed;
}
