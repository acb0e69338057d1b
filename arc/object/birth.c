#include "arc/object/birth.h"

#include "arc/base/compact.h"
#include "arc/base/fault.h"
#include "arc/object/count.h"
#include "arc/object/region_marks.h"
#include "arc/type/flaws.h"

bool arc_regions_own_types;

ARC_NOINLINE void arc_raise_no_memory(const arc_type *type, size_t size) {
    if (size > PTRDIFF_MAX)
        arc_raise(ARC_FAULT_SIZE_OVERFLOW, type, "size overflow: a %s cannot exceed %td bytes",
                  arc_type_name(type), (ptrdiff_t)PTRDIFF_MAX);
    arc_raise(ARC_FAULT_OUT_OF_MEMORY, type, "out of memory for a %s of %zu bytes",
              arc_type_name(type), size);
}

/* In a stamp, where it keeps inline code away: the type has an owner that OWNED cannot stand for,
 * or is born with a count that every operation must bring to the library. */
#define STAMP_BY_CALL 0x2000000U

ARC_INLINE bool is_prepared(const arc_type *type) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a NULL type has faulted by now */
    return type->arc_impl_home == (const char *)type + 1;
}

/* Whether every level is from ARC_TYPE. Any other may change while the type has no instance. */
static bool is_constant(const arc_type *type) {
    while (type && type->arc_impl_home == type)
        type = type->base;
    return !type;
}

/* Too slow for every allocation, so it is done only on the way to filling a cell. */
static void check_layouts(const arc_type *type) {
    for (; type; type = type->base)
        if (!arc_layouts_fit(type))
            arc_refuse_layouts(type);
}

static uintptr_t stamp_of(const arc_type *type, arc_summary summary) {
    uintptr_t stamp = arc_impl_stamp_for(summary.shape, type->size);
    if (summary.shared)
        return stamp | ARC_IMPL_STAMP_SHARED |
               (summary.owner || arc_shared_mode() & ARC_IMPL_CHECKED ? STAMP_BY_CALL : 0);
    return stamp | (type->owner ? ARC_IMPL_STAMP_OWNED : summary.owner ? STAMP_BY_CALL : 0);
}

static void note_owners_in_regions(const arc_type *type) {
    for (const arc_type *level = type; level; level = level->base)
        if (level->owner && arc_storage(level->owner) == ARC_IMPL_REGION)
            __atomic_store_n(&arc_regions_own_types, true, __ATOMIC_RELAXED);
}

void arc_type_prepare(arc_type *type) {
    if (!type)
        arc_raise(ARC_FAULT_BAD_TYPE, NULL, "arc_type_prepare of NULL");
    uintptr_t value = stamp_of(type, arc_summarize(type, SIZE_MAX));
    check_layouts(type);
    note_owners_in_regions(type);
    type->arc_impl_cell = (uintptr_t *)value;
    type->arc_impl_home = (const char *)type + 1;
}

static ARC_NOINLINE ARC_COLD arc_summary summarize_and_remember(const arc_type *type, size_t size) {
    if (!type)
        arc_raise(ARC_FAULT_BAD_TYPE, NULL, "an object was asked for with a NULL type");
    arc_summary summary = arc_summarize(type, size);
    if (is_constant(type) && !arc_impl_read_cell(type)) {
        /* Debug's own check of the tables follows, and says more. */
        if (!ARC_DEBUG)
            check_layouts(type);
        __atomic_store_n(type->arc_impl_cell, stamp_of(type, summary), __ATOMIC_RELAXED);
    }
    return summary;
}

/* Debug reads the descriptor each time, and so finds one that no longer matches its stamp. */
ARC_INLINE arc_summary prepare(const arc_type *type, size_t size) {
    uintptr_t known = !ARC_DEBUG && ARC_LIKELY(type) ? arc_impl_read_cell(type) : 0;
    arc_summary summary = {known & ARC_IMPL_SHAPE,
                           known & ARC_IMPL_STAMP_SHARED ? ARC_TYPE_SHARED : 0, NULL};
    if (ARC_UNLIKELY(!known || size < type->size))
        summary = summarize_and_remember(type, size);
    else if (known & (ARC_IMPL_STAMP_OWNED | STAMP_BY_CALL))
        summary.owner = arc_type_owner(type);
    if (ARC_DEBUG && (known = arc_impl_read_cell(type)) && known != stamp_of(type, summary))
        arc_raise(ARC_FAULT_BAD_TYPE, type, "type %s was changed after %s", arc_type_name(type),
                  is_prepared(type) ? "arc_type_prepare: call that again"
                                    : "its first instance: the table of an ARC_TYPE must not be");
    if (ARC_UNLIKELY(summary.shared && summary.owner))
        arc_publish(summary.owner);
    return summary;
}

arc_summary arc_prepare(const arc_type *type, size_t size) {
    return prepare(type, size);
}

ARC_INLINE void hold_owner(const arc_type *type, arc_header *owner) {
    if (ARC_DEBUG)
        arc_hold(owner, ARC_BY_SLOT);
    else
        arc_impl_retain(owner);
    note_owners_in_regions(type);
}

