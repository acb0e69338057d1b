/* The live set as Debug has recorded it. */
#include "arc/heap/heap.h"
#include "diag/capture/each_block.h"
#include "diag/capture/set.h"
#include "diag/track/addresses.h"
#include "diag/track/areas.h"
#include "diag/track/history.h"
#include "diag/track/modules.h"
#include "diag/track/roots.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"
#include "diag/track/unlisted.h"
#include "weak/registry/registry.h"

/* The row for the site that tracking knows by `number`. */
static uint32_t add_site(arc_dbg_captured *self, uint32_t number) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    uintptr_t row = (uintptr_t)arc_dbg_map_get(&self->site_rows, number);
    if (row)
        return (uint32_t)row - 1;
    const arc_dbg_site *stack = arc_dbg_site_at(number);
    arc_dbg_site_row site = {.type =
                                 stack->type ? arc_dbg_add_string(snapshot, stack->type->name) : 0,
                             .calls = {(uint32_t)snapshot->calls.count, (uint32_t)stack->depth}};
    for (size_t i = 0; i < stack->depth; i++)
        ARC_DBG_ADD_ROW(snapshot, calls, stack->frames[i]);
    ARC_DBG_ADD_ROW(snapshot, sites, site);
    row = snapshot->sites.count;
    if (!snapshot->failed)
        snapshot->failed =
            !arc_dbg_map_put(&snapshot->arena, &self->site_rows, number, (void *)row);
    return (uint32_t)row - 1;
}

static const arc_dbg_record *record_at(arc_dbg_captured *self, uint32_t index) {
    const arc_dbg_record *record = arc_dbg_find(arc_dbg_address_of(&self->directory, index));
    ARC_ASSERT(record->node == index);
    return record;
}

static void add_unlisted(const arc_dbg_record *target, arc_dbg_member member, void *context) {
    arc_dbg_snapshot *snapshot = context;
    ARC_DBG_ADD_ROW(snapshot, unlisted,
                    {.offset = member.offset,
                     .type = arc_dbg_add_string(snapshot, arc_dbg_site_at(member.site)->type->name),
                     .target = target->node,
                     .stored = member.stored});
}

void arc_dbg_add_unlisted(arc_dbg_captured *self, uint32_t index) {
    const arc_header *object = arc_dbg_address_of(&self->directory, index);
    arc_dbg_each_unlisted(object, arc_dbg_find(object), add_unlisted, &self->snapshot);
}

static bool is_foreign(const arc_dbg_captured *self, const arc_header *object,
                       const arc_dbg_record *record) {
    if (self->options.any_instant)
        return true;
    bool mine = !arc_shared(object) &&
                arc_dbg_number_of(__atomic_load_n(&record->thread, __ATOMIC_RELAXED)) ==
                    arc_dbg_number_of(arc_dbg_my_number());
    bool stranded = arc_dbg_stranded_serial && record->serial <= arc_dbg_stranded_serial &&
                    !self->options.quiescent;
    return !mine && (self->options.others_run || stranded);
}

static void add_object(arc_header *object, arc_dbg_record *record, void *context) {
    arc_dbg_captured *self = context;
    record->node = arc_dbg_object_count(self);
    add_site(self, record->site);
    bool remains = arc_dbg_storage_remains(&self->probe, object, record);
    arc_dbg_add_object(self, object, arc_dbg_size(record),
                       !remains                           ? ARC_DBG_IS_GONE | ARC_DBG_IS_DOUBTFUL
                       : is_foreign(self, object, record) ? ARC_DBG_IS_FOREIGN
                                                          : 0,
                       !arc_dbg_has(record, ARC_DBG_IN_TABLE));
    const arc_dbg_member *member = remains ? arc_dbg_noted_member(record) : NULL;
    if (member)
        add_unlisted(record, *member, &self->snapshot);
}

uint32_t arc_dbg_index_of(arc_dbg_captured *self, const void *address) {
    (void)self;
    const arc_dbg_record *record = arc_dbg_find(address);
    return record ? record->node : ARC_DBG_NONE;
}

static void add_root(const void *slot, void *context) {
    arc_dbg_captured *self = context;
    const void *value = NULL;
    uint32_t index = arc_os_probe_read(&self->probe, &value, slot, sizeof value)
                         ? arc_dbg_index_of(self, value)
                         : ARC_DBG_NONE;
    if (index == ARC_DBG_NONE)
        index = arc_dbg_boxed_object(&self->directory, (uintptr_t)value);
    if (index != ARC_DBG_NONE)
        *arc_dbg_flags_of(self, index) |= ARC_DBG_IS_ROOT;
}

