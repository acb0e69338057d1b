/* What can be wrong with a table that was built by hand. */
#ifndef ARC_TYPE_FLAWS_H
#define ARC_TYPE_FLAWS_H

#include "arc/type/edges.h"

/* Whether each layout that the level's own table embeds is there, has a table, and keeps to the
 * limits on depth and fields. The time is bounded whatever they hold. */
bool arc_layouts_fit(const arc_type *level);
_Noreturn void arc_refuse_layouts(const arc_type *level);

/* Faults on any flaw in the level's own table, or in a layout that it embeds. For Debug. */
void arc_require_sound_table(const arc_type *level);

/* The same for a layout that is used on its own. */
void arc_require_sound_layout(const arc_type *layout);

#endif
