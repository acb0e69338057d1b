/* Not API: allocation from the thread's free lists. It needs the type's stamp, which the compiler
 * works out if it can see the descriptor, and which is otherwise read from the descriptor's cell.
 */
#ifndef ARCRT_INLINE_ALLOC_H
#define ARCRT_INLINE_ALLOC_H

#include <arcrt/inline/count.h>

/* Not a shape: the library must make this object. */
#define ARC_IMPL_NO_SHAPE 0x10000U

/* The shape so far, with the next field in table order added. A mask holds only fields whose
 * table order is their address order. */
ARC_IMPL_INLINE uint32_t arc_impl_add_field(uint32_t shape, const arc_field *field) {
    size_t word = (field->offset - sizeof(arc_header)) / sizeof(void *);
    if (field->kind == ARC_FIELD_WEAK || field->kind == ARC_FIELD_UNOWNED)
        return shape | ARC_IMPL_OBSERVES;
    if (field->kind == ARC_FIELD_STRONG && !(shape & ARC_IMPL_TABLE) &&
        word < ARC_IMPL_MASK_WORDS && field->offset % sizeof(void *) == 0 &&
        (shape & ARC_IMPL_MASK) >> word == 0)
        return shape | 1U << word;
    return (shape & ~ARC_IMPL_MASK) | ARC_IMPL_TABLE;
}

ARC_IMPL_INLINE bool arc_impl_has_hooks(const arc_type *level) {
    return level->finalize || level->clear || level->traverse || level->reclaim || level->owner;
}

/* Written without a loop, so that it folds to a constant or to nothing. */
#define ARC_IMPL_FOLD_FIELD(i)                                                                     \
    shape = (i) < level->field_count ? arc_impl_add_field(shape, &level->fields[i]) : shape
#define ARC_IMPL_FOLD_FOUR(i)                                                                      \
    (ARC_IMPL_FOLD_FIELD(i), ARC_IMPL_FOLD_FIELD((i) + 1), ARC_IMPL_FOLD_FIELD((i) + 2),           \
     ARC_IMPL_FOLD_FIELD((i) + 3))

ARC_IMPL_INLINE uint32_t arc_impl_fold_level(uint32_t shape, const arc_type *level) {
    if (level->field_count > 8 || (level->field_count && !level->fields) || level->owner ||
        (level->flags & ARC_TYPE_SHARED))
        return ARC_IMPL_NO_SHAPE;
    ARC_IMPL_FOLD_FOUR(0);
    ARC_IMPL_FOLD_FOUR(4);
    return arc_impl_has_hooks(level) ? shape | ARC_IMPL_HOOKS : shape;
}

/* A type's *stamp* is the info of a small instance of the type's own size, with every LIST bit set
 * if that size is not small. The top bit of the word says that instances are born shared, and
 * OWNED that they are private and retain the descriptor's own `owner`. Any other bit says that the
 * library must make them. Zero is a stamp that is not known. */
#define ARC_IMPL_STAMP_SHARED (UINTPTR_MAX / 2 + 1)
#define ARC_IMPL_STAMP_OWNED 0x1000000U

ARC_IMPL_INLINE uintptr_t arc_impl_stamp_for(uint32_t shape, size_t size) {
    return shape | (size <= ARC_IMPL_SMALL_MAX ? arc_impl_list_bits(size) : ARC_IMPL_LIST);
}

/* The stamp in the descriptor's cell. */
ARC_IMPL_INLINE uintptr_t arc_impl_read_cell(const arc_type *type) {
    uintptr_t away = (uintptr_t)type->arc_impl_home - (uintptr_t)type;
    if (ARC_IMPL_LIKELY(away == 0))
        return __atomic_load_n(type->arc_impl_cell, __ATOMIC_RELAXED);
    return away == 1 ? (uintptr_t)type->arc_impl_cell : 0;
}

/* The same, but a constant if the compiler can work it out. */
ARC_IMPL_INLINE uintptr_t arc_impl_stamp(const arc_type *type) {
#if defined(__OPTIMIZE__) && !defined(__clang_analyzer__)
    if (__builtin_constant_p(type->size) && type->size >= sizeof(arc_header)) {
        uint32_t shape = 0;
        if (type->base)
            shape = type->base->base ? ARC_IMPL_NO_SHAPE : arc_impl_fold_level(0, type->base);
        shape = arc_impl_fold_level(shape, type);
        if (__builtin_constant_p(shape) && shape < ARC_IMPL_NO_SHAPE)
            return arc_impl_stamp_for(shape, type->size);
    }
#endif
    return arc_impl_read_cell(type);
}

