/* The weak registry. An observed object's header names an entry; an observer is that entry's index
 * and generation; one step of the generation invalidates every observer at once.
 *
 * Each entry has its own lock, so threads on unrelated objects never meet. A load of a shared
 * target takes its reference under that lock, and only from a count that is not zero. The last
 * release decrements without the lock, then takes it to step the generation: so a target's memory
 * is valid for as long as a load holds the lock and sees the right generation.
 *
 * Models: weak_load.pml and first_observer.pml in sanitizer-ci/models. */
#include "weak/registry/registry.h"

#include "arc/base/fault.h"
#include "arc/object/publish.h"
#include "arc/object/region_marks.h"
#include "arc/os/process.h"
#include "weak/attached/attachments.h"
#include "weak/registry/entries.h"

static void set_state(arc_impl_entry *entry, uint32_t state) {
    __atomic_store_n(&entry->state, state, __ATOMIC_RELAXED);
}

void arc_registry_publish(uint32_t info, bool shared) {
    ARC_ASSERT(arc_info_has_entry(info));
    arc_impl_entry *entry = arc_impl_entry_at(arc_info_index(info));
    set_state(entry, (arc_impl_entry_state(entry) & ~ARC_SHARED_TARGET) | shared);
}

static ARC_NOINLINE void expire_entry_locked(arc_impl_entry *entry) {
    arc_spin_lock(&entry->lock);
    arc_entry_expire(entry);
    arc_spin_unlock(&entry->lock);
}

/* An entry that has used up its generations retires, so that no old observer matches again. */
void arc_entry_recycle(uint32_t index) {
    if (ARC_LIKELY(arc_impl_entry_state(arc_impl_entry_at(index)) <= ARC_LAST_GENERATION))
        arc_entry_give(index);
}

uint32_t arc_registry_invalidate(uint32_t info) {
    if (info & ARC_IMPL_OBSERVED)
        ARC_DEBUG_CALL(count_event(ARC_EVENT_WEAK_INVALIDATION));
    uint32_t index = arc_info_index(info);
    arc_impl_entry *entry = arc_impl_entry_at(index);
    uint32_t state = arc_impl_entry_state(entry);
    ARC_ASSERT(state > ARC_SHARED_TARGET && entry->target->info == info);
    ARC_ASSERT((state & ARC_SHARED_TARGET) == arc_shared(entry->target));
    uint32_t shape = arc_entry_shape(entry);
    if (ARC_UNLIKELY(shape >= ARC_ATTACHED_SHAPE))
        shape = ARC_IMPL_TABLE | ARC_IMPL_HOOKS |
                (arc_attachments_come_due(index) ? ARC_ATTACHMENTS_DUE : 0);
    else if (ARC_UNLIKELY(state & ARC_SHARED_TARGET))
        expire_entry_locked(entry);
    else
        set_state(entry, state + 2);
    arc_entry_recycle(index);
    return arc_info_storage(info) | shape;
}

/* Returns the info of an observed object with that entry. */
ARC_INLINE uint32_t take_free_entry(const arc_type *type, arc_header *target, uint32_t info) {
    if (ARC_UNLIKELY(!arc_impl_self()->first_entry))
        arc_entries_refill(type);
    arc_impl_near_state *thread = arc_impl_self();
    uint32_t observed = ARC_IMPL_TAKE_ENTRY(thread, target, info);
    if (ARC_UNLIKELY(arc_this_thread()->ended))
        arc_entries_hand_back();
    return observed;
}

/* Gives an entry to a target that has none, and returns the target's info as it then is. */
ARC_INLINE uint32_t enrol(arc_header *target, uint32_t info, bool only_track) {
    uint32_t enrolled = take_free_entry(target->type, target, info);
    uint32_t index = enrolled & ARC_IMPL_INDEX;
    if (only_track && index <= ARC_TRACKED_INDEX)
        enrolled = arc_tracked_info(info & ARC_IMPL_STORAGE, index);
    if (ARC_LIKELY(!arc_shared(target))) {
        if (ARC_UNLIKELY((info & ARC_IMPL_STORAGE) == ARC_IMPL_REGION))
            arc_region_note_observed(target);
        __atomic_store_n(&target->info, enrolled, __ATOMIC_RELAXED);
    } else {
        arc_registry_publish(enrolled, true);
        /* Another thread may be enrolling it too. The loser acquires the winner's entry. */
        if (!__atomic_compare_exchange_n(&target->info, &info, enrolled, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE)) {
            arc_registry_publish(enrolled, false);
            arc_entry_give(index);
            return info;
        }
    }
    if (!only_track)
        ARC_DEBUG_CALL(count_event(ARC_EVENT_WEAK_REGISTRATION));
    return enrolled;
}

