/* The survey goes through /proc's list of mappings. It asks the loader nothing, since that takes a
 * lock: a module is a mapped file that starts with an ELF header. */
#include "diag/os/roots.h"

#include "diag/os/attach.h"
#include "diag/os/inspect.h"
#include "diag/os/linux/malloc_heap.h"
#include "diag/os/linux/procfs.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    LIST_SIZE = 32 << 20,
    LARGEST_SHARED_MAPPING = 1 << 30,
    /* glibc's record of a thread is no larger, and nor are the gaps in its thread-local storage. */
    THREAD_RECORD_SIZE = 4096
};

typedef struct mapping {
    uintptr_t start;
    uintptr_t end;
    uintptr_t offset;
    bool readable, writable, executable, shared;
    bool after_guard; /* it follows pages that allow no access, as a thread's stack does */
    const char *name;
} mapping;

typedef struct surveyor {
    arc_os_survey *survey;
    const arc_os_threads *threads;
    arc_os_bounds variables; /* of the latest module */
    bool in_libc;
    arc_os_bounds libc_code;
    arc_os_bounds kernel_code; /* the vDSO, through which 32-bit x86's libc makes its calls */
    size_t thread_local_size;
} surveyor;

void arc_survey_add(arc_os_survey *self, arc_os_extents *list, arc_os_extent extent) {
    if (list->count == list->capacity) {
        size_t size = list->capacity * sizeof extent;
        size_t larger = size ? 2 * size : 1024 * sizeof extent;
        void *items =
            size ? mremap(list->items, size, larger, MREMAP_MAYMOVE) : arc_os_scratch_new(larger);
        if (!items || items == MAP_FAILED) {
            self->failed = true;
            return;
        }
        list->items = items;
        list->capacity = larger / sizeof extent;
    }
    list->items[list->count++] = extent;
}

arc_os_extent *arc_os_extent_at(const arc_os_extents *list, uintptr_t address) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count && list->items[low].start <= address ? &list->items[low] : NULL;
}

/* The top two bits of a page's entry say that it is in memory, or in swap. */
bool arc_os_page_is_used(arc_os_survey *self, uintptr_t address) {
    uintptr_t page = address / getauxval(AT_PAGESZ);
    if (self->page_map >= 0 && page - self->first_page >= ARC_OS_PAGES_AT_ONCE) {
        self->first_page = page;
        memset(self->pages, 0xFF, sizeof self->pages);
        ARC_SYSTEM(pread64, self->page_map, self->pages, sizeof self->pages,
                   page * sizeof *self->pages);
    }
    return self->page_map < 0 || self->pages[page - self->first_page] >> 62;
}

static void add_root(surveyor *self, uintptr_t start, uintptr_t end, arc_os_use use, int thread) {
    if (start < end)
        arc_survey_add(self->survey, &self->survey->roots,
                       (arc_os_extent){start, end, thread, (uint8_t)use, false});
}

static const arc_os_thread *thread_at(const surveyor *self, size_t index) {
    return index ? &self->threads->others[index - 1] : self->threads->caller;
}

static bool contains(const mapping *area, uintptr_t address) {
    return address >= area->start && address < area->end;
}

