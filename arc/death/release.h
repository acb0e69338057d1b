/* Releasing from inside the runtime. */
#ifndef ARC_DEATH_RELEASE_H
#define ARC_DEATH_RELEASE_H

#include "arc/object/count.h"

/* Releases what a slot held, which may be NULL or an immediate. */
ARC_INLINE void arc_release_held(const void *word) {
    if (arc_impl_is_object(word) && arc_drop(arc_impl_header(word)))
        arc_impl_destroy(word);
}

/* Whether a death that started here would wait: in a defer scope, or on a short stack. */
bool arc_death_would_wait(void);

#endif