ARC_INLINE uint64_t bits_of_entry(uint32_t index) {
    return arc_impl_weak_bits(index,
                              arc_impl_entry_state(arc_impl_entry_at(index)) & ~ARC_SHARED_TARGET);
}

/* A tracked target keeps its entry. Threads that race to observe it all store the same info. */
ARC_INLINE uint64_t observe_live(arc_header *target, uint32_t info) {
    if (ARC_UNLIKELY(arc_info_is_seated(info))) {
        if (!arc_seat_to_entry(target))
            arc_refuse_to_observe(target, "observing");
        info = target->info;
    }
    if (!arc_info_has_entry(info))
        info = enrol(target, info, false);
    if (ARC_UNLIKELY(!(info & ARC_IMPL_OBSERVED))) {
        info = arc_info_storage(info) | ARC_IMPL_OBSERVED | arc_info_index(info);
        __atomic_store_n(&target->info, info, __ATOMIC_RELEASE);
        ARC_DEBUG_CALL(count_event(ARC_EVENT_WEAK_REGISTRATION));
    }
    return bits_of_entry(info & ARC_IMPL_INDEX);
}

uint64_t arc_registry_observe(arc_header *target) {
    return observe_live(target, __atomic_load_n(&target->info, __ATOMIC_ACQUIRE));
}

uint64_t arc_registry_track(arc_header *target) {
    uint32_t info = __atomic_load_n(&target->info, __ATOMIC_ACQUIRE);
    return bits_of_entry(
        arc_info_index(arc_info_has_entry(info) ? info : enrol(target, info, true)));
}

static uint32_t next_free_index(void) {
    return arc_impl_self()->first_entry || arc_entries_try_refill(&(bool){false})
               ? arc_impl_self()->first_entry
               : 0;
}

uint32_t arc_registry_next_index(const arc_header *target) {
    uint32_t info = __atomic_load_n(&target->info, __ATOMIC_ACQUIRE);
    return arc_info_has_entry(info) ? arc_info_index(info) : next_free_index();
}

bool arc_registry_can_enrol(arc_header *target) {
    return arc_info_is_seated(arc_info(target)) ? arc_seat_to_entry(target)
                                                : arc_registry_next_index(target) != 0;
}

uint64_t arc_registry_reserve(void) {
    return next_free_index() ? bits_of_entry(take_free_entry(NULL, NULL, 0) & ARC_IMPL_INDEX) : 0;
}

void arc_refuse_to_observe(const arc_header *target, const char *what) {
    if (!arc_impl_self()->first_entry)
        arc_entries_refill(target->type);
    arc_raise(ARC_FAULT_OUT_OF_MEMORY, target->type, "out of memory while %s a %s", what,
              arc_name_of(target));
}

ARC_INLINE uint64_t observe(const void *pointer) {
    arc_header *target = arc_impl_header(pointer);
    if (!target)
        return 0;
    ARC_DEBUG_CALL(touch(target, "observing"));
    uint32_t info = __atomic_load_n(&target->info, __ATOMIC_ACQUIRE);
    if (ARC_UNLIKELY(info == ARC_IMPL_STATIC))
        return (uintptr_t)target;
    return ARC_UNLIKELY(arc_info_is_dying(info)) ? 0 : observe_live(target, info);
}

uint64_t arc_registry_try_observe(arc_header *target) {
    return arc_registry_can_enrol(target) ? observe(target) : 0;
}

arc_weak(arc_weak_make)(const void *target) {
    ARC_ENTRY();
    return (arc_weak){observe(target)};
}

bool arc_weak_try_make(const void *target, arc_weak *weak) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(target);
    if (object)
        ARC_DEBUG_CALL(touch(object, "observing"));
    if (object && arc_info(object) != ARC_IMPL_STATIC && !arc_info_is_dying(arc_info(object)) &&
        !arc_registry_can_enrol(object))
        return false;
    weak->bits = observe(object);
    return true;
}

arc_unowned arc_unowned_make(const void *target) {
    ARC_ENTRY();
    return (arc_unowned){arc_weak_make(target).bits};
}

