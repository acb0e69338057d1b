/* What is left of dead objects, so that a use after death is caught and explained.
 *
 * The storage of the last 65,536, up to 32 MiB, waits in the *quarantine*: reusing it would
 * overwrite the count that sends inline code to Debug's checks. A *grave* says where an object was
 * made and where it died. Each thread also has up to 128 objects or 128 KiB of its own. */
#ifndef ARC_DBG_TRACK_QUARANTINE_H
#define ARC_DBG_TRACK_QUARANTINE_H

#include "diag/track/live.h"

typedef struct arc_dbg_grave {
    uint64_t key; /* the object's hidden address, or the bits of its observers */
    uint32_t site;
    uint32_t death_site;
} arc_dbg_grave;

/* For want of memory, there is no grave. */
void arc_dbg_bury(uint64_t key, const arc_dbg_record *record);

/* The latest grave with this key, or one that is all zero. */
arc_dbg_grave arc_dbg_find_grave(uint64_t key);

/* Calls `action` with the site in each grave. */
void arc_dbg_each_buried_site(void (*action)(uint32_t site));

/* Takes the storage that begins with this record, and gives it back in time. */
void arc_dbg_quarantine(arc_dbg_record *record);

/* Counts memory that the next graves may keep in use, as they do a descriptor's copy, towards the
 * 32 MiB. */
void arc_dbg_charge_quarantine(size_t bytes);

/* Gives back all the storage that waits, and returns whether there was any. The graves stay. */
bool arc_dbg_empty_quarantine(void);

/* Gives storage back at once. */
void arc_dbg_free_storage(arc_dbg_record *record);

#endif
