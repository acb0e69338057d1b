/* Not API: observing and loading a private target, which one thread alone can reach and which
 * therefore needs no lock. The layouts here are ABI. */
#ifndef ARCRT_INLINE_WEAK_H
#define ARCRT_INLINE_WEAK_H

/* An observer's bits are zero, or the address of an ARC_STATIC object, or
 *     generation << 32 | index << 4 | ARC_IMPL_WEAK_ENTRY.
 * Generations are even, and not 0. The target lives while its entry's state is that generation (a
 * private target) or that generation plus one (a shared one). */
#define ARC_IMPL_WEAK_ENTRY 0x1U

typedef struct arc_impl_links {
    uint32_t entry;
    uint32_t batch;
} arc_impl_links;

typedef struct arc_impl_entry {
    __extension__ union {
        arc_header *target;
        arc_impl_links next; /* of a free entry; index 0 ends a list */
    };
    uint32_t state;
    uint16_t lock;
    uint16_t shape;
} arc_impl_entry;

/* A chunk takes 512 KiB of address space, all of which a program that locks its memory pays for. */
#define ARC_IMPL_CHUNK_BITS 15
#define ARC_IMPL_CHUNKS ((ARC_IMPL_INDEX >> ARC_IMPL_CHUNK_BITS) + 1)

/* Chunks of entries, which never move. A page of them that is not in use may read as zeros. */
ARC_API arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];

/* Most programs never fill the first chunk, whose address need not wait for the index. */
ARC_IMPL_INLINE arc_impl_entry *arc_impl_entry_at(uint32_t index) {
    if (ARC_IMPL_LIKELY(index < 1U << ARC_IMPL_CHUNK_BITS))
        return &arc_impl_registry[0][index];
    return &arc_impl_registry[index >> ARC_IMPL_CHUNK_BITS][index % (1U << ARC_IMPL_CHUNK_BITS)];
}

/* From an observer's low half, in which the index is already scaled by the size of an entry. */
ARC_IMPL_INLINE arc_impl_entry *arc_impl_entry_named(uint32_t low) {
    if (ARC_IMPL_LIKELY(low < sizeof(arc_impl_entry) << ARC_IMPL_CHUNK_BITS))
        return (arc_impl_entry *)((uintptr_t)arc_impl_registry[0] + low - ARC_IMPL_WEAK_ENTRY);
    return arc_impl_entry_at(low >> 4);
}

/* Takes the first of the thread's free entries, which must have one, for an unobserved target.
 * Returns the info that says so, for the caller to store. It is a macro since the type of
 * arc_impl_self() may have no name. */
#define ARC_IMPL_TAKE_ENTRY(thread, object, info)                                                  \
    __extension__({                                                                                \
        uint32_t arc_impl_index = (thread)->first_entry;                                           \
        arc_impl_entry *arc_impl_taken = arc_impl_entry_at(arc_impl_index);                        \
        (thread)->first_entry = arc_impl_taken->next.entry;                                        \
        (thread)->entry_room++;                                                                    \
        arc_impl_taken->target = (object);                                                         \
        arc_impl_taken->shape = (uint16_t)(info);                                                  \
        (ARC_IMPL_STORAGE & (info)) | ARC_IMPL_OBSERVED | arc_impl_index;                          \
    })

/* Atomic, since a dead observer's entry may be serving another thread by now. Relaxed: a match
 * is either this thread's own write, or is checked again under the entry's lock. */
ARC_IMPL_INLINE uint32_t arc_impl_entry_state(const arc_impl_entry *entry) {
    return __atomic_load_n(&entry->state, __ATOMIC_RELAXED);
}

ARC_IMPL_INLINE uint64_t arc_impl_weak_bits(uint32_t index, uint32_t generation) {
    return (uint64_t)generation << 32 | index << 4 | ARC_IMPL_WEAK_ENTRY;
}

/* An observer's bits, for atomic access. A plain uint64_t may be aligned to only 4 bytes, for which
 * clang would call libatomic. */
