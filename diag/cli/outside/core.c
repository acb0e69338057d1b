/* Reading a core file of the kernel's or of gcore. Nothing in it is trusted.
 *
 * A core has a segment for each mapping, with all, part or none of its bytes, and a note that lists
 * the mapped files. It leaves out what a file still has, but for the first page of each ELF file.
 * gcore does not give those mappings a segment at all. */
#include "diag/cli/outside/target.h"
#include "diag/os/linux/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = ARC_OS_LEAST_PAGE,
    CLOCK_DATA_SIZE = 16 * PAGE,
    COPIED_AT_ONCE = 256 * PAGE
};

/* A mapping, and where its bytes are. */
typedef struct region {
    arc_os_mapping area;
    bool has_segment;
    uint64_t dumped_at; /* the core has its first `dumped` bytes at this offset */
    uint64_t dumped;
    int file; /* the module's file, which has the rest; or -1 */
} region;

typedef struct core_thread {
    int id;
    arc_registers registers;
    arc_storage_set storage;
} core_thread;

typedef struct core_file {
    int descriptor;
    struct stat status;
    arc_elf elf;
    const char *files;
    ARC_DBG_VECTOR(region) regions; /* in the end, one for each of the target's mappings */
    ARC_DBG_VECTOR(core_thread) threads;
    ARC_DBG_VECTOR(int) opened;
    uintptr_t in_stack, vdso;
} core_file;

static const char no_memory[] = "out of memory";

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
            return no_memory;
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
        return no_memory;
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
            return no_memory;
        if (!found->has_segment)
            *found = listed;
        found->area.offset = (uint64_t)entry[2] * words[1];
        found->area.name = path;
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
        return no_memory;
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
        return no_memory;
    for (size_t i = 0; i < core->threads.count; i++) {
        const core_thread *next = &core->threads.items[i];
        threads[count] = arc_thread_from(next->id, &next->registers, &next->storage);
        self->frozen.incomplete |= threads[count].stack && !threads[count].storage;
        count += threads[count].stack != 0;
    }
    self->frozen.threads = (arc_os_threads){threads, threads + 1, count - 1, true, self->pid};
    return count ? NULL : damaged(self, "threads");
}

/* ---- The memory ---- */

static region *region_at(const target *self, uintptr_t address) {
    const arc_os_mapping *area = arc_os_mapping_at(&self->frozen.mappings, address);
    return area ? &self->core->regions.items[area - self->frozen.mappings.items] : NULL;
}

static arc_os_mapping *mapping_of(const target *self, const region *part) {
    return &self->frozen.mappings.items[part - self->core->regions.items];
}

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
        return no_memory;
    sort_regions(core);
    if (!(list->items = arc_dbg_arena_new(&self->arena, core->regions.count, sizeof *list->items)))
        return no_memory;
    for (; list->count < core->regions.count; list->count++) {
        const region *part = &core->regions.items[list->count];
        if (list->count && part[-1].area.end > part->area.start)
            return damaged(self, "segments");
        list->items[list->count] = part->area;
    }
    return NULL;
}

/* Without a build id, the first page has to do: it has the sizes of all of the module's parts. */
static bool is_same_build(target *self, const arc_elf *module, uintptr_t start, int descriptor,
                          bool was_given) {
    arc_elf file;
    uint8_t wanted[PAGE] = {0};
    uint8_t found[PAGE] = {0};
    struct stat status;
    if (!arc_elf_open_file(&file, descriptor))
        return false;
    uint32_t size = arc_elf_build_id(module, wanted);
    if (size)
        return arc_elf_build_id(&file, found) == size && memcmp(wanted, found, size) == 0;
    size_t skipped = sizeof file.header; /* which `strip` changes */
    return read_core_memory(self, start, wanted, PAGE) && pread(descriptor, found, PAGE, 0) > 0 &&
           memcmp(wanted + skipped, found + skipped, PAGE - skipped) == 0 &&
           (was_given ||
            (fstat(descriptor, &status) == 0 && status.st_mtime <= self->core->status.st_mtime));
}

static const char *open_file_of(target *self, const arc_elf *module, const arc_os_mapping *first,
                                int *file) {
    static const char deleted[] = " (deleted)";
    core_file *core = self->core;
    size_t length = strlen(first->name);
    if (length >= sizeof deleted && strcmp(first->name + length - strlen(deleted), deleted) == 0)
        length -= strlen(deleted);
    const char *path = text_of("%.*s", (int)length, first->name);
    const char *places[] = {
        core->files ? text_of("%s%s", core->files, path) : NULL,
        core->files ? text_of("%s/%s", core->files, arc_dbg_file_name(path)) : NULL, path};
    const char *other_build = NULL;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!places[i] || (*file = arc_os_open_regular(places[i])) < 0)
            continue;
        int *kept = is_same_build(self, module, first->start, *file, places[i] != path)
                        ? ARC_DBG_APPEND(&self->arena, core->opened)
                        : NULL;
        if (kept) {
            *kept = *file;
            return NULL;
        }
        close(*file);
        other_build = other_build ? other_build : places[i];
    }
    *file = -1;
    return text_of("%s needs the file %s, %s. Give a directory that has it with --files",
                   self->name, path,
                   other_build ? text_of("and %s is not the same build", other_build)
                               : text_of("which cannot be read: %s", strerror(errno)));
}

