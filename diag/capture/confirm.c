#include "diag/capture/confirm.h"

#include "diag/capture/garbage.h"
#include "diag/capture/set.h"

enum {
    /* Enough if the other threads are idle, or have no pointer to any suspect. */
    FEW_CAPTURES = 2,
    MANY_CAPTURES = 24,
    /* Captures of a large heap are slow, and far apart. */
    CAPTURES_IF_SLOW = 4,
    /* A capture that caught a thread in a change, or holding a hook's lock, is taken again. Each
     * is a pause, so arc_diag_snapshot takes few. */
    FEW_RETAKES = 3,
    MANY_RETAKES = 16
};

/* Whether no thread has a pointer to the object. */
static bool is_out_of_reach(const arc_dbg_captured *self, uint32_t index) {
    return self->snapshot.summary.scanned && self->snapshot.summary.settled &&
           !(*arc_dbg_flags_of(self, index) & ARC_DBG_IS_REACHED);
}

/* The analysis never calls an object that is in use a leak. */
static bool is_suspect(const arc_dbg_captured *self, uint32_t index) {
    unsigned flags = *arc_dbg_flags_of(self, index);
    return flags & ARC_DBG_IS_FOREIGN && !(flags & ARC_DBG_IS_IN_USE) &&
           (!(flags & ARC_DBG_IS_MARKED) || is_out_of_reach(self, index));
}

static uint64_t fingerprint(arc_dbg_captured *self, uint32_t index) {
    const arc_dbg_snapshot *snapshot = &self->snapshot;
    uint64_t hash = arc_dbg_mix(arc_dbg_mix(0, arc_dbg_facts_of(self, index).serial),
                                arc_dbg_references_of(self, index));
    ARC_DBG_EACH_EDGE_OF(i, self, index) {
        arc_dbg_edge edge = snapshot->edges.items[i];
        hash = arc_dbg_mix(hash, arc_dbg_facts_of(self, edge.target).serial);
        for (const char *at = arc_dbg_string_at(snapshot, snapshot->steps.items[edge.step].field);
             *at; at++)
            hash = arc_dbg_mix(hash, (unsigned char)*at);
    }
    return arc_dbg_mix(hash, 0) | 1;
}

/* The slot that has the fingerprint, or else the empty one where it belongs. Its high half chooses
 * the place, and only its low half is kept, since the program itself holds the table. */
static uint32_t *slot_for(const arc_dbg_evidence *evidence, uint64_t print) {
    uint32_t at = (uint32_t)((print >> 32) * evidence->capacity >> 32);
    while (evidence->prints[at] && evidence->prints[at] != (uint32_t)print)
        at = at + 1 < evidence->capacity ? at + 1 : 0;
    return &evidence->prints[at];
}

static bool is_unchanged(arc_dbg_captured *self, const arc_dbg_evidence *evidence, uint32_t index) {
    return !evidence->captures || *slot_for(evidence, fingerprint(self, index));
}

static void keep_suspects(arc_dbg_captured *self, arc_dbg_evidence *evidence, uint32_t count) {
    arc_dbg_evidence before = *evidence;
    evidence->captures++;
    evidence->retakes = evidence->busy ? 0 : evidence->retakes;
    evidence->capacity = count + count / 3 + 1;
    evidence->prints = arc_dbg_capture_array(self, evidence->capacity, sizeof(uint32_t));
    for (uint32_t i = 0; evidence->prints && i < arc_dbg_object_count(self); i++) {
        if (is_suspect(self, i) && is_unchanged(self, &before, i)) {
            uint64_t print = fingerprint(self, i);
            *slot_for(evidence, print) = (uint32_t)print;
        }
    }
}

static void acquit_the_changed(arc_dbg_captured *self, const arc_dbg_evidence *evidence) {
    for (uint32_t i = 0; i < arc_dbg_object_count(self); i++)
        if (is_suspect(self, i) && !is_unchanged(self, evidence, i))
            *arc_dbg_flags_of(self, i) |=
                ARC_DBG_IS_REACHED | (is_out_of_reach(self, i) ? 0 : ARC_DBG_IS_DOUBTFUL);
}

bool arc_dbg_confirm(arc_dbg_captured *captured, arc_dbg_evidence *evidence) {
    const arc_dbg_capture_options *options = &captured->options;
    const arc_dbg_summary *summary = &captured->snapshot.summary;
    if (!options->others_run)
        return true;
    if (summary->disturbed && !evidence->slow &&
        evidence->retakes <
            (evidence->busy && !options->any_instant ? MANY_RETAKES : FEW_RETAKES)) {
        evidence->retakes++;
        return false;
    }
    /* With every thread's registers, the scan has marked all that the threads may be using. */
    if (options->any_instant && summary->obstacle != ARC_DBG_NO_REGISTERS)
        return true;
    arc_dbg_mark_all_but_garbage(captured);
    uint32_t remaining = 0;
    bool within_reach = false;
    for (uint32_t i = 0; i < arc_dbg_object_count(captured); i++) {
        if (is_suspect(captured, i) && is_unchanged(captured, evidence, i)) {
            remaining++;
            within_reach |= !is_out_of_reach(captured, i);
        }
    }
    uint32_t needed = !evidence->busy || !within_reach ? FEW_CAPTURES
                      : evidence->slow                 ? CAPTURES_IF_SLOW
                                                       : MANY_CAPTURES;
    bool is_last = remaining == 0 || evidence->captures + 1 >= needed;
    if (is_last)
        acquit_the_changed(captured, evidence);
    else
        keep_suspects(captured, evidence, remaining);
    return is_last;
}
