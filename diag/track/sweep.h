/* A program can make descriptors without end. So Debug marks and sweeps its copies of them: one
 * stays, with its sites, while a live object, a grave or the note of an unlisted member needs it.
 */
#ifndef ARC_DBG_TRACK_SWEEP_H
#define ARC_DBG_TRACK_SWEEP_H

/* Called outside any gate. */
void arc_dbg_sweep_if_due(void);

#endif
