#ifndef ARC_DBG_ROOTS_H
#define ARC_DBG_ROOTS_H

/* Each slot given to arc_diag_root. */
void arc_dbg_each_root(void (*action)(const void *slot, void *context), void *context);

#endif
