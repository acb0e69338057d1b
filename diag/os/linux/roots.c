/* The search goes through the list of mappings. It asks the loader nothing, since that takes a lock
 * and may be another process's: a module is a mapped file that starts with an ELF header. */
#include "diag/os/roots.h"

#include "arc/base/core.h"
#include "diag/os/elf.h"
#include "diag/os/linux/malloc_heap.h"
#include "diag/os/linux/procfs.h"
#include "diag/os/linux/thread_stacks.h"

#include <string.h>

enum {
    FIRST_EXTENTS = 1024,
    LARGEST_GUARD = 1 << 20 /* more pages that allow no access are a reservation */
};

typedef struct root_finder {
    arc_os_roots *found;
    const arc_os_threads *threads;
    arc_os_bounds variables; /* of the latest module */
    bool in_libc;
    arc_os_bounds libc_code;
    arc_os_bounds kernel_code; /* the vDSO, through which 32-bit x86's libc makes its calls */

    /* Adjacent private, anonymous mappings, which are divided as one. The kernel splits a heap, a
     * block or a stack at a fork, at a guard page, and for advice about some of its pages. */
    arc_os_bounds run;
    bool run_is_break;
    bool run_is_first_stack;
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

void arc_add_block(arc_os_roots *self, uintptr_t start, uintptr_t end, arc_os_use use) {
    if (start < end)
        arc_add_extent(self, &self->blocks, (arc_os_extent){start, end, .use = (uint8_t)use});
}

/* Shell's sort, since qsort uses malloc. */
void arc_os_sort_extents(arc_os_extents *list) {
    for (size_t gap = list->count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < list->count; i++) {
            arc_os_extent moved = list->items[i];
            size_t to = i;
            for (; to >= gap && list->items[to - gap].start > moved.start; to -= gap)
                list->items[to] = list->items[to - gap];
            list->items[to] = moved;
        }
    }
}

arc_os_extent *arc_os_extent_at(const arc_os_extents *list, uintptr_t address) {
    size_t after = ARC_FIRST_ABOVE(list, start, address);
    return after && address < list->items[after - 1].end ? &list->items[after - 1] : NULL;
}

arc_os_bounds arc_os_used_from(const arc_os_roots *self, uintptr_t address) {
    const arc_os_extents *used = &self->process->used;
    size_t index = ARC_FIRST_ABOVE(used, end, address);
    return index < used->count
               ? (arc_os_bounds){arc_max(address, used->items[index].start), used->items[index].end}
               : (arc_os_bounds){UINTPTR_MAX, UINTPTR_MAX};
}

const arc_os_mapping *arc_os_missing_in(const arc_os_roots *self, uintptr_t start, uintptr_t end) {
    const arc_os_mappings *list = &self->process->mappings;
    const arc_os_mapping *area =
        self->has_missing && start < end ? arc_os_mapping_at(list, start) : NULL;
    for (; area && area < list->items + list->count && area->start < end; area++)
        if (area->missing)
            return area;
    return NULL;
}

static void add_root(root_finder *self, uintptr_t start, uintptr_t end, arc_os_use use,
                     int thread) {
    if (start < end)
        arc_add_extent(self->found, &self->found->roots,
                       (arc_os_extent){start, end, thread, (uint8_t)use, false});
}

/* A file may be shorter than its mapping, so its bytes are probed. */
static bool read_by_probe(void *unused, uint64_t at, void *to, size_t size) {
    (void)unused;
    return size && arc_os_probe_read(&(arc_os_probe){true}, to, (const void *)(uintptr_t)at, size);
}

static bool open_module_at(arc_elf *elf, const arc_os_mapping *area) {
    return area->readable && area->name[0] == '/' && area->offset == 0 && !area->shared &&
           arc_elf_open_loaded(elf, read_by_probe, NULL, area->start);
}

