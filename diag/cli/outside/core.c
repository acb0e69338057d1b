/* Reading a core file of the kernel's or of gcore. Nothing in it is trusted.
 *
 * A core has a segment for each mapping, with all, part or none of its bytes, and a note that lists
 * the mapped files. It leaves out what a file still has, but for the first page of each ELF file.
 * gcore does not give those mappings a segment at all. */
#include "diag/cli/outside/core.h"

#include <sys/procfs.h>
#include <unistd.h>

enum {
    CLOCK_DATA_SIZE = 16 * PAGE,
    LARGEST_GUARD = 256 * PAGE
};

static const char *damaged(const target *self, const char *part) {
    return text_of("%s is damaged in its %s", self->name, part);
}

static bool read_at(int file, uint64_t offset, void *to, size_t size) {
    return offset <= INT64_MAX && pread(file, to, size, (off_t)offset) == (ssize_t)size;
}

/* ---- The header and the segments ---- */

static const char *check_header(target *self) {
    core_file *core = self->core;
    const ElfW(Ehdr) *header = &core->elf.header;
    if (fstat(core->descriptor, &core->status) != 0 || !S_ISREG(core->status.st_mode))
        return text_of("%s is not a regular file", self->name);
    bool opened = arc_elf_open_file(&core->elf, core->descriptor);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return text_of(
            "%s is not a core file. If it is compressed, unpack it first, as `coredumpctl "
            "dump` does",
            self->name);
    if ((uint64_t)core->status.st_size < sizeof *header)
        return text_of("%s is truncated, within its header", self->name);
    if (header->e_ident[EI_DATA] == ELFDATA2LSB && header->e_type != ET_CORE)
        return text_of("%s is not a core file, but a program or a library", self->name);
    if (!opened || header->e_machine != ARC_ELF_MACHINE)
        return text_of("%s is foreign: it is of another processor or word size than this arc-leaks",
                       self->name);
    return NULL;
}

static bool is_whole_pages(uintptr_t start, uintptr_t end) {
    return start < end && start % PAGE == 0 && end % PAGE == 0;
}

static const char *read_segments(target *self) {
    core_file *core = self->core;
    uint64_t needed =
        core->elf.segments_at + (uint64_t)core->elf.segment_count * sizeof(arc_elf_segment);
    arc_elf_segment part;
    for (size_t i = 0; arc_elf_segment_at(&core->elf, i, &part); i++) {
        uint64_t end = (uint64_t)part.p_offset + part.p_filesz;
        needed = part.p_filesz && end > needed ? end : needed;
        /* The kernel's own page at the top of memory is of no use. */
        if (part.p_type != PT_LOAD || (uint64_t)part.p_vaddr >> 63)
            continue;
        if (end < part.p_offset || part.p_filesz > part.p_memsz || part.p_filesz % PAGE ||
            !is_whole_pages(part.p_vaddr, part.p_vaddr + part.p_memsz))
            return damaged(self, "segments");
        region *added = ARC_DBG_APPEND(&self->arena, core->regions);
        if (!added)
            return NO_MEMORY;
        *added = (region){{part.p_vaddr, part.p_vaddr + part.p_memsz, 0, part.p_flags & PF_R,
                           part.p_flags & PF_W, part.p_flags & PF_X, .name = ""},
                          true,
                          part.p_offset,
                          part.p_filesz,
                          -1};
    }
    if (needed > (uint64_t)core->status.st_size)
        return text_of("%s is truncated: it has %jd of its %ju bytes. The limit on core files "
                       "(ulimit -c) may be too low, or the disk was full",
                       self->name, (intmax_t)core->status.st_size, (uintmax_t)needed);
    return NULL;
}

static int by_start(const void *first, const void *second) {
    uintptr_t a = ((const region *)first)->area.start;
    uintptr_t b = ((const region *)second)->area.start;
    return (a > b) - (a < b);
}

static void sort_regions(core_file *core) {
    if (core->regions.count)
        qsort(core->regions.items, core->regions.count, sizeof(region), by_start);
}

/* ---- The notes ---- */