/* "start-end rwxp offset device inode name". Returns the next line. */
static char *parse_mapping(char *line, mapping *area) {
    char *line_end = strchrnul(line, '\n');
    char *next = line_end + (*line_end != '\0');
    *line_end = '\0';
    mapping before = *area;
    const char *at = line;
    area->start = arc_read_number(&at, 16);
    area->end = arc_read_number(&at, 16);
    area->readable = at[0] == 'r';
    area->writable = at[1] == 'w';
    area->executable = at[2] == 'x';
    area->shared = at[3] == 's';
    at += sizeof "rwxp";
    area->offset = arc_read_number(&at, 16);
    for (int field = 0; field < 3; field++)
        arc_read_number(&at, 16);
    area->name = at + strspn(at, " ");
    area->after_guard = before.end == area->start && !before.readable;
    return next;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The file may be shorter than its mapping, so the header is read through the kernel. */
static void note_module(surveyor *self, const mapping *area) {
    arc_os_probe probe = {0};
    ElfW(Ehdr) header = {0};
    bool read = arc_os_probe_read(&probe, &header, (const void *)area->start, sizeof header);
    if (!read || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phoff + header.e_phnum * sizeof(ElfW(Phdr)) > area->end - area->start)
        return;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(area->start + header.e_phoff);
    arc_os_bounds variables = {0};
    uintptr_t bias = 0;
    bool first = true;
    for (const ElfW(Phdr) *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_TLS)
            self->thread_local_size += segment->p_memsz + segment->p_align;
        if (segment->p_type != PT_LOAD)
            continue;
        if (first)
            bias = area->start - (segment->p_vaddr - segment->p_offset);
        first = false;
        if (segment->p_flags & PF_W) {
            variables.low = variables.low ? variables.low : bias + segment->p_vaddr;
            variables.high = bias + segment->p_vaddr + segment->p_memsz;
        }
    }
    arc_os_surveyed_module *module = arc_os_scratch_new(sizeof *module);
    self->survey->failed |= !module;
    if (module) {
        *module = (arc_os_surveyed_module){self->survey->modules, bias, area->start, variables.high,
                                           area->name};
        self->survey->modules = module;
    }
    self->variables = variables;
    self->in_libc = strstr(area->name, "/libc.so") || strstr(area->name, "/ld-musl-");
}

static bool runs_in(const arc_os_thread *thread, arc_os_bounds code) {
    return thread->instruction >= code.low && thread->instruction < code.high;
}

/* A thread that waits in the C library keeps nothing below its stack pointer or in a vector
 * register, where stale pointers abound. */
static bool waits_in_libc(const surveyor *self, const arc_os_thread *thread) {
    return thread->in_system_call &&
           (runs_in(thread, self->libc_code) || runs_in(thread, self->kernel_code));
}

/* glibc keeps the stack of a thread that has ended. On x86 the thread's record is at the top,
 * and starts with its own address. Returns that, or 0 if no stack ends at `top`. */
static uintptr_t thread_record(uintptr_t top) {
#if (defined(__x86_64__) || defined(__i386__)) && !ARC_MUSL
    for (uintptr_t at = top - THREAD_RECORD_SIZE; at < top; at += 64)
        if (((const uintptr_t *)at)[0] == at && ((const uintptr_t *)at)[2] == at)
            return at;
#endif
    (void)top;
    return 0;
}

/* Whether the record has the address and size of a stack that starts with a guard below the area.
 */
static bool describes_stack(uintptr_t record, const mapping *area, uintptr_t top) {
    for (const uintptr_t *word = (const uintptr_t *)record; (uintptr_t)(word + 1) < top; word++)
        if (word[0] && word[0] < area->start && word[1] == top - word[0])
            return true;
    return false;
}

/* The kernel joins a stack to a like mapping above it, such as an area of the heap, so the stack
 * may end before the mapping does. Returns the bounds of an ended thread's record, which reach to
 * the top of its stack; `low` is 0 if there is none. */
static arc_os_bounds ended_thread(surveyor *self, const mapping *area) {
    for (uintptr_t top = area->start + THREAD_RECORD_SIZE; top < area->end;
         top += ARC_OS_LEAST_PAGE) {
        uintptr_t record = arc_os_page_is_used(self->survey, top - 1) ? thread_record(top) : 0;
        if (record && describes_stack(record, area, top))
            return (arc_os_bounds){record, top};
    }
    return (arc_os_bounds){thread_record(area->end), area->end};
}

/* The record has the thread's result until it is joined, when its id there becomes -1. */
static bool was_joined(const surveyor *self, uintptr_t record, uintptr_t end) {
    const arc_os_thread *caller = self->threads->caller;
    for (size_t i = 0; i < (end - record) / sizeof(int); i++)
        if (((const int *)caller->storage)[i] == caller->id)
            return ((const int *)record)[i] == -1;
    return false;
}

/* musl's record of a thread is in the top page of its stack. The kernel often joins that stack to
 * pages of malloc's, which may have the first thread's record. */