static void store(const arc_header *owner, uint64_t *slot, const void *target) {
    if (owner)
        ARC_DEBUG_CALL(touch(owner, "a store of an observer"));
    if (target && !arc_info_is_dying(arc_info(target)))
        arc_publish_into(owner, target);
    uint64_t bits = observe(target);
    arc_tools_release(slot);
    /* Release: whoever loads these bits sees the entry, and the target as it was made. */
    __atomic_store_n((arc_impl_bits *)slot, bits, __ATOMIC_RELEASE);
}

void(arc_weak_store_at)(const void *owner, arc_weak *slot, const void *target) {
    ARC_ENTRY();
    store(owner, &slot->bits, target);
}

void arc_unowned_store_at(const void *owner, arc_unowned *slot, const void *target) {
    ARC_ENTRY();
    store(owner, &slot->bits, target);
}

/* The live target of an observer, or NULL. Unless `hold` is set, it is only good as a yes or no. */
ARC_INLINE arc_header *resolve(uint64_t bits, bool hold) {
    if (ARC_UNLIKELY(!(bits & ARC_IMPL_WEAK_ENTRY)))
        return (arc_header *)(uintptr_t)bits;
    arc_impl_entry *entry = arc_impl_entry_named((uint32_t)bits);
    uint32_t generation = (uint32_t)(bits >> 32);
    uint32_t state = arc_impl_entry_state(entry);
    if (state == generation)
        return hold ? arc_impl_retain(entry->target) : entry->target;
    if (state != generation + ARC_SHARED_TARGET)
        return NULL;

    arc_spin_lock(&entry->lock);
    arc_header *target = arc_impl_entry_state(entry) == state ? entry->target : NULL;
    if (target && !(hold ? arc_hold_unless_zero(target) : arc_number(target) != 0))
        target = NULL;
    arc_spin_unlock(&entry->lock);
    if (target && hold)
        ARC_DEBUG_CALL(counting(target, +1, ARC_BY_CALLER));
    return target;
}

ARC_INLINE uint64_t read_slot(const uint64_t *slot) {
    ARC_DEBUG_CALL(count_event(ARC_EVENT_WEAK_LOAD));
    uint64_t bits = __atomic_load_n((const arc_impl_bits *)slot, __ATOMIC_ACQUIRE);
    arc_tools_acquire(slot);
    return bits;
}

void *(arc_weak_load)(const arc_weak *slot) {
    ARC_ENTRY();
    return resolve(read_slot(&slot->bits), true);
}

void *arc_unowned_load_from(const arc_unowned *slot, const char *file, int line) {
    ARC_ENTRY();
    uint64_t bits = read_slot(&slot->bits);
    void *target = resolve(bits, true);
    if (ARC_LIKELY(target || !bits))
        return target;
    ARC_DEBUG_CALL(dead_unowned(bits, file, line));
    if (!file)
        arc_raise(ARC_FAULT_DEAD_UNOWNED, NULL,
                  "read of an unowned reference whose target is dead");
    arc_raise(ARC_FAULT_DEAD_UNOWNED, NULL,
              "read of an unowned reference whose target is dead, at %s:%d", file, line);
}

void *(arc_unowned_load)(const arc_unowned *slot) {
    ARC_ENTRY();
    return arc_unowned_load_from(slot, NULL, 0);
}

bool arc_weak_expired(const arc_weak *slot) {
    return !resolve(__atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE), false);
}

size_t arc_impl_weak_count(const arc_weak *slot) {
    uint64_t bits = __atomic_load_n((const arc_impl_bits *)&slot->bits, __ATOMIC_ACQUIRE);
    if (!(bits & ARC_IMPL_WEAK_ENTRY))
        return bits ? SIZE_MAX : 0;
    arc_header *target = arc_impl_private_target(&bits);
    if (target || !arc_bits_are_current(bits))
        return arc_count(target);
    arc_impl_entry *entry = arc_bits_entry(bits);
    arc_spin_lock(&entry->lock);
    uint32_t number = arc_bits_are_current(bits) ? arc_number(entry->target) : 0;
    arc_spin_unlock(&entry->lock);
    return number >= ARC_IMPL_BAND ? SIZE_MAX : number;
}

bool arc_weak_equal(arc_weak a, arc_weak b) {
    return a.bits == b.bits;
}

size_t arc_weak_hash(arc_weak weak) {
    uint64_t mixed = (weak.bits ^ weak.bits >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(mixed ^ mixed >> 32);
}
