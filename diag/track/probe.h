/* Reading memory that may no longer be mapped, such as a leaked object's descriptor. */
#ifndef ARC_DBG_PROBE_H
#define ARC_DBG_PROBE_H

#include "diag/os/inspect.h"
#include "diag/track/live.h"

/* Whether an ARC_STATIC object is at the address. */
bool arc_dbg_probe_is_static(arc_os_probe *probe, const void *address);

/* The same for a running program, which may count a static object often. An address that had one
 * a short while ago is taken to be readable still. */
bool arc_dbg_points_to_static(const arc_header *address);

/* False if the object was in the program's own storage, and that has been freed or reused. */
bool arc_dbg_storage_remains(arc_os_probe *probe, const arc_header *object,
                             const arc_dbg_record *record);

/* How many of `count` slots come before the first page that cannot be read. */
size_t arc_dbg_readable_slots(arc_os_probe *probe, const arc_impl_slot *first, size_t count);

/* Whether the descriptor and its bases are as they were, and their hooks' code is still mapped. */
bool arc_dbg_descriptor_remains(arc_os_probe *probe, const arc_dbg_type *type);

#endif