typedef uint64_t arc_impl_bits __attribute__((aligned(8)));

/* The target of the observer in `slot` if it is private and alive, and otherwise NULL. */
ARC_IMPL_INLINE arc_header *arc_impl_private_target(const uint64_t *slot) {
    /* Acquire: pairs with the store of the slot, which follows the making of the entry. */
    uint64_t bits = __atomic_load_n((const arc_impl_bits *)slot, __ATOMIC_ACQUIRE);
    if (!ARC_IMPL_LIKELY(bits & ARC_IMPL_WEAK_ENTRY))
        return NULL;
    const arc_impl_entry *entry = arc_impl_entry_named((uint32_t)bits);
    if (!ARC_IMPL_LIKELY(arc_impl_entry_state(entry) == (uint32_t)(bits >> 32)))
        return NULL;
    if (!entry->target)
        __builtin_unreachable();
    return entry->target;
}

ARC_IMPL_INLINE arc_weak arc_impl_weak_make(const void *target) {
    arc_weak weak = {0};
    if (!target)
        return weak;
    if (!ARC_IMPL_LIKELY(arc_impl_is_plain(target)))
        return arc_weak_make(target);
    arc_header *header = arc_impl_header(target);
    uint32_t info = header->info;
    if (!(info & ARC_IMPL_OBSERVED)) {
        __extension__ ARC_IMPL_VAR thread = arc_impl_self();
        if (!ARC_IMPL_LIKELY(info < ARC_IMPL_DYING && thread->first_entry))
            return arc_weak_make(target);
        header->info = info = ARC_IMPL_TAKE_ENTRY(thread, header, info);
    }
    uint32_t index = info & ARC_IMPL_INDEX;
    weak.bits = arc_impl_weak_bits(index, arc_impl_entry_state(arc_impl_entry_at(index)));
    return weak;
}

ARC_IMPL_INLINE void arc_impl_weak_store(const void *owner, arc_weak *slot, const void *target) {
    if (ARC_IMPL_LIKELY(owner && arc_impl_is_plain(owner)))
        *slot = arc_impl_weak_make(target);
    else
        arc_weak_store_at(owner, slot, target);
}

ARC_IMPL_INLINE void arc_impl_unowned_store(const void *owner, arc_unowned *slot,
                                            const void *target) {
    if (ARC_IMPL_LIKELY(owner && arc_impl_is_plain(owner)))
        slot->bits = arc_impl_weak_make(target).bits;
    else
        arc_unowned_store_at(owner, slot, target);
}

/* A new reference, or NULL if the library must be asked. */
ARC_IMPL_INLINE void *arc_impl_load_private(const uint64_t *slot) {
    arc_header *target = arc_impl_private_target(slot);
    if (!ARC_IMPL_LIKELY(target && target->count < ARC_IMPL_LIMIT))
        return NULL;
    target->count++;
    return target;
}

ARC_IMPL_INLINE void *arc_impl_weak_load(const arc_weak *slot) {
    void *target = arc_impl_load_private(&slot->bits);
    if (ARC_IMPL_LIKELY(target))
        return target;
    return arc_impl_framed(arc_weak_load(slot));
}

ARC_IMPL_INLINE void *arc_impl_unowned_load(const arc_unowned *slot, const char *file, int line) {
    void *target = arc_impl_load_private(&slot->bits);
    if (ARC_IMPL_LIKELY(target))
        return target;
    return arc_impl_framed(arc_unowned_load_from(slot, file, line));
}

#define ARC_IMPL_OBSERVE(store, type, owner, field, target)                                        \
    __extension__({                                                                                \
        ARC_IMPL_VAR arc_impl_observer = (owner);                                                  \
        ARC_IMPL_CHECK_HANDLE(target);                                                             \
        const void *arc_impl_target = (target);                                                    \
        (void)ARC_IMPL_CHECK_TYPE(arc_impl_observer->field, type);                                 \
        store(arc_impl_observer, &arc_impl_observer->field, arc_impl_target);                      \
    })

#endif