static bool add_musl_stack(surveyor *self, const mapping *area) {
    for (size_t i = 0; i <= self->threads->other_count; i++) {
        const arc_os_thread *thread = thread_at(self, i);
        uintptr_t top = (thread->storage / ARC_OS_LEAST_PAGE + 1) * ARC_OS_LEAST_PAGE;
        if (!contains(area, thread->storage) || !describes_stack(thread->storage, area, top))
            continue;
        bool is_on_it = thread->stack >= area->start && thread->stack < top;
        add_root(self, is_on_it ? thread->stack : area->start, top, ARC_OS_STACK, thread->id);
        arc_survey_anonymous(self->survey, top, area->end, false);
        return true;
    }
    return false;
}

/* Returns whether the mapping is a stack that the system or libc made. Any other, such as a
 * coroutine's, is a block that a register points into. */
static bool add_stack(surveyor *self, const mapping *area) {
    bool is_first = strcmp(area->name, "[stack]") == 0;
    if (!is_first && !area->after_guard)
        return false;
    if (ARC_MUSL && !is_first && add_musl_stack(self, area))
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
    if (users || is_first || !self->threads->complete)
        return false;
    arc_os_bounds record = ended_thread(self, area);
    if (!record.low)
        return false;
    if (!was_joined(self, record.low, record.high))
        arc_survey_add(self->survey, &self->survey->blocks,
                       (arc_os_extent){record.low, record.high, .use = ARC_OS_MAPPING});
    if (record.high < area->end)
        arc_survey_anonymous(self->survey, record.high, area->end, false);
    return true;
}

static void add_mapping(surveyor *self, mapping area) {
    if (arc_os_holds_request(area.start, area.end))
        return;
    bool is_file = area.name[0] == '/';
    area.writable |= area.shared && arc_os_was_writable(area.start);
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
        if (area.writable)
            arc_survey_after_variables(self->survey, end, area.start);
    }
    bool is_device = starts_with(area.name, "/dev/") && !starts_with(area.name, "/dev/zero") &&
                     !starts_with(area.name, "/dev/shm/");
    if (area.start == area.end || is_device || starts_with(area.name, "[v") ||
        (is_file && !area.writable) ||
        (area.shared && area.end - area.start > LARGEST_SHARED_MAPPING))
        return;
    if (is_file || area.shared)
        arc_survey_add(
            self->survey, &self->survey->blocks,
            (arc_os_extent){area.start, area.end,
                            .use = area.shared ? ARC_OS_SHARED_MAPPING : ARC_OS_MAPPING});
    else if (!add_stack(self, &area))
        arc_survey_anonymous(self->survey, area.start, area.end, !strcmp(area.name, "[heap]"));
}

/* The first thread's thread-local storage is not on its stack, but in some block. */
static void add_thread_locals(surveyor *self, const arc_os_thread *thread) {
    arc_os_extent *block = arc_os_block_at(self->survey, thread->storage);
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

static void add_thread(surveyor *self, const arc_os_thread *thread) {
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

bool arc_os_take_survey(arc_os_survey *survey, const arc_os_threads *threads) {
    /* Shared, so that the system does not join it to a mapping of the program's. */
    char *list = mmap(NULL, LIST_SIZE, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (list == MAP_FAILED)
        return false;
    long length = arc_read_text(AT_FDCWD, "/proc/self/maps", list, LIST_SIZE);
    if (length <= 0 || length == LIST_SIZE - 1)
        return false;
    survey->page_map = ARC_SYSTEM(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY);
    survey->first_page = UINTPTR_MAX / 2;

    surveyor self = {.survey = survey, .threads = threads};
    mapping area = {0};
    for (char *line = list; *line;) {
        line = parse_mapping(line, &area);
        if (area.readable && area.start != (uintptr_t)list && !arc_os_is_spare_stack(area.start))
            add_mapping(&self, area);
    }
    for (size_t i = 0; i <= threads->other_count; i++)
        add_thread(&self, thread_at(&self, i));
    arc_survey_caches(survey);
    return !survey->failed;
}