static void note_module(root_finder *self, const arc_os_mapping *area) {
    arc_elf elf;
    if (!open_module_at(&elf, area))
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
    self->variables = layout.variables;
    self->in_libc = arc_os_is_libc(area);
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

/* The first stack is a root if one thread runs on it. Any stack that neither the system nor libc
 * knows of, such as a coroutine's, is a block that a register points into. */
static bool add_first_stack(root_finder *self) {
    const arc_os_thread *owner = NULL;
    size_t users = 0;
    for (size_t i = 0; i <= self->threads->other_count; i++) {
        const arc_os_thread *thread = arc_thread_at(self->found, i);
        if (thread->stack >= self->run.low && thread->stack < self->run.high) {
            owner = thread;
            users++;
        }
    }
    if (users == 1)
        add_root(self, owner->stack, self->run.high, ARC_OS_STACK, owner->id);
    return users == 1;
}

static void end_run(root_finder *self) {
    if (!self->run_is_first_stack || !add_first_stack(self))
        arc_add_anonymous(self->found, self->run.low, self->run.high, self->run_is_break);
    self->run = (arc_os_bounds){0, 0};
    self->run_is_break = self->run_is_first_stack = false;
}

static void add_to_run(root_finder *self, const arc_os_mapping *area) {
    bool is_break = strcmp(area->name, "[heap]") == 0;
    if (area->start != self->run.high || (is_break && !self->run_is_break)) {
        end_run(self);
        self->run.low = area->start;
    }
    self->run.high = area->end;
    self->run_is_break |= is_break;
    self->run_is_first_stack |= strcmp(area->name, "[stack]") == 0;
}

static void add_mapping(root_finder *self, arc_os_mapping area) {
    bool is_file = area.name[0] == '/';
    if (!area.readable) {
        if (!is_file && !area.shared && area.end - area.start <= LARGEST_GUARD)
            add_to_run(self, &area);
        return;
    }
    if (area.start >= self->variables.high)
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
        end_run(self);
        if (area.writable && self->found->process->musl && !self->found->unknown_malloc)
            arc_musl_add_blocks(self->found, end, area.start, ARC_MUSL_UNIT);
    }
    if (area.start == area.end || !arc_os_may_hold_pointers(&area))
        return;
    if (is_file || area.shared) {
        end_run(self);
        arc_add_block(self->found, area.start, area.end, ARC_OS_MAPPING);
    } else {
        add_to_run(self, &area);
    }
}

/* The first thread's thread-local storage is not on its stack, but in some block. */
static void add_thread_locals(root_finder *self, const arc_os_thread *thread) {
    arc_os_extent *block = arc_os_block_at(self->found, thread->storage);
    if (!block)
        return;
    arc_os_bounds locals = arc_thread_locals(self->found, thread);
    /* musl has it from malloc. The stack points into it, but does not hold what it holds. */
    block->marked =
        block->use == ARC_OS_MALLOC && block->start >= locals.low && block->end <= locals.high;
    add_root(self, arc_max(block->start, locals.low), arc_min(block->end, locals.high),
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
    /* gcore writes zeros for a mapping that has a guard page inside it. */
    self->found->incomplete |=
        thread->storage && arc_os_used_from(self->found, thread->storage - 1).low > thread->storage;
}

static arc_os_extent *missing_block_at(const arc_os_roots *self, uintptr_t address) {
    arc_os_extent *block = arc_os_block_at(self, address);
    return block && block->use != ARC_OS_MALLOC && arc_os_missing_in(self, address, address + 1)
               ? block
               : NULL;
}

/* Since 2.41, glibc keeps getrandom's states in pages that no core file has, and lists them in a
 * mapping that one of its variables points to. They hold no pointers. */
static void pass_over_random_states(arc_os_roots *self, arc_os_extent variables) {
    for (uintptr_t at = variables.start; at + sizeof at <= variables.end; at += sizeof at) {
        uintptr_t list = arc_word_at(at, 0);
        if (!list || list % ARC_OS_LEAST_PAGE || !arc_os_block_at(self, list))
            continue;
        for (arc_os_extent *states = NULL; arc_os_used_from(self, list).low == list &&
                                           (states = missing_block_at(self, arc_word_at(list, 0)));
             list += sizeof list)
            states->use = ARC_OS_FREED;
    }
}

bool arc_os_find_roots(arc_os_roots *found, const arc_os_frozen *process) {
    found->process = process;
    found->incomplete = process->incomplete;
    root_finder self = {.found = found, .threads = &process->threads};
    const arc_os_mappings *list = &process->mappings;
    for (const arc_os_mapping *area = list->items; area < list->items + list->count; area++) {
        found->has_missing |= area->missing;
        arc_elf elf;
        if (open_module_at(&elf, area))
            found->thread_local_size += arc_elf_layout_of(&elf).thread_local_size;
    }
    arc_find_stacks(found);
    if (!found->unknown_malloc)
        arc_jemalloc_find_extents(found);
    for (const arc_os_mapping *area = list->items; area < list->items + list->count; area++)
        add_mapping(&self, *area);
    end_run(&self);
    for (size_t i = 0; i <= process->threads.other_count; i++)
        add_thread(&self, arc_thread_at(found, i));
    add_root(&self, (uintptr_t)process->epoll.items,
             (uintptr_t)process->epoll.items + process->epoll.count * sizeof(uint64_t),
             ARC_OS_EPOLL, 0);
    for (size_t i = 0; found->has_missing && !process->musl && i < found->roots.count; i++)
        if (found->roots.items[i].use == ARC_OS_LIBC_GLOBALS)
            pass_over_random_states(found, found->roots.items[i]);
    arc_jemalloc_mark_caches(found);
    if (!process->musl && !found->unknown_malloc)
        arc_glibc_mark_cached(found);
    return !found->failed;
}
