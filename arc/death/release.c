/* Where a death starts: the releases that inline code leaves to the library. */
#include "arc/death/release.h"

#include "arc/base/fault.h"
#include "arc/death/drain.h"
#include "arc/death/fast.h"
#include "arc/death/hooks.h"

/* A boxed number, with a word or two of data and no edge, is the commonest temporary. With its list
 * a constant, the next allocation need not wait for the processor to read that from the info. */
#define BOX_SIZE 32U

bool arc_death_would_wait(void) {
    return arc_here()->scopes || arc_stack_room_here().short_nest;
}

static ARC_NOINLINE void start_death_slowly(arc_header *object) {
    arc_context *context = arc_here();
    if (context->scopes) {
        ARC_DEBUG_CALL(count_event(ARC_EVENT_DEFERRED));
        arc_wait_in(&context->deferred, object);
        return;
    }
    arc_stack_room room = arc_stack_room_here();
    if (room.short_nest)
        arc_wait_in(&room.short_nest->waiting, object);
    else
        arc_kill_by_call(object, room.limit);
}

static ARC_NOINLINE void tick_and_start_death(arc_header *object) {
    arc_heap_tick_slow();
    start_death_slowly(object);
}

/* The object's number is 1, or else it is observed. */
ARC_INLINE void start_death(arc_header *object) {
    uintptr_t limit = arc_stack_pointer() - ARC_RECURSION_BYTES;
    if (ARC_UNLIKELY(arc_heap_tick()))
        tick_and_start_death(object);
    else if (ARC_COMPACT || ARC_UNLIKELY(limit < arc_near_thread()->release_floor))
        start_death_slowly(object);
    else if (ARC_DEBUG || object->info & ~ARC_LEAF_INFO)
        arc_kill(object, limit);
    else if (object->info == arc_impl_list_bits(BOX_SIZE))
        arc_block_give_to(object, BOX_SIZE / ARC_IMPL_GRAIN);
    else
        arc_free_small(object);
}

void arc_impl_destroy(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    ARC_DEBUG_CALL(touch(object, "release"));
    if (ARC_UNLIKELY(arc_impl_count(object) == ARC_IMPL_SHARED))
        arc_restore_count(object);
    start_death(object);
}

static ARC_NOINLINE void release_any(arc_header *object) {
    if (ARC_DEBUG ? arc_drop_checked(object, ARC_BY_CALLER) : arc_drop(object))
        arc_impl_destroy(object);
}

/* Apart, so that the other releases need no stack frame. */
static ARC_NOINLINE void release_only_shared(arc_header *object) {
    if (arc_is_last_shared(object, ARC_IMPL_SHARED + 1) ||
        __atomic_fetch_sub(&object->count, 1, __ATOMIC_ACQ_REL) == ARC_IMPL_SHARED + 1)
        arc_impl_destroy(object);
}

void(arc_release)(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    if (ARC_UNLIKELY(!object))
        return;
    /* Debug checks the pointer before anything reads through it. */
    uint32_t count = ARC_DEBUG ? 0 : __atomic_load_n(&object->count, __ATOMIC_ACQUIRE);
    if (ARC_LIKELY(count == 1))
        start_death(object);
    else if (count == ARC_IMPL_SHARED + 1)
        release_only_shared(object);
    else if (!ARC_LIKELY(arc_impl_in_range(count, ARC_IMPL_SHARED + 1)))
        release_any(object);
    else if (__atomic_fetch_sub(&object->count, 1, __ATOMIC_ACQ_REL) == ARC_IMPL_SHARED + 1)
        arc_impl_destroy(object);
}

/* A C++ destructor leaves nothing for steps 3 to 5, and its type has no owner. So a small instance
 * that is not observed, and need not wait, takes only the other three. */
void arc_impl_release_instance(const void *pointer) {
    ARC_ENTRY();
    arc_header *object = arc_impl_header(pointer);
    arc_near_state *thread = arc_near_thread();
    uint32_t count = ARC_DEBUG ? 0 : __atomic_load_n(&object->count, __ATOMIC_ACQUIRE);
    uint32_t info = ARC_DEBUG ? 0 : arc_info(object);
    if (ARC_UNLIKELY((count & ~ARC_IMPL_SHARED) != 1) ||
        ARC_UNLIKELY((info & ~(ARC_PLAIN_INFO | ARC_IMPL_TABLE)) != ARC_IMPL_HOOKS) ||
        ARC_UNLIKELY(thread->inline_part.waiting) || !arc_is_within_limits(thread) ||
        (count != 1 && arc_seal_observers(object) && ARC_UNLIKELY(arc_info(object) != info))) {
        (arc_release)(object);
    } else if (ARC_UNLIKELY(arc_heap_tick())) {
        tick_and_start_death(object);
    } else {
        object->info = info | ARC_IMPL_DYING;
        arc_call_hook_in(&thread->context->nest, ARC_HOOK_FINALIZE, object->type, object, NULL);
        if (ARC_UNLIKELY(arc_impl_count(object) & (ARC_IMPL_NUMBER - 1)))
            arc_require_unreferenced(object);
        arc_free_small(object);
    }
}

void(arc_release_tagged)(const void *word) {
    ARC_ENTRY();
    arc_impl_release_tagged(word);
}

static void require_shared(const arc_header *object, const char *call) {
    arc_allow_inline();
    if (!ARC_DEBUG || !object)
        return;
    ARC_DEBUG_CALL(touch(object, call));
    if (arc_storage(object) == ARC_IMPL_STATIC)
        arc_raise(ARC_FAULT_BAD_ARGUMENT, object->type,
                  "%s of a static %s, whose count must not be written", call, arc_name_of(object));
    if (!arc_shared(object))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                        "%s of a %s that is private: publish it first", call, arc_name_of(object));
}

void *(arc_retain_shared)(const void *object) {
    ARC_ENTRY();
    require_shared(object, "arc_retain_shared");
    return arc_impl_retain(object);
}

void(arc_release_shared)(const void *object) {
    ARC_ENTRY();
    require_shared(object, "arc_release_shared");
    arc_release(object);
}

/* A stuck count has been moved, and is put back before many such moves can add up. A release in the
 * guard zone is exact. So is any change to a private object that was passed by mistake. */
void arc_impl_recount(const void *pointer, uint32_t before, int change) {
    arc_header *object = arc_impl_header(pointer);
    uint32_t number = before & ARC_IMPL_NUMBER;
    if (number >= (change > 0 ? ARC_IMPL_LIMIT : ARC_IMPL_BAND)) {
        arc_stick(object);
    } else if (number == 0) {
        arc_raise(ARC_FAULT_OVER_RELEASE, NULL,
                  "too many releases: the count at %p is already zero", pointer);
    } else if (number == 1 && change < 0) {
        if (!(before & ARC_IMPL_SHARED))
            object->count = 1;
        arc_impl_destroy(object);
    }
}