/* gcore does not say which of a file's mappings could run, so the module's own segments do. */
static void mark_code(const target *self, const arc_elf *module) {
    arc_elf_segment segment;
    for (size_t i = 0; arc_elf_segment_at(module, i, &segment); i++) {
        const region *part = region_at(self, module->bias + segment.p_vaddr);
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && part && !part->has_segment)
            mapping_of(self, part)->executable = true;
    }
}

/* If a program or a library starts at this region, gives its regions their file. */
static const char *open_module(target *self, region *first, size_t *modules) {
    const core_file *core = self->core;
    arc_elf module;
    if (first->area.name[0] != '/' || first->area.offset || first->file >= 0 ||
        !arc_elf_open_loaded(&module, read_core_memory, self, first->area.start))
        return NULL;
    mark_code(self, &module);
    arc_elf_layout layout = arc_elf_layout_of(&module);
    const arc_os_mapping *code = arc_os_mapping_at(&self->frozen.mappings, layout.code);
    if (!code || !code->executable || strcmp(code->name, first->area.name) != 0)
        return NULL;
    ++*modules;
    int file = -1;
    const char *problem = open_file_of(self, &module, &first->area, &file);
    for (region *part = first;
         part < core->regions.items + core->regions.count && part->area.start < layout.whole.high;
         part++) {
        if (strcmp(part->area.name, first->area.name) != 0)
            continue;
        part->file = file;
        if (problem && part->area.readable && part->dumped < part->area.end - part->area.start)
            return problem;
    }
    return NULL;
}

/* gcore fills a stack's guard with zeros, and calls it readable. */
static bool is_guard(target *self, const region *part) {
    static const char zeros[PAGE];
    char bytes[PAGE];
    if (part->area.name[0] || part->area.writable || part->area.executable ||
        part->area.end - part->area.start > COPIED_AT_ONCE)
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
        return no_memory;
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
    for (size_t i = 0; !problem && i < core->regions.count; i++)
        problem = open_module(self, &core->regions.items[i], &modules);
    describe_mappings(self);
    return problem || modules ? problem : filtered(self, "the headers of the program's files");
}

void close_core(target *self) {
    for (size_t i = 0; self->core && i < self->core->opened.count; i++)
        close(self->core->opened.items[i]);
}

int open_core_module(const target *self, uintptr_t start) {
    const region *part = region_at(self, start);
    return part && part->file >= 0 ? fcntl(part->file, F_DUPFD_CLOEXEC, 0) : -1;
}

/* ---- The image ---- */

/* Pages of zeros are left out, and so are the file's holes and whatever lies past its end. */
static bool copy_range(target *self, int image, uintptr_t address, int file, uint64_t offset,
                       uint64_t size) {
    static const char zeros[PAGE];
    static char bytes[COPIED_AT_ONCE];
    for (uint64_t done = 0; done < size && offset + done <= INT64_MAX;) {
        off_t data = lseek(file, (off_t)(offset + done), SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            return true;
        done = data < 0 ? done : ((uint64_t)data - offset) / PAGE * PAGE;
        if (done >= size)
            break;
        size_t count = size - done < sizeof bytes ? (size_t)(size - done) : sizeof bytes;
        memset(bytes, 0, count);
        if (pread(file, bytes, count, (off_t)(offset + done)) < 0)
            return false;
        for (size_t at = 0; at < count; at += PAGE) {
            uintptr_t page = address + (uintptr_t)done + at;
            if (memcmp(bytes + at, zeros, PAGE) != 0 &&
                (pwrite(image, bytes + at, PAGE, (off_t)page) != PAGE ||
                 !add_used(self, page, page + PAGE)))
                return false;
        }
        done += count;
    }
    return true;
}

const char *copy_core(target *self, int image, int plan) {
    const core_file *core = self->core;
    const char *problem = size_image(self, image);
    for (size_t i = 0; !problem && i < core->regions.count; i++) {
        const region *part = &core->regions.items[i];
        const arc_os_mapping *area = mapping_of(self, part);
        uintptr_t rest = area->start + (uintptr_t)part->dumped;
        if (area->readable &&
            !(copy_range(self, image, area->start, core->descriptor, part->dumped_at,
                         part->dumped) &&
              (part->file < 0 || copy_range(self, image, rest, part->file,
                                            area->offset + part->dumped, area->end - rest))))
            problem = text_of("cannot copy the memory in %s: %s", self->name, strerror(errno));
    }
    return problem ? problem : write_plan(self, plan);
}
