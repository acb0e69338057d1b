#include "arc/death/set.h"

#include "arc/base/fault.h"
#include "arc/death/defer.h"
#include "arc/death/empty.h"
#include "arc/death/fast.h"
#include "arc/death/holders.h"
#include "arc/death/release.h"
#include "arc/death/steps.h"
#include "arc/object/storage.h"

#include <arcrt/inline/cxx.h>

/* ---- The steps for one member ---- */

/* The finalizers of the others may have changed its edges. */
static void note_disturbed(arc_header *member, void *unused) {
    (void)unused;
    ARC_DEBUG_CALL(disturbed(member));
}

static inline void finalize_member(arc_header *member, void *unused) {
    if (ARC_LIKELY(!((uintptr_t)member->type->finalize | (uintptr_t)member->type->base)) ||
        !(member->info & ARC_IMPL_HOOKS))
        return;
    note_disturbed(member, unused);
    arc_set_info(member, member->info | ARC_IMPL_COLLECTED);
    arc_call_levels(ARC_HOOK_FINALIZE, member);
}

static void release_member_slots(arc_header *member, void *unused) {
    (void)unused;
    arc_release_slots(member);
}

static void empty_member(arc_header *member, void *unused) {
    (void)unused;
    arc_empty(member);
}

/* Something that the set alone held may hold a member in turn, and be waiting to die. */
static ARC_NOINLINE void require_member_unreferenced(arc_header *member) {
    arc_drain_holders_of(member);
    if (arc_number(member) != 1 && arc_storage(member) == ARC_IMPL_REGION)
        arc_raise_about(ARC_FAULT_ESCAPE, member,
                        "a %s is still referenced from outside at the end of its region",
                        arc_name_of(member));
    arc_require_unreferenced(member);
}

static inline void check_member(arc_header *member, void *unused) {
    (void)unused;
    if (ARC_UNLIKELY(arc_number(member) != 1))
        require_member_unreferenced(member);
}

static ARC_NOINLINE void finish_any_member(arc_header *member) {
    check_member(member, NULL);
    arc_header *owner = arc_finish(member, member->info);
    if (owner)
        arc_impl_destroy(owner);
}

/* `context` points to the thread's state, which a hook may change by coming back on another. */
ARC_INLINE void finish_member(arc_header *member, void *context) {
    arc_near_state **thread = context;
    const arc_type *type = member->type;
    if (member->info & ARC_IMPL_STORAGE || arc_impl_count(member) != 1 ||
        (uintptr_t)type->base | (uintptr_t)type->reclaim | (uintptr_t)type->owner) {
        finish_any_member(member);
        *thread = arc_near_thread();
    } else {
        arc_block_give_by(*thread, member, arc_page_of(member)->inline_class);
    }
}

/* ---- Waves ---- */

/* Step 6 with no look at the descriptor. */
static void finish_ranked(arc_ranked_member *member) {
    static const arc_type unknown = {.name = "object whose type's owner died with it"};
    arc_header *object = arc_impl_take(&member->object);
    if (arc_number(object) != 1 && member->wave > 1 && member->owner)
        object->type = &unknown;
    check_member(object, NULL);
    ARC_DEBUG_CALL(gone(object));
    if (member->reclaim)
        arc_call_hook(ARC_HOOK_RECLAIM,
                      &(arc_type){.name = unknown.name, .reclaim = member->reclaim}, object, NULL);
    else
        arc_storage_free(object, arc_storage(object));
    arc_release_held(member->owner);
}

/* The drains end any instance that is waiting to die, before its descriptor can go. Members that
 * nothing in a later wave holds are finished at once, while their owners are still whole. */
static void empty_wave(arc_ranked_member *first, const arc_ranked_member *end) {
    arc_defer_drain(SIZE_MAX);
    for (const arc_ranked_member *next = first; next < end; next++)
        if (next->owns)
            finalize_member(next->object, NULL);
    for (const arc_ranked_member *next = first; ARC_DEBUG && next < end; next++)
        note_disturbed(next->object, NULL);
    for (const arc_ranked_member *next = first; next < end; next++)
        arc_release_slots(next->object);
    arc_defer_drain(SIZE_MAX);
    for (const arc_ranked_member *next = first; next < end; next++)
        arc_empty(next->object);
    for (arc_ranked_member *next = first; next < end; next++)
        if (arc_number(next->object) == 1)
            finish_ranked(next);
}

static void empty_in_waves(const arc_set *set) {
    arc_ranked_member *all = set->ranked;
    for (size_t i = 0; i < set->count; i++)
        if (!all[i].owns)
            finalize_member(all[i].object, NULL);
    for (size_t first = 0, end = 0; first < set->count; first = end) {
        while (end < set->count && all[end].wave == all[first].wave)
            end++;
        empty_wave(all + first, all + end);
    }
}

/* ---- The set ---- */

static void drain_for(const arc_set *set) {
    if (set->drains && arc_defer_has_work())
        arc_defer_drain(SIZE_MAX);
}

/* Steps 3 to 5. A child that waits still finds its owner's buffers, if the set drains. */
static void empty_members(const arc_set *set) {
    bool waits = arc_death_would_wait();
#if !ARC_DEBUG && !ARC_COMPACT
    if (!waits && !set->each) {
        arc_empty_by_recursion(set->members, set->count, arc_stack_room_here().limit);
        return;
    }
#endif
    if (waits && set->drains) {
        drain_for(set);
        arc_set_each(set, release_member_slots, NULL);
        drain_for(set);
    }
    arc_set_each(set, empty_member, NULL);
}

static void kill_members(arc_set *set) {
    arc_fire_all_due();
    if (set->ranked) {
        empty_in_waves(set);
    } else {
        if (set->may_have_finalizers)
            arc_set_each(set, finalize_member, NULL);
        if (ARC_DEBUG && set->may_have_finalizers)
            arc_set_each(set, note_disturbed, NULL);
        empty_members(set);
    }
    drain_for(set);
    if (set->emptied)
        set->emptied(set);
    if (!set->ranked) {
        if (!set->drains) /* a waiting death may hold a member, and read others */
            arc_set_each(set, check_member, NULL);
        arc_near_state *thread = arc_near_thread();
        arc_set_each(set, finish_member, &thread);
        drain_for(set);
        return;
    }
    arc_defer_drain(SIZE_MAX);
    for (size_t i = 0; i < set->count; i++)
        if (set->ranked[i].object)
            finish_ranked(&set->ranked[i]);
    arc_scratch_free(arc_impl_take(&set->ranked));
    drain_for(set);
}

void arc_set_kill(arc_set *set) {
    arc_bystanders bystanders;
    arc_bystanders_take(&bystanders);
    kill_members(set);
    arc_bystanders_put_back(&bystanders);
}
