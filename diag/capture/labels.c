/* Labels, from the objects' describe hooks. A label takes more memory than its object's row and a
 * report shows few, so not every object gets one. */
#include "diag/capture/set.h"

enum {
    LABEL_SIZE = 128,
    LABEL_PATIENCE_NANOSECONDS = 250000000,
    MOST_FAILED_LABELS = 8,

    /* For each site. An object is *notable* if it is large, or may be leaked. */
    ORDINARY_LABELS = 1000,
    NOTABLE_LABELS = 100000,
    NOTABLE_BYTES = 16 << 10
};

typedef struct site_labels {
    uint32_t given[2]; /* to ordinary objects, and to notable ones */
    uint64_t oldest;   /* the lowest serial number, plus 1 */
} site_labels;

typedef struct labeller {
    arc_dbg_captured *captured;
    site_labels *sites;
    size_t failures;
    uint32_t index;
    char text[LABEL_SIZE];
} labeller;

static void call_describe(void *context) {
    labeller *self = context;
    const arc_dbg_type *type = arc_dbg_facts_of(self->captured, self->index).type;
    const arc_header *object = arc_dbg_address_of(&self->captured->directory, self->index);
    arc_os_enter_program();
    type->describe(object, self->text, sizeof self->text);
    arc_os_leave_program();
}

static void add_label(labeller *self, uint32_t index) {
    arc_dbg_captured *captured = self->captured;
    arc_dbg_snapshot *snapshot = &captured->snapshot;
    self->index = index;
    self->text[0] = '\0';
    if (!captured->progress) {
        call_describe(self);
    } else {
        *captured->progress = ARC_DBG_IN_DESCRIBE;
        bool returned = arc_os_guarded(call_describe, self, LABEL_PATIENCE_NANOSECONDS);
        *captured->progress = 0;
        self->failures += !returned;
        if (!returned)
            return;
    }
    self->text[sizeof self->text - 1] = '\0';
    uintptr_t label = self->text[0] ? arc_dbg_add_string(snapshot, self->text) : 0;
    if (label && !arc_dbg_map_put(&snapshot->arena, &captured->labels, index, (void *)label))
        snapshot->failed = true;
}

/* Where the report is about a verdict or about one object, any object may be shown. */
static void add_labels_of_kind(labeller *self, bool notable_ones) {
    arc_dbg_captured *captured = self->captured;
    const arc_dbg_snapshot *snapshot = &captured->snapshot;
    for (uint32_t i = 0, extra = 0;
         i < arc_dbg_object_count(captured) && self->failures < MOST_FAILED_LABELS; i++) {
        uint64_t bytes = 0;
        if (extra < snapshot->extras.count && snapshot->extras.items[extra].object == i)
            bytes = snapshot->extras.items[extra++].bytes;
        unsigned flags = *arc_dbg_flags_of(captured, i);
        if (!(flags & ARC_DBG_IS_DESCRIBABLE))
            continue;
        bool notable = bytes + arc_dbg_size_of(&captured->directory, i) >= NOTABLE_BYTES ||
                       !(flags & ARC_DBG_IS_REACHED) || captured->options.held;
        site_labels *site = &self->sites[arc_dbg_site_of(captured, i)];
        if (notable == notable_ones &&
            (site->given[notable]++ < (notable ? NOTABLE_LABELS : ORDINARY_LABELS) ||
             site->oldest == arc_dbg_facts_of(captured, i).serial + 1))
            add_label(self, i);
    }
}

/* A finding shows its oldest object, so that always has a label. Notable objects go first, since
 * hooks that fail soon end the work. */
static void add_labels(arc_dbg_captured *captured) {
    labeller self = {.captured = captured,
                     .sites = arc_dbg_capture_array(captured, captured->snapshot.sites.count,
                                                    sizeof(site_labels))};
    if (!self.sites)
        return;
    for (uint32_t i = 0; i < arc_dbg_object_count(captured); i++) {
        if (!(*arc_dbg_flags_of(captured, i) & ARC_DBG_IS_DESCRIBABLE))
            continue;
        uint64_t *oldest = &self.sites[arc_dbg_site_of(captured, i)].oldest;
        uint64_t serial = arc_dbg_facts_of(captured, i).serial + 1;
        *oldest = *oldest && *oldest < serial ? *oldest : serial;
    }
    add_labels_of_kind(&self, true);
    add_labels_of_kind(&self, false);
}

bool arc_dbg_add_details(arc_dbg_captured *self) {
    if (self->options.details && !self->options.no_labels)
        add_labels(self);
    arc_dbg_add_recorded(self);
    return !self->snapshot.failed;
}
