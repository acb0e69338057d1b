/* A *hidden edge* is a reference that no table or hook describes: one in an unlisted member, or in
 * a block that such a member leads to, as a std::function's capture or a coroutine's frame is.
 * Both searches come after the scan, and add no more edges to an object than it has references. */
#ifndef ARC_DBG_CAPTURE_HIDDEN_EDGES_H
#define ARC_DBG_CAPTURE_HIDDEN_EDGES_H

#include "diag/capture/capture.h"
#include "diag/os/roots.h"

/* After arc_dbg_find_collectable. A hook of collectable garbage may release whatever that points
 * to, so any pointer counts, and its target may become collectable too. This search is
 * conservative, as the scan is: it can excuse an object, and never accuses one. */
void arc_dbg_add_edges_of_garbage(arc_dbg_captured *captured, arc_os_roots *roots);

/* Debug only. Adds the hidden edges that show lost objects to be held by a cycle. A word counts
 * only if Debug saw a reference to that object stored there, so a plain pointer does not. */
void arc_dbg_add_edges_of_the_lost(arc_dbg_captured *captured, arc_os_roots *roots);

#endif
