/* A thread's own free entries: a list that inline code takes from, and a whole batch beside it, so
 * that going back and forth over the end of a batch is cheap. */
#include "weak/registry/entries.h"

#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/os/process.h"
#include "weak/attached/map.h"
#include "weak/registry/registry.h"
#include "weak/registry/supply.h"

static void set_list(arc_batch batch) {
    ARC_ASSERT(batch.length <= ARC_BATCH && !batch.first == !batch.length);
    arc_impl_self()->first_entry = batch.first;
    arc_impl_self()->entry_room = (uint16_t)(ARC_BATCH - batch.length);
}

static arc_batch take_spare(void) {
    arc_thread_state *thread = arc_this_thread();
    arc_batch spare = {thread->spare_entries, thread->spare_entries ? ARC_BATCH : 0};
    thread->spare_entries = 0;
    return spare;
}

static void trim_registry(void) {
    arc_entries_hand_back();
    arc_supply_trim();
}

bool arc_entries_try_refill(bool *at_limit) {
    static const arc_registry_calls calls = {arc_registry_invalidate, arc_visit_values_of_key,
                                             arc_supply_settle, trim_registry};
    if (!arc_registry())
        __atomic_store_n(&arc_registry_in_use, &calls, __ATOMIC_RELAXED);
    arc_at_thread_end(ARC_CLEANUP_REGISTRY, arc_entries_hand_back);
    arc_batch batch = take_spare();
    batch = batch.first ? batch : arc_supply_take(at_limit);
    if (batch.first)
        set_list(batch);
    return batch.first != 0;
}

void arc_entries_refill(const arc_type *type) {
    bool at_limit = false;
    if (arc_entries_try_refill(&at_limit))
        return;
    if (at_limit)
        arc_raise(ARC_FAULT_LIMIT, type, "cannot observe a %s: the limit is %u observed objects",
                  arc_type_name(type), (unsigned)ARC_LAST_INDEX);
    arc_raise(ARC_FAULT_OUT_OF_MEMORY, type, "out of memory while observing a %s",
              arc_type_name(type));
}

/* A list with no room is a whole batch, or is that of a thread that has none yet. */
void arc_entry_give(uint32_t index) {
    if (arc_impl_self()->entry_room == 0) {
        arc_at_thread_end(ARC_CLEANUP_REGISTRY, arc_entries_hand_back);
        arc_supply_give(take_spare());
        arc_this_thread()->spare_entries = arc_impl_self()->first_entry;
        set_list((arc_batch){0, 0});
    }
    arc_registry_push(arc_impl_self(), index, arc_impl_entry_at(index));
    if (ARC_UNLIKELY(arc_this_thread()->ended))
        arc_entries_hand_back();
}

void arc_entries_hand_back(void) {
    arc_impl_near_state *thread = arc_impl_self();
    arc_supply_give(take_spare());
    arc_supply_give((arc_batch){thread->first_entry, ARC_BATCH - thread->entry_room});
    thread->first_entry = thread->entry_room = 0;
}