bool arc_dbg_list_objects(arc_dbg_captured *self) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    snapshot->summary.stats = arc_dbg_stats_now();
    snapshot->summary.has_stats = arc_dbg_settings.stats;
    self->partial = self->options.any_instant && arc_dbg_objects_moving;
    arc_dbg_live_each(add_object, self);
    if (snapshot->failed)
        return false;
    arc_dbg_each_root(add_root, self);
    return true;
}

arc_dbg_facts arc_dbg_facts_of(arc_dbg_captured *self, uint32_t index) {
    const arc_dbg_record *record = record_at(self, index);
    return (arc_dbg_facts){arc_dbg_record_type(record), record->serial,
                           arc_dbg_has(record, ARC_DBG_TORN_DOWN)};
}

uint32_t arc_dbg_site_of(arc_dbg_captured *self, uint32_t index) {
    return add_site(self, record_at(self, index)->site);
}

/* Debug's records come from malloc. */
typedef struct record_finder {
    arc_block_visitor visitor;
    arc_dbg_snapshot *snapshot;
    arc_dbg_own_memory *memory;
} record_finder;

static void add_if_record(arc_block_visitor *visitor, void *block, size_t size) {
    record_finder *self = (record_finder *)visitor;
    if (*(arc_record_mark *)block != ARC_RECORD_MARK)
        return;
    arc_os_extent *record = ARC_DBG_APPEND(&self->snapshot->arena, self->memory->records);
    self->snapshot->failed |= !record;
    if (record)
        *record = (arc_os_extent){(uintptr_t)block, (uintptr_t)block + size, .use = ARC_OS_MALLOC};
}

static void skip_page(arc_block_visitor *visitor, arc_page *page) {
    (void)visitor;
    (void)page;
}

static void find_records(void *finder) {
    if (ARC_OS_MAKES_COPIES)
        arc_each_block(finder);
}

/* Small records come from malloc, but scratch memory and weak maps' tables are in the heap. */
bool arc_dbg_list_own_memory(arc_dbg_captured *self, arc_dbg_own_memory *memory) {
    record_finder finder = {{add_if_record, skip_page, false}, &self->snapshot, memory};
    arc_os_guarded(find_records, &finder, INT64_MAX);
    memory->areas.items =
        arc_dbg_arena_new(&self->snapshot.arena, ARC_DBG_MOST_AREAS, sizeof(arc_os_bounds));
    if (memory->areas.items)
        memory->areas.count = arc_dbg_list_areas(memory->areas.items);
    return memory->areas.items != NULL;
}

/* The note has the entry's state, and so goes stale when the object dies. */
void arc_debug_candidate_left(uint64_t observer) {
    const arc_impl_entry *entry = arc_bits_entry(observer);
    uint64_t state = observer >> 32 | ARC_SHARED_TARGET;
    arc_dbg_note_remove(entry, ARC_DBG_CANDIDATE_NOTE);
    arc_dbg_note_add(entry, ARC_DBG_CANDIDATE_NOTE, &state, sizeof state);
}

bool arc_dbg_was_candidate(uint32_t info) {
    if (!(info & ARC_IMPL_OBSERVED))
        return arc_info_is_tracked(info);
    const arc_impl_entry *entry = arc_impl_entry_at(arc_info_index(info));
    const uint64_t *noted = arc_dbg_note_find(entry, ARC_DBG_CANDIDATE_NOTE);
    return noted && *noted == arc_impl_entry_state(entry);
}

typedef struct historian {
    arc_dbg_captured *captured;
    uint32_t object;
} historian;

static void add_change(arc_dbg_history_entry entry, void *context) {
    const historian *self = context;
    uint32_t site = entry.site ? add_site(self->captured, entry.site) : ARC_DBG_NONE;
    ARC_DBG_ADD_ROW(
        &self->captured->snapshot, changes,
        {.times = entry.times, .object = self->object, .change = entry.what, .site = site});
}

void arc_dbg_add_recorded(arc_dbg_captured *self) {
    bool any = self->options.details && arc_dbg_settings.history[0];
    for (uint32_t i = 0; any && i < arc_dbg_object_count(self); i++)
        if (arc_dbg_has(record_at(self, i), ARC_DBG_HAS_HISTORY) &&
            !(*arc_dbg_flags_of(self, i) & ARC_DBG_IS_GONE))
            arc_dbg_history_each(record_at(self, i), add_change, &(historian){self, i});
    arc_dbg_add_modules(&self->snapshot);
}
