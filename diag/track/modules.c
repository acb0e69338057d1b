#include "diag/track/modules.h"

#include "arc/os/modules.h"
#include "diag/track/state.h"

#include <limits.h>
#include <string.h>

_Static_assert(sizeof((arc_dbg_module *)0)->path >= PATH_MAX, "arc_os_module_file needs the room");

static ARC_DBG_VECTOR(arc_dbg_module) modules;
static arc_dbg_map numbers; /* by stamp */

/* The number of the module that is at the address, or 0. */
static uint32_t number_at(uintptr_t address) {
    arc_os_module found;
    if (!arc_os_module_at(address, &found))
        return 0;
    uintptr_t number = (uintptr_t)arc_dbg_map_get(&numbers, found.stamp);
    if (number || modules.count == ARC_DBG_MAX_MODULES)
        return (uint32_t)number;
    arc_dbg_module *added = ARC_DBG_APPEND(&arc_dbg_lasting, modules);
    if (!added)
        return 0;
    added->bias = found.bias;
    added->start = found.start;
    added->end = found.end;
    added->modified = arc_os_module_file(&found, added->path);
    added->build_id_size =
        (uint32_t)(found.build_id_size < sizeof added->build_id ? found.build_id_size
                                                                : sizeof added->build_id);
    if (found.build_id)
        memcpy(added->build_id, found.build_id, added->build_id_size);
    (void)arc_dbg_map_put(&arc_dbg_lasting, &numbers, found.stamp, (void *)modules.count);
    return (uint32_t)modules.count;
}

/* The program's path must be learnt before the program can change its root. */
__attribute__((constructor(103))) static void note_program(void) {
    arc_dbg_lock();
    number_at(arc_os_program_entry());
    arc_dbg_unlock();
}

uint64_t arc_dbg_call_at(const void *return_address) {
    return arc_dbg_call(number_at((uintptr_t)return_address - 1), (uintptr_t)return_address);
}

/* The loop also comes to the modules that it finds in unloaded ones' places. */
void arc_dbg_add_modules(arc_dbg_snapshot *snapshot) {
    for (uint32_t i = 0; i < modules.count; i++) {
        bool unloaded = number_at(modules.items[i].end - 1) != i + 1;
        modules.items[i].unloaded = unloaded;
        ARC_DBG_ADD_ROW(snapshot, modules, modules.items[i]);
    }
}
