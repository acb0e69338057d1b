/* Finding the runtime by its note. Only the target's memory is read: its files may be stripped,
 * deleted, replaced, or in another mount namespace. */
#include "diag/capture/runtime.h"
#include "diag/cli/outside/target.h"

typedef struct found_runtime {
    const char *module;
    uint32_t version;
    uintptr_t address;
    arc_dbg_runtime contents;
    bool in_use;
} found_runtime;

typedef ARC_DBG_VECTOR(found_runtime) found_runtimes;

/* A byte of the target's may have any value, which a bool may not. */
static bool is_set(const bool *flag) {
    return *(const unsigned char *)flag;
}

/* A file that is only mapped, to read its symbols for example, has no segment that can run. */
static bool open_module(target *self, const arc_os_mapping *area, arc_elf *module) {
    if (area->offset || !area->readable || area->shared ||
        (area->name[0] != '/' && !area->executable) ||
        !arc_elf_open_loaded(module, self->read, self, area->start))
        return false;
    const arc_os_mapping *code =
        arc_os_mapping_at(&self->frozen.mappings, arc_elf_layout_of(module).code);
    return code && code->executable;
}

/* Of another version, nothing more can be read. */
static bool read_runtime(target *self, const arc_elf_note *note, found_runtime *found) {
    int32_t distance = 0;
    unsigned char in_use = 1;
    if (note->type == ARC_DBG_NOTE_TYPE &&
        !(self->read(self, note->at, &distance, sizeof distance) &&
          self->read(self, (uintptr_t)(note->at + (uint64_t)distance), &found->contents,
                     sizeof found->contents) &&
          self->read(self, (uintptr_t)found->contents.in_use, &in_use, sizeof in_use)))
        return false;
    found->version = note->type;
    found->address = (uintptr_t)(note->at + (uint64_t)distance);
    found->in_use = in_use;
    return true;
}

static bool find_runtimes(target *self, found_runtimes *all) {
    for (size_t i = 0; i < self->frozen.mappings.count; i++) {
        const arc_os_mapping *area = &self->frozen.mappings.items[i];
        self->watched |= strstr(area->name, "/vgpreload_memcheck") != NULL;
        arc_elf module;
        if (!open_module(self, area, &module))
            continue;
        for (arc_elf_note note = {0}; arc_elf_next_note(&module, &note);) {
            found_runtime found = {.module = area->name};
            if (strcmp(note.owner, ARC_DBG_NOTE_OWNER) != 0 || !read_runtime(self, &note, &found))
                continue;
            found_runtime *added = ARC_DBG_APPEND(&self->arena, *all);
            if (!added)
                return false;
            *added = found;
        }
    }
    return true;
}

/* The first that is in use, else the first. A program comes before its libraries. */
static const found_runtime *choose(const found_runtimes *all, const char *wanted) {
    const found_runtime *chosen = NULL;
    for (const found_runtime *next = all->items; next < all->items + all->count; next++)
        if ((!wanted || strstr(next->module, wanted)) &&
            (!chosen || (next->in_use && !chosen->in_use)))
            chosen = next;
    return chosen;
}

/* Before 2.0, the note's type was no version. */
static const char *version_text(uint32_t version) {
    return version < 2000000
               ? "1"
               : text_of("%u.%u.%u", version / 1000000, version / 1000 % 1000, version % 1000);
}

const char *locate_runtime(target *self, const char *wanted) {
    found_runtimes all = {0};
    if (!find_runtimes(self, &all))
        return "out of memory";
    if (!all.count)
        return text_of("%s does not use arcrt", self->name);
    const found_runtime *chosen = choose(&all, wanted);
    if (!chosen)
        return text_of("%s has no arcrt in a file whose path contains \"%s\"; it has one in %s",
                       self->name, wanted, all.items->module);
    if (chosen->version != ARC_DBG_NOTE_TYPE)
        return text_of("%s uses another version of arcrt: %s, in %s, where this is %s. Use the "
                       "arc-leaks that came with it",
                       self->name, version_text(chosen->version), chosen->module,
                       ARC_VERSION_STRING);
    self->runtime = chosen->address;
    self->debug = is_set(&chosen->contents.debug);
    self->frozen.musl = is_set(&chosen->contents.musl);
    arc_os_sanitizer_marks marks = {0};
    self->read(self, (uintptr_t)chosen->contents.sanitizers, &marks, sizeof marks);
    self->watched |= marks.with_allocator || marks.with_leak_checker;
    if (self->watched && !self->debug)
        return text_of("%s runs Release under a sanitizer or Valgrind, where its objects cannot be "
                       "found",
                       self->name);
    for (const found_runtime *other = all.items; other < all.items + all.count; other++)
        if (other != chosen && other->in_use && (!wanted || strstr(other->module, wanted)))
            self->also = self->also ? text_of("%s, %s", self->also, other->module) : other->module;
    if (self->also)
        self->also = text_of("%s has several copies of arcrt: examining the one in %s, and not the "
                             "one in %s. Choose with --module",
                             self->name, chosen->module, self->also);
    return NULL;
}