/* gcc decides what to inline before it drops a fold that came to nothing, and so would take the
 * program's constructors for huge. So there is no fold for a descriptor that has ARC_DECLARE's
 * attribute and lacks ARC_TYPE's. */
#ifdef ARC_IMPL_MARKS_DECLARATIONS
#define ARC_IMPL_STAMP(type)                                                                       \
    (__builtin_has_attribute(type, __nocommon__) && !__builtin_has_attribute(type, __unused__)     \
         ? arc_impl_read_cell(&type)                                                               \
         : arc_impl_stamp(&type))
#else
#define ARC_IMPL_STAMP(type) arc_impl_stamp(&type)
#endif

/* The shape of a type whose instances inline code may make as private ones, or else NO_SHAPE. */
ARC_IMPL_INLINE uintptr_t arc_impl_shape(const arc_type *type) {
    uintptr_t stamp = arc_impl_stamp(type);
    return ARC_IMPL_LIKELY(stamp - (1U << ARC_IMPL_LIST_SHIFT) < ARC_IMPL_LIST)
               ? stamp & ARC_IMPL_SHAPE
               : ARC_IMPL_NO_SHAPE;
}

/* Zeroes whole grains. The empty asm hides the size, or gcc emits a slow string instruction. */
ARC_IMPL_INLINE void arc_impl_zero(char *start, size_t size) {
    if (__builtin_constant_p(size)) {
        __builtin_memset(start, 0, size);
    } else if (size <= (size_t)4 * ARC_IMPL_GRAIN) {
        for (char *end = start + size; start < end; start += ARC_IMPL_GRAIN) {
            __builtin_memset(start, 0, ARC_IMPL_GRAIN);
            __asm__("" : "+r"(start));
        }
    } else {
        __asm__("" : "+r"(size));
        __builtin_memset(start, 0, size);
    }
}

/* Makes `size` bytes an object. `size` is a whole number of grains. */
ARC_IMPL_INLINE void *arc_impl_format(void *memory, size_t size, const arc_type *type,
                                      uint32_t count, uint32_t info) {
    arc_header *header = (arc_header *)memory;
    uint64_t words = (uint64_t)info << 32 | count;
    __builtin_memcpy(header, &type, sizeof(void *));
    __builtin_memcpy(&header->count, &words, sizeof words);
    arc_impl_zero((char *)(header + 1), size - sizeof *header);
    return memory;
}

/* A block of the class that holds `size` bytes, or NULL when the thread's list is empty. */
ARC_IMPL_INLINE void *arc_impl_pop(size_t size) {
    __extension__ ARC_IMPL_VAR list = &arc_impl_self()->free[arc_impl_round(size) / ARC_IMPL_GRAIN];
    void *block = *list;
    if (ARC_IMPL_LIKELY(block))
        *list = *(arc_impl_slot *)block;
    return block;
}

/* Gives a value that came by either of two paths one origin. gcc would otherwise warn a caller of
 * setjmp that longjmp might clobber it. */
ARC_IMPL_INLINE void *arc_impl_joined(void *object) {
#ifndef __clang__
    __asm__ __volatile__("" : "+r"(object));
#endif
    return object;
}

/* Makes a block an object of that stamp, and zeroes the first `size` bytes of it. */
ARC_IMPL_INLINE void *arc_impl_format_stamped(void *block, size_t size, const arc_type *type,
                                              uintptr_t stamp) {
    uint64_t words = (uint64_t)stamp << 32 | (uint64_t)stamp >> 32 | 1;
    return arc_impl_format(block, size, type, (uint32_t)words, (uint32_t)(words >> 32));
}

/* Whether the stamp is for inline code, and for a small type of about `size` bytes. */
ARC_IMPL_INLINE bool arc_impl_stamp_fits(uintptr_t stamp, size_t size) {
    return size - 1 < ARC_IMPL_SMALL_MAX &&
           ARC_IMPL_LIKELY((uint32_t)stamp >> ARC_IMPL_LIST_SHIFT ==
                           arc_impl_round(size) / ARC_IMPL_GRAIN);
}

typedef void *arc_impl_maker(const arc_type *type, size_t size);

/* An object of the type's own size. */
ARC_IMPL_INLINE void *arc_impl_new(const arc_type *type, uintptr_t stamp, size_t size,
                                   arc_impl_maker *otherwise) {
    void *block = ARC_IMPL_LIKELY(arc_impl_stamp_fits(stamp, size)) ? arc_impl_pop(size) : NULL;
    return arc_impl_joined(ARC_IMPL_LIKELY(block)
                               ? arc_impl_format_stamped(block, arc_impl_round(size), type, stamp)
                               : arc_impl_framed(otherwise(type, size)));
}

