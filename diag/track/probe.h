/* Reading memory that may no longer be mapped, such as a leaked object's descriptor. */
#ifndef ARC_DBG_PROBE_H
#define ARC_DBG_PROBE_H

#include "arc/object/edges.h"
#include "diag/track/live.h"

/* All zero is ready for use. */
typedef struct arc_dbg_probe {
    int pipe[2];
    bool open;
} arc_dbg_probe;

/* Copies at most 4096 bytes, and returns false if they cannot be read. */
bool arc_dbg_probe_read(arc_dbg_probe *probe, void *to, const void *from, size_t size);

bool arc_dbg_probe_is_static(arc_dbg_probe *probe, const void *address);

/* The program's own storage may have been freed or reused with the object still in it. */
bool arc_dbg_storage_remains(arc_dbg_probe *probe, const arc_header *object,
                             const arc_dbg_record *record);

/* The slots that come before the first page that cannot be read. */
arc_slots arc_dbg_probe_slots(arc_dbg_probe *probe, arc_slots slots);

/* Whether the descriptor and its bases are as they were, and their hooks' code is still mapped. */
bool arc_dbg_descriptor_remains(arc_dbg_probe *probe, const arc_dbg_type *type);

void arc_dbg_probe_close(arc_dbg_probe *probe);

#endif
