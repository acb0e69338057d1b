/* watch=1: a look for new cycles whenever the live set has doubled. */
#ifndef ARC_DBG_WATCH_H
#define ARC_DBG_WATCH_H

#include <stdbool.h>

/* At each birth. */
bool arc_dbg_watch_is_due(void);

void arc_dbg_watch(void);

#endif