/* Makes a block an object of `size` bytes, whose type has `least`. With `unzeroed`, the bytes
 * between the two may be left as they were. */
ARC_IMPL_INLINE void *arc_impl_format_longer(char *block, const arc_type *type, uintptr_t stamp,
                                             size_t least, size_t size, bool unzeroed) {
    size_t rounded = arc_impl_round(size);
#ifndef __OPTIMIZE__
    __asm__("" : "+r"(rounded)); /* gcc would warn of a huge constant, which never comes here */
#endif
    stamp += (rounded - arc_impl_round(least)) / ARC_IMPL_GRAIN << ARC_IMPL_LIST_SHIFT;
    stamp |= size > least ? ARC_IMPL_LONGER : 0;
    if (!unzeroed || !ARC_IMPL_LIKELY(!(stamp & ARC_IMPL_TABLE)))
        return arc_impl_format_stamped(block, rounded, type, stamp);
    __builtin_memset(block + rounded - ARC_IMPL_GRAIN, 0, ARC_IMPL_GRAIN);
    return arc_impl_format_stamped(block, arc_impl_round(least), type, stamp);
}

/* A new object of that kind. */
ARC_IMPL_INLINE void *arc_impl_new_longer(const arc_type *type, uintptr_t stamp, size_t least,
                                          size_t size, bool unzeroed, arc_impl_maker *otherwise) {
    /* The other two tests imply the first, but gcc does not see that and would warn. */
    bool fits = !(__builtin_constant_p(size) && size > ARC_IMPL_SMALL_MAX) &&
                ARC_IMPL_LIKELY(arc_impl_stamp_fits(stamp, least)) &&
                ARC_IMPL_LIKELY(size - least <= ARC_IMPL_SMALL_MAX - least);
    char *block = fits ? (char *)arc_impl_pop(size) : NULL;
    return arc_impl_joined(ARC_IMPL_LIKELY(block)
                               ? arc_impl_format_longer(block, type, stamp, least, size, unzeroed)
                               : arc_impl_framed(otherwise(type, size)));
}

/* As arc_impl_new, for a type that may have an owner, as those that are built at run time do. */
ARC_IMPL_INLINE void *arc_impl_new_owned(const arc_type *type, uintptr_t stamp, size_t size,
                                         arc_impl_maker *otherwise) {
    uintptr_t info = stamp & ~(uintptr_t)ARC_IMPL_STAMP_OWNED;
    void *block = ARC_IMPL_LIKELY(arc_impl_stamp_fits(info, size)) ? arc_impl_pop(size) : NULL;
    if (!ARC_IMPL_LIKELY(block))
        return arc_impl_framed(otherwise(type, size));
    if (info != stamp)
        arc_impl_retain(type->owner);
    return arc_impl_format_stamped(block, arc_impl_round(size), type, info);
}

/* An object of any size and descriptor, which may be NULL. */
ARC_IMPL_INLINE void *arc_impl_alloc(const arc_type *type, size_t size, bool unzeroed,
                                     arc_impl_maker *otherwise) {
    return arc_impl_joined(!ARC_IMPL_LIKELY(type) ? arc_impl_framed(otherwise(type, size))
                           : ARC_IMPL_LIKELY(size == type->size)
                               ? arc_impl_new_owned(type, arc_impl_stamp(type), size, otherwise)
                               : arc_impl_new_longer(type, arc_impl_stamp(type), type->size, size,
                                                     unzeroed, otherwise));
}

/* SIZE_MAX on overflow, which allocation refuses. */
ARC_IMPL_INLINE size_t arc_impl_flex_size(size_t least, size_t offset, size_t element_size,
                                          size_t n) {
    size_t size = 0;
    if (__builtin_mul_overflow(element_size, n, &size) ||
        __builtin_add_overflow(size, offset, &size))
        return SIZE_MAX;
    return size < least ? least : size;
}

#define ARC_IMPL_FLEX_SIZE(T, member, n)                                                           \
    arc_impl_flex_size(sizeof(T), ARC_IMPL_ARRAY_OFFSET(T, member),                                \
                       sizeof(__typeof__(((T *)0)->member[0])), n)

#define ARC_IMPL_NEW(T, type, otherwise)                                                           \
    ((T *)arc_impl_new(&type, ARC_IMPL_STAMP(type), sizeof(T), otherwise))
#define ARC_IMPL_NEW_FLEX(T, type, member, n, unzeroed, otherwise)                                 \
    ((T *)arc_impl_new_longer(&type, ARC_IMPL_STAMP(type), sizeof(T),                              \
                              ARC_IMPL_FLEX_SIZE(T, member, n), unzeroed, otherwise))

#endif
