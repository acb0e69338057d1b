/* Defer scopes, and the switch of contexts. */
#ifndef ARC_DEATH_DEFER_H
#define ARC_DEATH_DEFER_H

#include "arc/base/context.h"

/* Whether arc_defer_drain would find something to do. */
bool arc_defer_has_work(void);

/* Runs the deaths that another context had put off, as the end of a scope here would. */
void arc_defer_finish(arc_queue deferred);

/* Makes `next` the thread's context, and returns the one before. NULL is the thread's own. */
arc_context *arc_context_enter(arc_context *next);

/* Ends the scopes of the current context and of the thread's own, and leaves that one current,
 * because the thread or the process is ending. */
void arc_defer_end_all(void);

#endif
