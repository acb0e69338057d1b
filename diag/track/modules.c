#include "diag/track/modules.h"

#include "arc/os/tools.h"
#include "diag/os/held.h"
#include "diag/os/modules.h"
#include "diag/track/lasting.h"

#include <limits.h>
#include <string.h>

_Static_assert(sizeof((arc_dbg_module *)0)->path >= PATH_MAX, "arc_os_module_file needs the room");

typedef struct arc_dbg_kept_module {
    uint64_t stamp;
    arc_dbg_module module;
    arc_os_held_contents contents;
} kept_module;

kept_module *arc_dbg_modules[ARC_DBG_MAX_MODULES];

static kept_module *module_at(uint32_t index) {
    return index < ARC_DBG_MAX_MODULES ? __atomic_load_n(&arc_dbg_modules[index], __ATOMIC_ACQUIRE)
                                       : NULL;
}

static kept_module *describe(const arc_os_module *found) {
    kept_module *kept = arc_dbg_keep(sizeof *kept);
    if (!kept)
        return NULL;
    kept->stamp = found->stamp;
    arc_dbg_module *added = &kept->module;
    added->bias = found->bias;
    added->start = found->start;
    added->end = found->end;
    added->build_id_size = found->build_id_size;
    /* TSan would see the library's writes, but not what orders them before other threads' reads. */
    arc_tools_hide_begin();
    added->modified = arc_os_module_file(found, added->path);
    memcpy(added->build_id, found->build_id, added->build_id_size);
    arc_tools_hide_end();
    return kept;
}

/* The number of the module that is at the address, or 0. */
static uint32_t number_at(uintptr_t address) {
    arc_os_module found;
    if (!arc_os_module_at(address, &found))
        return 0;
    kept_module *added = NULL;
    for (uint32_t i = 0; i < ARC_DBG_MAX_MODULES; i++) {
        kept_module *known = module_at(i);
        if (!known && !added && !(added = describe(&found)))
            break;
        if ((!known && __atomic_compare_exchange_n(&arc_dbg_modules[i], &known, added, false,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) ||
            known->stamp == found.stamp)
            return i + 1;
    }
    return 0;
}

/* The program's path must be learnt before the program can change its root. */
__attribute__((constructor(103))) static void note_program(void) {
    number_at(arc_os_program_entry());
}

uint64_t arc_dbg_call_at(const void *return_address) {
    return arc_dbg_call(number_at((uintptr_t)return_address - 1), (uintptr_t)return_address);
}

void arc_dbg_add_modules(arc_dbg_snapshot *snapshot) {
    for (uint32_t i = 0; module_at(i); i++)
        ARC_DBG_ADD_ROW(snapshot, modules, module_at(i)->module);
}

static void note_module(uintptr_t address) {
    number_at(address);
}

void arc_dbg_hold_modules(void) {
    arc_os_each_loaded_code(note_module);
    for (uint32_t i = 0; module_at(i); i++)
        arc_os_hold_contents(&module_at(i)->contents, module_at(i)->module.path);
}

int arc_dbg_open_module(const arc_dbg_module *module, void *unused) {
    (void)unused;
    for (uint32_t i = 0; module_at(i); i++) {
        const kept_module *known = module_at(i);
        if (known->module.start == module->start && strcmp(known->module.path, module->path) == 0)
            return arc_os_open_contents(&known->contents, module->path);
    }
    return -1;
}