static bool is_in_memory_only(const char *path) {
    static const char *const starts[] = {"/dev/zero", "/dev/shm/", "/SYSV", "/memfd:"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* The note is a count, a page size, each mapping's start, end and page in its file, and the paths.
 */
static const char *read_file_list(target *self, const arc_elf_note *note) {
    core_file *core = self->core;
    uintptr_t *words = arc_dbg_arena_new(&self->arena, (size_t)note->size + 1, 1);
    size_t count = note->size / sizeof *words;
    if (!words)
        return NO_MEMORY;
    if (!read_at(core->descriptor, note->at, words, note->size) || count < 2 ||
        words[0] > (count - 2) / 3)
        return damaged(self, "list of files");
    sort_regions(core);
    size_t sorted = core->regions.count;
    const char *path = (const char *)&words[2 + 3 * words[0]];
    for (const uintptr_t *entry = &words[2]; entry < &words[2 + 3 * words[0]]; entry += 3) {
        if (path >= (const char *)words + note->size || !is_whole_pages(entry[0], entry[1]))
            return damaged(self, "list of files");
        region listed = {
            {entry[0], entry[1], .readable = true, .writable = is_in_memory_only(path)},
            .file = -1};
        region *found =
            sorted ? bsearch(&listed, core->regions.items, sorted, sizeof listed, by_start) : NULL;
        if (!found && !(found = ARC_DBG_APPEND(&self->arena, core->regions)))
            return NO_MEMORY;
        if (!found->has_segment)
            *found = listed;
        found->area.offset = (uint64_t)entry[2] * words[1];
        found->area.name = path;
        self->frozen.epoll.unknown |= strcmp(path, ARC_OS_RING_NAME) == 0;
        path += strlen(path) + 1;
    }
    return NULL;
}

static void read_auxiliary_vector(core_file *core, const arc_elf_note *note) {
    uintptr_t pairs[128][2] = {0};
    read_at(core->descriptor, note->at, pairs, arc_min(note->size, sizeof pairs));
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (pairs[i][0] == AT_RANDOM)
            core->in_stack = pairs[i][1];
        if (pairs[i][0] == AT_SYSINFO_EHDR)
            core->vdso = pairs[i][1];
    }
}

static const char *add_thread(target *self, const arc_elf_note *note) {
    struct elf_prstatus status;
    if (note->size != sizeof status ||
        !read_at(self->core->descriptor, note->at, &status, sizeof status))
        return damaged(self, "threads");
    core_thread *added = ARC_DBG_APPEND(&self->arena, self->core->threads);
    if (!added)
        return NO_MEMORY;
    _Static_assert(sizeof status.pr_reg == sizeof added->registers.general, "they are one struct");
    added->id = status.pr_pid;
    memcpy(&added->registers.general, &status.pr_reg, sizeof status.pr_reg);
    return NULL;
}

/* A thread's other registers follow its general ones. */
static const char *read_note(target *self, const arc_elf_note *note) {
    core_file *core = self->core;
    core_thread *last = core->threads.count ? &core->threads.items[core->threads.count - 1] : NULL;
    struct elf_prpsinfo process;
    if (strcmp(note->owner, "CORE") != 0 && strcmp(note->owner, "LINUX") != 0)
        return NULL;
    if (note->type == NT_PRSTATUS)
        return add_thread(self, note);
    if (note->type == NT_FILE)
        return read_file_list(self, note);
    if (note->type == NT_AUXV)
        read_auxiliary_vector(core, note);
    if (note->type == NT_PRPSINFO && read_at(core->descriptor, note->at, &process, sizeof process))
        self->pid = process.pr_pid;
    if (last && (note->type == NT_PRFPREG || note->type == ARC_VECTOR_SET))
        read_at(core->descriptor, note->at, last->registers.vectors,
                arc_min(note->size, sizeof last->registers.vectors));
    if (last && ARC_STORAGE_SET && note->type == ARC_STORAGE_SET)
        read_at(core->descriptor, note->at, &last->storage,
                arc_min(note->size, sizeof last->storage));
    return NULL;
}

/* The kernel's workers, as for io_uring, have no stack in the process. */
static const char *list_threads(target *self) {
    const core_file *core = self->core;
    arc_os_thread *threads =
        arc_dbg_arena_new(&self->arena, core->threads.count + 1, sizeof *threads);
    size_t count = 0;
    if (!threads)
        return NO_MEMORY;
    for (size_t i = 0; i < core->threads.count; i++) {
        const core_thread *next = &core->threads.items[i];
        threads[count] = arc_thread_from(next->id, &next->registers, &next->storage);
        self->frozen.incomplete |= threads[count].stack && !threads[count].storage;
        self->frozen.epoll.unknown |= arc_waits_in_epoll(&next->registers.general);
        count += threads[count].stack != 0;
    }
    self->frozen.threads = (arc_os_threads){threads, threads + 1, count - 1, true, self->pid};
    return count ? NULL : damaged(self, "threads");
}

/* ---- The memory ---- */

static bool read_core_memory(void *context, uint64_t at, void *to, size_t size) {
    const target *self = context;
    for (size_t done = 0, step = 0; done < size; done += step) {
        const region *part =
            at + done <= UINTPTR_MAX ? region_at(self, (uintptr_t)(at + done)) : NULL;
        if (!part)
            return false;
        uint64_t offset = at + done - part->area.start;
        step = arc_min(size - done, PAGE - (size_t)(offset % PAGE));
        if (offset < part->dumped
                ? !read_at(self->core->descriptor, part->dumped_at + offset, (char *)to + done,
                           step)
                : !read_at(part->file, part->area.offset + offset, (char *)to + done, step))
            return false;
    }
    return true;
}

/* gcore leaves out the kernel's clock data, which lies in the gap below the vDSO. Zeros there make
 * a hook that reads the clock use a system call. */
static bool add_clock_data(target *self) {
    core_file *core = self->core;
    uintptr_t start = core->vdso - CLOCK_DATA_SIZE;
    for (size_t i = 0; i < core->regions.count; i++)
        if (core->regions.items[i].area.start < core->vdso)
            start = arc_max(start, core->regions.items[i].area.end);
    if (!is_whole_pages(start, core->vdso))
        return true;
    region *added = ARC_DBG_APPEND(&self->arena, core->regions);
    if (added)
        *added = (region){{start, core->vdso, .readable = true, .name = "[vvar]"}, .file = -1};
    return added != NULL;
}

static const char *list_mappings(target *self) {
    core_file *core = self->core;
    arc_os_mappings *list = &self->frozen.mappings;
    if (!add_clock_data(self))
        return NO_MEMORY;
    sort_regions(core);
    if (!(list->items = arc_dbg_arena_new(&self->arena, core->regions.count, sizeof *list->items)))
        return NO_MEMORY;
    for (; list->count < core->regions.count; list->count++) {
        const region *part = &core->regions.items[list->count];
        if (list->count && part[-1].area.end > part->area.start)
            return damaged(self, "segments");
        list->items[list->count] = part->area;
    }
    return NULL;
}

/* gcore fills a stack's guard with zeros, and calls it readable. */
static bool is_guard(target *self, const region *part) {
    static const char zeros[PAGE];
    char bytes[PAGE];
    if (part->area.name[0] || part->area.writable || part->area.executable ||
        part->area.end - part->area.start > LARGEST_GUARD)
        return false;
    for (uintptr_t at = part->area.start; at < part->area.end; at += PAGE)
        if (read_core_memory(self, at, bytes, PAGE) && memcmp(bytes, zeros, PAGE) != 0)
            return false;
    return true;
}

/* A core does not name the heap that brk extends. It is the lowest anonymous mapping, or the next
 * if the program's variables have that one; its reader checks which.
 *
 * A writable mapping with no bytes was never touched, or was left out: nothing tells which. */
static void describe_mappings(target *self) {
    const core_file *core = self->core;
    size_t anonymous = 0;
    for (size_t i = 0; i < core->regions.count; i++) {
        const region *part = &core->regions.items[i];
        arc_os_mapping *area = mapping_of(self, part);
        bool is_whole = part->file >= 0 || part->dumped == area->end - area->start;
        area->missing = !is_whole && area->writable;
        if (core->in_stack >= area->start && core->in_stack < area->end)
            area->name = "[stack]";
        else if (core->vdso == area->start)
            area->name = "[vdso]";
        else if (!area->name[0] && area->writable && anonymous++ < 2)
            area->name = "[heap]";
        else if (area->name[0] == '/' ? !is_whole && !area->writable : is_guard(self, part))
            area->readable = false;
    }
}

static const char *filtered(const target *self, const char *lack) {
    return text_of("%s is filtered: it lacks %s. The process's /proc/PID/coredump_filter must have "
                   "the bits 0x11, as it does by default",
                   self->name, lack);
}

const char *open_core(target *self, int descriptor, const char *files) {
    core_file *core = self->core = arc_dbg_arena_new(&self->arena, 1, sizeof *core);
    if (!core)
        return NO_MEMORY;
    core->descriptor = descriptor;
    core->files = files;
    self->read = read_core_memory;
    const char *problem = check_header(self);
    problem = problem ? problem : read_segments(self);
    for (arc_elf_note note = {0}; !problem && arc_elf_next_note(&core->elf, &note);)
        problem = read_note(self, &note);
    if (problem || (problem = list_threads(self)) || (problem = list_mappings(self)))
        return problem;
    const region *stack = region_at(self, core->in_stack);
    if (!stack || stack->dumped < stack->area.end - stack->area.start)
        return filtered(self, "the process's private memory");
    size_t modules = 0;
    problem = open_core_modules(self, &modules);
    describe_mappings(self);
    return problem || modules ? problem : filtered(self, "the headers of the program's files");
}
