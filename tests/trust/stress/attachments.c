/* Notices, weak maps and collections, racing with the deaths of shared items. */
#include "stress.h"

static arc_atomic shared_map;
static arc_atomic shared_collector;
static uint64_t posted_notice; /* atomic: for whichever thread comes next to cancel */

/* Each notice owns an item, so the ledger shows a notice that was both called and cancelled, or
 * neither. A cancel from another thread cannot find the context, so posted ones only count:
 * each is cancelled by the next, so one that was called as well takes the count below zero. */
static int64_t notices_pending; /* atomic */

static void release_context(void *item) {
    arc_release(use(item));
}

static void count_call(void *unused) {
    (void)unused;
    REQUIRE(__atomic_fetch_sub(&notices_pending, 1, __ATOMIC_RELAXED) > 0);
}

static void cancel_posted(uint64_t next) {
    if (arc_notice_cancel(
            (arc_notice){__atomic_exchange_n(&posted_notice, next, __ATOMIC_ACQ_REL)}))
        count_call(NULL);
}

void race_notices(Item **subject) {
    if (!*subject || (*subject)->pinned)
        return;
    __atomic_fetch_add(&notices_pending, 1, __ATOMIC_RELAXED);
    cancel_posted(arc_on_death(*subject, count_call, NULL).bits);
    Item *context = arc_publish(new_finalized_item());
    arc_notice notice = arc_on_death(*subject, release_context, context);
    arc_release(arc_take(subject));
    if (arc_notice_cancel(notice))
        release_context(context);
}

/* Now and then a new map takes the place of the shared one, which dies while its keys do. */
void race_maps(Item *key) {
    ARC_AUTO arc_weak_map *map = below(8) ? arc_atomic_load(&shared_map) : NULL;
    if (!map) {
        map = arc_weak_map_new();
        if (below(2))
            arc_atomic_store(&shared_map, map);
    }
    ARC_AUTO Item *value = new_finalized_item();
    arc_weak_map_set(map, key, value);
    arc_release(use(arc_weak_map_get(map, key)));
    if (below(4) == 0)
        arc_weak_map_remove(map, key);
    REQUIRE(arc_weak_map_count(map) < UINT32_MAX);
}

/* `other` may be shared, and may die elsewhere while it is a candidate. */
void race_collections(Item *other) {
    ARC_AUTO arc_collector *collector = arc_collector_new(below(2) ? ARC_COLLECTOR_INCREMENTAL : 0);
    Item *loop = new_finalized_item();
    bool is_private = !arc_is_shared(loop);
    arc_collector_add(collector, loop);
    if (arc_is_shared(other))
        arc_collector_add(collector, other);
    arc_store(loop, right, other);
    if (is_private)
        arc_store(loop, left, loop);
    arc_release(loop);
    size_t freed = arc_collect_if_due(collector);
    freed += arc_collect(collector);
    REQUIRE(!is_private || freed >= 2);
    REQUIRE(arc_collector_stats(collector).freed == freed);
    arc_buffer_free(arc_buffer_resize(arc_buffer_alloc(below(3000)), below(3000)));
    arc_release(use(arc_try_retain(other)));

    ARC_AUTO arc_collector *shared = arc_atomic_load(&shared_collector);
    if (!shared)
        arc_atomic_store(&shared_collector, collector);
    else if (arc_is_shared(other))
        arc_collector_add(shared, other);
    REQUIRE(!shared ||
            (arc_collect(shared) == 0 && arc_collector_stats(shared).freed < UINT32_MAX));
}

void empty_the_attachments(void) {
    cancel_posted(0);
    arc_atomic_store(&shared_map, NULL);
    arc_atomic_store(&shared_collector, NULL);
}
