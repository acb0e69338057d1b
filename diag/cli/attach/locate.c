/* Finding the runtime. Only the target's memory is read: its files may be stripped, deleted,
 * replaced, or in another mount namespace. A *module* is a program or library that it has loaded.
 */
#include "diag/cli/attach/target.h"

#include <err.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OWN_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32,
    MOST_SEGMENTS = 64,
    LARGEST_NOTES = 1 << 20
};

typedef struct runtime {
    const char *module;
    uint32_t protocol;
    uintptr_t note;
    int32_t distances[ARC_ATTACH_PLACES];
    bool in_use;
} runtime;

typedef struct search {
    const target_process *process;
    const mappings *list;
    runtime *found;
    size_t count;
} search;

typedef struct module {
    const char *name;
    uintptr_t bias;
    size_t count;
    ElfW(Phdr) segments[MOST_SEGMENTS];
} module;

static uintptr_t place_in(uintptr_t note, const int32_t *distances, arc_attach_place place) {
    return note + place * sizeof *distances + (uintptr_t)(intptr_t)distances[place];
}

uintptr_t place_of(const target_process *self, arc_attach_place place) {
    return place_in(self->note, self->distances, place);
}

bool runtime_is_there(const target_process *self) {
    int32_t distances[ARC_ATTACH_PLACES];
    return read_memory(self->memory, self->note, distances, sizeof distances) &&
           memcmp(distances, self->distances, sizeof distances) == 0;
}

static mapping mapping_at(const mappings *list, uintptr_t address) {
    for (size_t i = 0; i < list->count; i++)
        if (address >= list->items[i].range.start && address < list->items[i].range.end)
            return list->items[i];
    return (mapping){0};
}

/* A file that is only mapped, to read its symbols for example, has no segment that can run. */
static bool read_module(const search *self, const mapping *area, module *result) {
    int memory = self->process->memory;
    ElfW(Ehdr) header = {0};
    if (!area->starts_file || !area->readable || area->shared ||
        (area->name[0] != '/' && !area->executable) ||
        !read_memory(memory, area->range.start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != OWN_CLASS ||
        header.e_phnum > MOST_SEGMENTS ||
        !read_memory(memory, area->range.start + header.e_phoff, result->segments,
                     header.e_phnum * sizeof(ElfW(Phdr))))
        return false;
    result->name = area->name;
    result->count = header.e_phnum;
    bool first = true;
    bool runs = false;
    for (size_t i = 0; i < result->count; i++) {
        const ElfW(Phdr) *segment = &result->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (first)
            result->bias = area->range.start - (segment->p_vaddr - segment->p_offset);
        first = false;
        runs |= segment->p_flags & PF_X &&
                mapping_at(self->list, result->bias + segment->p_vaddr).executable;
    }
    return runs;
}

static void add_runtime(search *self, runtime found, size_t size) {
    int memory = self->process->memory;
    if (found.protocol == ARC_ATTACH_PROTOCOL) {
        if (size != sizeof found.distances ||
            !read_memory(memory, found.note, found.distances, size))
            return;
        uintptr_t stub = place_in(found.note, found.distances, ARC_ATTACH_CLONE);
        uintptr_t mailbox = place_in(found.note, found.distances, ARC_ATTACH_MAILBOX);
        char used = 0;
        if (!mapping_at(self->list, stub).executable || !mapping_at(self->list, mailbox).writable ||
            !read_memory(memory, place_in(found.note, found.distances, ARC_ATTACH_IN_USE), &used,
                         sizeof used))
            return;
        found.in_use = used;
    } else {
        found.in_use = true; /* for all that is known */
    }
    self->found = resized(self->found, self->count + 1, sizeof found);
    self->found[self->count++] = found;
}

static void read_notes(search *self, const module *from, const ElfW(Phdr) * segment) {
    int memory = self->process->memory;
    size_t grain = segment->p_align == 8 ? 8 : 4;
    uintptr_t at = from->bias + segment->p_vaddr;
    uintptr_t end = at + segment->p_filesz;
    ElfW(Nhdr) header = {0};
    while (at + sizeof header <= end && read_memory(memory, at, &header, sizeof header)) {
        char owner[sizeof ARC_ATTACH_OWNER];
        uintptr_t contents = (at + sizeof header + header.n_namesz + grain - 1) / grain * grain;
        if (header.n_namesz == sizeof owner &&
            read_memory(memory, at + sizeof header, owner, sizeof owner) &&
            memcmp(owner, ARC_ATTACH_OWNER, sizeof owner) == 0)
            add_runtime(self, (runtime){from->name, header.n_type, .note = contents},
                        header.n_descsz);
        at = (contents + header.n_descsz + grain - 1) / grain * grain;
    }
}

/* `arc-leaks -- program &` leaves the id of arc-leaks in $!, and not that of the program. */
static void refuse_arc_leaks(int pid) {
    char path[64];
    char name[sizeof "arc-leaks\n" + 1] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/comm", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    bool same = fgets(name, sizeof name, file) && strcmp(name, "arc-leaks\n") == 0;
    (void)fclose(file);
    if (same)
        refuse("process %d is arc-leaks; give the id of the program that it runs: pgrep -P %d", pid,
               pid);
}

static _Noreturn void refuse_without_note(const search *self) {
    refuse_arc_leaks(self->process->pid);
    char byte = 0;
    if (!read_memory(self->process->memory, self->list->items[0].range.start, &byte, 1))
        refuse("process %d ended or ran another program meanwhile", self->process->pid);
    refuse("process %d does not use arcrt", self->process->pid);
}

/* The first that is in use, else the first. A program comes before its libraries. */
static const runtime *choose(const search *self, const char *wanted) {
    const runtime *chosen = NULL;
    for (const runtime *next = self->found; next < self->found + self->count; next++)
        if ((!wanted || strstr(next->module, wanted)) &&
            (!chosen || (next->in_use && !chosen->in_use)))
            chosen = next;
    if (!chosen)
        refuse("process %d has no arcrt in a file whose path contains \"%s\"; it has one in %s",
               /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): one has been found */
               self->process->pid, wanted, self->found->module);
    if (chosen->protocol != ARC_ATTACH_PROTOCOL)
        refuse("process %d uses a newer arcrt, in %s; use the arc-leaks that came with it",
               self->process->pid, chosen->module);
    return chosen;
}

bool locate_runtime(target_process *self, const mappings *list, const char *wanted) {
    search all = {.process = self, .list = list};
    module next;
    for (size_t i = 0; i < list->count; i++) {
        if (!read_module(&all, &list->items[i], &next))
            continue;
        for (const ElfW(Phdr) *part = next.segments; part < next.segments + next.count; part++)
            if (part->p_type == PT_NOTE && part->p_filesz <= LARGEST_NOTES)
                read_notes(&all, &next, part);
    }
    if (!all.count)
        refuse_without_note(&all);
    const runtime *chosen = choose(&all, wanted);
    self->note = chosen->note;
    memcpy(self->distances, chosen->distances, sizeof self->distances);
    bool whole = true;
    for (const runtime *other = all.found; other < all.found + all.count; other++) {
        if (other == chosen || !other->in_use || (wanted && !strstr(other->module, wanted)))
            continue;
        warnx("process %d has several copies of arcrt: examining the one in %s, and not the one in "
              "%s. Choose with --module",
              self->pid, chosen->module, other->module);
        whole = false;
    }
    free(all.found);
    return whole;
}
