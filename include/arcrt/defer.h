/* Deferred death: choose when a thread pays for destruction, and how much at a time.
 *
 * Inside a scope, an object that reaches zero on this thread has its observers invalidated and
 * waits, also when a hook released it. Released graphs then die in the order of their release,
 * each in the order that it would have had. One thing can differ: a hook's releases lower their
 * counts at once, so an object that two of them share may die with the other one.
 *
 * A waiting graph takes 32 bytes. If those cannot be had, it dies on the spot. */
#ifndef ARCRT_DEFER_H
#define ARCRT_DEFER_H

#include <arcrt/inline/language.h>

typedef struct arc_defer_scope {
    size_t depth;
} arc_defer_scope;

/* Scopes nest, and belong to the thread that began them. */
ARC_API arc_defer_scope arc_defer_begin(void);

/* Does at most `budget` steps, and returns true if work remains. A step is one field or element
 * released, one hook called, or one object's storage returned. Called from a hook of a drain, it
 * covers only what that hook released. */
ARC_API bool arc_defer_drain(size_t budget);

/* Ends the scope and those begun inside it. Ending the outermost drains everything, unless that is
 * inside a hook on a short stack (arcrt/context.h). So do the end of the thread and exit. Ending a
 * scope when none that deep is open is a fault. */
ARC_API void arc_defer_end(arc_defer_scope scope);

#endif
