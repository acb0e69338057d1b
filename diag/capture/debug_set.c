/* The live set as Debug has recorded it. */
#include "arc/heap/heap.h"
#include "diag/capture/each_block.h"
#include "diag/capture/set.h"
#include "diag/track/areas.h"
#include "diag/track/modules.h"
#include "diag/track/roots.h"
#include "diag/track/state.h"
#include "diag/track/stats.h"
#include "diag/track/threads.h"
#include "diag/track/unlisted.h"

static void add_unlisted(const arc_dbg_record *target, arc_dbg_member member, void *context) {
    arc_dbg_snapshot *snapshot = context;
    ARC_DBG_ADD_ROW(snapshot, unlisted,
                    {.offset = member.offset,
                     .type = arc_dbg_add_string(snapshot, member.type->name),
                     .target = target->node,
                     .stored = member.stored});
}

void arc_dbg_add_unlisted(arc_dbg_captured *self, uint32_t index) {
    const arc_header *object = self->directory.addresses.items[index];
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
    record->node = (uint32_t)self->snapshot.objects.count;
    self->directory.in_heap += !arc_dbg_has(record, ARC_DBG_IN_TABLE);
    arc_dbg_object row = {.serial = record->serial,
                          .size = arc_dbg_size(record),
                          .site = arc_dbg_add_site(self, record->site)};
    if (!arc_dbg_storage_remains(&self->probe, object, record)) {
        row.flags = ARC_DBG_IS_GONE | ARC_DBG_IS_DOUBTFUL;
        arc_dbg_add_object(self, object, row);
        return;
    }
    if (is_foreign(self, object, record))
        row.flags |= ARC_DBG_IS_FOREIGN;
    if (arc_dbg_has(record, ARC_DBG_HAS_HISTORY))
        row.flags |= ARC_DBG_IS_TRACED;
    arc_dbg_add_object(self, object, row);
    const arc_dbg_member *member = arc_dbg_noted_member(record);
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
    if (index != ARC_DBG_NONE)
        self->snapshot.objects.items[index].flags |= ARC_DBG_IS_ROOT;
}

bool arc_dbg_list_objects(arc_dbg_captured *self) {
    arc_dbg_snapshot *snapshot = &self->snapshot;
    snapshot->summary = (arc_dbg_summary){.stats = arc_dbg_stats_now(),
                                          .fork_serial = self->options.fork_serial,
                                          .has_stats = arc_dbg_settings.stats};
    if (!arc_dbg_reserve_objects(self, arc_dbg_live_count()))
        return false;
    self->partial = self->options.any_instant && arc_dbg_objects_moving;
    arc_dbg_live_each(add_object, self);
    if (snapshot->failed)
        return false;
    arc_dbg_each_root(add_root, self);
    return !self->will_scan || arc_dbg_index_directory(&self->directory, &snapshot->arena);
}

arc_dbg_facts arc_dbg_facts_of(const arc_dbg_captured *self, uint32_t index) {
    const arc_dbg_record *record = arc_dbg_find(self->directory.addresses.items[index]);
    ARC_ASSERT(record->node == index);
    return (arc_dbg_facts){arc_dbg_record_type(record), arc_dbg_has(record, ARC_DBG_TORN_DOWN)};
}

/* Debug's records come from malloc. */
typedef struct record_finder {
    arc_heap_census census;
    arc_dbg_snapshot *snapshot;
    arc_dbg_own_memory *memory;
} record_finder;

static void add_if_record(arc_heap_census *census, void *block, size_t size) {
    record_finder *self = (record_finder *)census;
    if (*(arc_record_mark *)block != ARC_RECORD_MARK)
        return;
    arc_os_extent *record = ARC_DBG_APPEND(&self->snapshot->arena, self->memory->records);
    self->snapshot->failed |= !record;
    if (record)
        *record = (arc_os_extent){(uintptr_t)block, (uintptr_t)block + size, .use = ARC_OS_MALLOC};
}

static void skip_page(arc_heap_census *census, arc_page *page) {
    (void)census;
    (void)page;
}

static void find_records(void *finder) {
    if (ARC_OS_MAKES_COPIES)
        arc_heap_take_census(finder);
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

void arc_dbg_add_recorded(arc_dbg_captured *self) {
    for (uint32_t i = 0; i < self->snapshot.objects.count; i++) {
        arc_dbg_object *object = &self->snapshot.objects.items[i];
        if (object->flags & ARC_DBG_IS_TRACED)
            arc_dbg_live_source.add_history(&self->source, i);
        object->flags &= ~(unsigned)ARC_DBG_IS_TRACED;
    }
    /* A look adds them outside the copy. */
    if (self->options.any_instant)
        arc_dbg_add_modules(&self->snapshot);
}
