/* A *hidden edge* is a reference that no table or hook describes: one in an unlisted member, or in
 * a malloc block that such a member leads to, as a std::function's capture or a coroutine's frame
 * is.
 *
 * A word is taken for one only if Debug saw a reference to that object stored there, and the
 * object's count has room for it. A plain pointer is therefore none. */
#ifndef ARC_DBG_CAPTURE_HIDDEN_EDGES_H
#define ARC_DBG_CAPTURE_HIDDEN_EDGES_H

#include "diag/capture/capture.h"
#include "diag/os/roots.h"

/* After the scan and arc_dbg_find_collectable. Adds the hidden edges of collectable garbage, and
 * those of the lost objects that such edges show to be garbage. */
void arc_dbg_add_hidden_edges(arc_dbg_captured *captured, arc_os_roots *roots);

#endif
