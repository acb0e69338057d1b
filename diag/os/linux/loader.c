#include "diag/os/linux/loader.h"

#include "arc/os/linux/libc.h"

#include <dlfcn.h>
#include <string.h>

#if ARC_MUSL

enum {
    MOST_REMEMBERED = 256
};

/* musl never unloads a module, so each one that has been seen is remembered. An entry is complete
 * once its `end` is set. */
static arc_loaded remembered[MOST_REMEMBERED];
static size_t remembered_count; /* atomic; it may pass the limit */

static arc_loaded describe(const struct dl_phdr_info *info) {
    bool is_program = (uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR);
    arc_loaded module = {.bias = info->dlpi_addr,
                         .name = is_program ? "" : info->dlpi_name,
                         .segments = info->dlpi_phdr,
                         .segment_count = info->dlpi_phnum};
    for (const ElfW(Phdr) *at = module.segments; at < module.segments + info->dlpi_phnum; at++) {
        uintptr_t start = module.bias + at->p_vaddr;
        if (at->p_type == PT_GNU_EH_FRAME)
            module.eh_frame = (const void *)start;
        if (at->p_type == PT_LOAD) {
            module.start = module.end ? module.start : start - at->p_offset;
            module.end = start + at->p_memsz;
        }
    }
    return module;
}

static void remember(arc_loaded module) {
    size_t index = __atomic_fetch_add(&remembered_count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_REMEMBERED)
        return;
    uintptr_t end = module.end;
    module.end = 0;
    remembered[index] = module;
    __atomic_store_n(&remembered[index].end, end, __ATOMIC_RELEASE);
}

static bool recall(uintptr_t address, arc_loaded *found) {
    size_t count = __atomic_load_n(&remembered_count, __ATOMIC_RELAXED);
    for (size_t i = 0; i < count && i < MOST_REMEMBERED; i++) {
        if (address < __atomic_load_n(&remembered[i].end, __ATOMIC_ACQUIRE) &&
            address >= remembered[i].start) {
            *found = remembered[i];
            return true;
        }
    }
    return false;
}

/* On entry, the `start` of the context is the address that is wanted. */
static int visit(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    arc_loaded *found = context;
    arc_loaded module = describe(info);
    arc_loaded known;
    if (!recall(module.start, &known))
        remember(module);
    if (found->start < module.start || found->start >= module.end)
        return 0;
    *found = module;
    return 1;
}

bool arc_find_loaded(uintptr_t address, arc_loaded *found) {
    arc_loaded wanted = {.start = address};
    if (recall(address, found))
        return true;
    if (!dl_iterate_phdr(visit, &wanted))
        return false;
    *found = wanted;
    return true;
}

__attribute__((constructor(101))) static void remember_first_modules(void) {
    dl_iterate_phdr(visit, &(arc_loaded){0});
}

bool arc_find_lasting(uintptr_t address, arc_loaded *found) {
    if (!__atomic_load_n(&remembered_count, __ATOMIC_RELAXED))
        remember_first_modules();
    return recall(address, found);
}

#else

/* For the main program, the loader may give the bounds of one of its segments. */
static arc_loaded describe(const struct dl_find_object *object) {
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    arc_loaded module = {.start = (uintptr_t)object->dlfo_map_start,
                         .end = (uintptr_t)object->dlfo_map_end,
                         .bias = object->dlfo_link_map->l_addr,
                         .name = object->dlfo_link_map->l_name,
                         .eh_frame = object->dlfo_eh_frame};
    if (!*module.name) {
        module.segments = (const void *)getauxval(AT_PHDR);
        module.segment_count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        module.segments = (const void *)(module.start + header->e_phoff);
        module.segment_count = header->e_phnum;
    }
    return module;
}

bool arc_find_loaded(uintptr_t address, arc_loaded *found) {
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return false;
    *found = describe(&object);
    return true;
}

/* The loader lists the modules in the order of loading, and is itself among those that the program
 * started with. So the modules before it are never unloaded, and their links never change. */
static bool came_with_program(const struct link_map *module) {
    struct dl_find_object loader;
    if (!*module->l_name)
        return true;
    if (_dl_find_object((void *)getauxval(AT_BASE), &loader) != 0)
        return false;
    const struct link_map *earlier = loader.dlfo_link_map;
    while (earlier && earlier != module)
        earlier = earlier->l_prev;
    return earlier != NULL;
}

bool arc_find_lasting(uintptr_t address, arc_loaded *found) {
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0 || !came_with_program(object.dlfo_link_map))
        return false;
    *found = describe(&object);
    return true;
}

#endif