ARC_INLINE void *bear(arc_block block, size_t size, const arc_type *type, arc_summary summary,
                      arc_tier tier) {
    arc_header *object = block.memory;
    uint32_t mode = summary.shared ? arc_shared_mode() : ARC_BORN_MODE;
    uint32_t references = tier == ARC_TIER_REGION ? 2 : 1;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a NULL type has faulted by now */
    uint32_t longer = size > type->size ? ARC_IMPL_LONGER : 0;
    uint32_t list = block.storage == ARC_IMPL_SMALL ? arc_impl_list_bits(size) : 0;
    *object = (arc_header){type, mode | references, block.storage | longer | list | summary.shape};
    if (ARC_DEBUG && !arc_debug_born(object, size, tier))
        return NULL;
    if (ARC_UNLIKELY(summary.owner))
        hold_owner(type, summary.owner);
    return object;
}

void *arc_bear(arc_block block, size_t size, const arc_type *type, arc_summary summary,
               arc_tier tier) {
    return bear(block, size, type, summary, tier);
}

ARC_INLINE void *try_alloc(const arc_type *type, size_t size, bool unzeroed) {
    arc_summary summary = prepare(type, size);
    arc_block block =
        arc_storage_new(size, unzeroed && !(summary.shape & ARC_IMPL_TABLE) ? type->size : size);
    if (ARC_UNLIKELY(!block.memory))
        return NULL;
    void *object = bear(block, size, type, summary, ARC_TIER_HEAP);
    if (ARC_UNLIKELY(!object))
        arc_storage_free(block.memory, block.storage);
    return object;
}

void *(arc_try_alloc)(const arc_type *type, size_t size) {
    ARC_ENTRY();
    return try_alloc(type, size, false);
}

static ARC_NOINLINE void *alloc_any(const arc_type *type, size_t size) {
    void *object = try_alloc(type, size, false);
    if (ARC_UNLIKELY(!object))
        arc_raise_no_memory(type, size);
    return object;
}

/* What inline code would do comes first, for callers that have none. */
void *(arc_alloc)(const arc_type *type, size_t size) {
    ARC_ENTRY();
    /* NOLINTNEXTLINE(misc-redundant-expression): they differ in other builds */
    if (ARC_DEBUG || ARC_COMPACT || ARC_UNLIKELY(!type || size != type->size))
        return alloc_any(type, size);
    return arc_impl_new_owned(type, arc_impl_read_cell(type), size, alloc_any);
}

void *(arc_alloc_unzeroed)(const arc_type *type, size_t size) {
    ARC_ENTRY();
    void *object = try_alloc(type, size, true);
    if (ARC_UNLIKELY(!object))
        arc_raise_no_memory(type, size);
    return object;
}

void *(arc_try_alloc_unzeroed)(const arc_type *type, size_t size) {
    ARC_ENTRY();
    return try_alloc(type, size, true);
}

void *(arc_try_alloc_flex)(const arc_type *type, size_t offset, size_t element_size, size_t n) {
    ARC_ENTRY();
    return (arc_try_alloc)(type,
                           arc_impl_flex_size(type ? type->size : 0, offset, element_size, n));
}

void *(arc_alloc_flex)(const arc_type *type, size_t offset, size_t element_size, size_t n) {
    ARC_ENTRY();
    return (arc_alloc)(type, arc_impl_flex_size(type ? type->size : 0, offset, element_size, n));
}

static void *init_in(void *memory, const arc_type *type, uint32_t storage, arc_tier tier) {
    arc_summary summary = arc_prepare(type, SIZE_MAX);
    if (!arc_impl_is_object(memory))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, type,
                  "the storage for a %s, %p, is NULL or not 8-byte aligned", arc_type_name(type),
                  memory);
    memset(memory, 0, type->size);
    if (!arc_bear((arc_block){memory, storage}, type->size, type, summary, tier))
        arc_raise_no_memory(type, type->size);
    return memory;
}

void *(arc_init)(void *memory, const arc_type *type) {
    ARC_ENTRY();
    return init_in(memory, type, ARC_IMPL_CALLER, ARC_TIER_HEAP);
}

void arc_require_private_type(const arc_type *type, const char *where) {
    if (type && arc_summarize(type, SIZE_MAX).shared)
        arc_raise(ARC_FAULT_BAD_TYPE, type, "a %s is born shared, so it cannot be made %s",
                  arc_type_name(type), where);
}

void *arc_local_begin(void *memory, const arc_type *type) {
    ARC_ENTRY();
    arc_require_private_type(type, "on the stack");
    arc_allow_inline();
    return init_in(memory, type, ARC_IMPL_STACK, ARC_TIER_STACK);
}

void arc_free(void *object) {
    ARC_ENTRY();
    if (!object)
        return;
    if (!arc_info_is_dying(arc_info(object)))
        arc_raise_about(ARC_FAULT_BAD_ARGUMENT, object,
                        "arc_free of a live %s: it is for reclaim hooks; use arc_release",
                        arc_name_of(object));
    arc_storage_free(object, arc_storage(object));
}
