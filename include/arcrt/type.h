/* The object header, and the descriptors that tell the runtime where an object's edges are. */
#ifndef ARCRT_TYPE_H
#define ARCRT_TYPE_H

#include <arcrt/inline/language.h>

#include <stdio.h>

typedef struct arc_type arc_type;

/* The first member of every object, named `arc`. Its contents belong to the runtime. */
typedef struct arc_header {
    const arc_type *type;
    uint32_t count __attribute__((aligned(8)));
    uint32_t info;
} arc_header;

/* Observers (arcrt/weak.h): plain values that may be copied, moved or dropped with no call.
 * All zero bits is empty. */
typedef struct arc_weak {
    uint64_t bits __attribute__((aligned(8)));
} arc_weak;

typedef struct arc_unowned {
    uint64_t bits __attribute__((aligned(8)));
} arc_unowned;

typedef enum arc_field_kind {
    ARC_FIELD_STRONG = 1,
    ARC_FIELD_STRONG_ARRAY = 2,
    ARC_FIELD_STRONG_BUFFER = 3,
    ARC_FIELD_ATOMIC = 4,
    ARC_FIELD_WEAK = 5,
    ARC_FIELD_UNOWNED = 6,
    ARC_FIELD_STRONG_WHEN = 7,
    ARC_FIELD_STRONG_BOXED = 8,
    ARC_FIELD_EMBEDDED = 9,
    ARC_FIELD_EMBEDDED_ARRAY = 10,
    ARC_FIELD_EMBEDDED_BUFFER = 11
} arc_field_kind;

/* One entry of a field table. The ARC_STRONG family of macros fills it in. The kinds of
 * arcrt/value.h give some members another meaning:
 *
 *   STRONG_WHEN    length_size is an ARC_TAG_AT, and length_offset an ARC_TAG_RANGE
 *   STRONG_BOXED   length_size is the number of address bits, and length_offset an ARC_TAG_RANGE
 *   EMBEDDED...    target is the layout */
typedef struct arc_field {
    const char *name ARC_IMPL_ZERO;
    uint32_t kind ARC_IMPL_ZERO;        /* an arc_field_kind */
    uint32_t length_size ARC_IMPL_ZERO; /* arrays and buffers: 1, 2, 4 or 8 bytes */
    size_t offset ARC_IMPL_ZERO;        /* from the start of the object; pointer-aligned */
    /* Arrays and buffers: where the length member is. */
    uint64_t length_offset __attribute__((aligned(8))) ARC_IMPL_ZERO;
    const arc_type *target ARC_IMPL_ZERO; /* what the field may own, or NULL for anything */
} arc_field;

/* Instances are born published, and publish the type's owner. */
#define ARC_TYPE_SHARED 0x1U
/* Tells arc_type_lint that cycles are expected. It changes no behaviour and hides no leak. */
#define ARC_TYPE_ALLOW_CYCLE 0x2U

/* Limits on a type together with its bases. Making an instance past either is a fault. A layout,
 * with those inside it counted at each use, has the same limit on its fields. */
#define ARC_MAX_FIELDS 8191
#define ARC_MAX_TYPE_DEPTH 63

typedef struct arc_visitor arc_visitor;

/* A type descriptor. It is plain data, so it may be built at run time: zero it, then fill it in.
 * It must not change or go away while an instance lives; `owner` can see to that. Debug
 * checks that it is well formed.
 *
 * Every hook is optional, and must return: no longjmp, exception or thread exit may leave one. What
 * a hook releases dies at once, unless the stack is short (arcrt/context.h) or a scope is open.
 * With a `base`, the base's fields come first and its flags apply; traverse, finalize and clear
 * run for each level, derived first; of the owner and the other hooks, the most derived counts. */
struct arc_type {
    const char *name ARC_IMPL_ZERO;
    size_t size ARC_IMPL_ZERO; /* of an instance, header included */
    const arc_type *base ARC_IMPL_ZERO;
    const arc_field *fields ARC_IMPL_ZERO;
    size_t field_count ARC_IMPL_ZERO;
    uintptr_t flags ARC_IMPL_ZERO;

    /* An object, such as the class that holds this descriptor. Each instance has a strong edge to
     * it until after `reclaim`. It must itself keep the owners of the bases alive. */
    void *owner ARC_IMPL_ZERO;

    /* Reports each edge that is not in the table to arc_visit, once for each count held, or to
     * arc_visit_weak or arc_visit_unowned. It has no side effects, but may retain and release in
     * balance. */
    void (*traverse)(const void *self, arc_visitor *visitor) ARC_IMPL_ZERO;

    /* Runs once, at count zero, after observers are invalidated and before any field is released.
     * It may use the whole API, but a reference to `self` that outlives it is a fault. An owner
     * that is dying with it may be read through a plain pointer, but not changed or kept: the
     * slots that it has released are NULL, and the others have their values. That does not hold
     * for a stack or region owner whose children wait, in a defer scope or on a short stack. With
     * no memory left, a distant owner's slot may still point to its dying child; and on a short
     * stack as well, an owner may have gone on as far as its clear hook. */
    void (*finalize)(void *self) ARC_IMPL_ZERO;

    /* Empties, then releases, exactly the strong edges that this level's `traverse` reports.
     * A second call does nothing. Required where there are such edges. */
    void (*clear)(void *self) ARC_IMPL_ZERO;

    /* Returns the storage, in place of arc_free. Not called for an ARC_LOCAL. */
    void (*reclaim)(void *self) ARC_IMPL_ZERO;

    /* Writes a short label for leak reports, as snprintf would. It has no side effects. */
    void (*describe)(const void *self, char *buffer, size_t size) ARC_IMPL_ZERO;

    /* Frees the block of a buffer field, in place of free. It runs once for each buffer that
     * is not NULL, after the elements of all of them are released and before any length is zeroed.
     */
    void (*free_buffer)(void *self, void *buffer) ARC_IMPL_ZERO;

    /* The bytes of other memory that the object owns, apart from its buffers, by which leak reports
     * rank it and a collector paces itself. It has no side effects. */
    size_t (*extra_size)(const void *self) ARC_IMPL_ZERO;

    /* ARC_TYPE and arc_type_prepare fill these in. Otherwise they are zero. */
    const void *arc_impl_home ARC_IMPL_ZERO;
    uintptr_t *arc_impl_cell ARC_IMPL_ZERO;

    /* Writes the name of the instance's class in a script, as snprintf would. Unless that is empty,
     * reports and snapshots use it in place of `name`. It has no side effects. C++'s ARC_TYPE
     * cannot set this member, because of its place: build that descriptor at run time. */
    void (*class_name)(const void *self, char *buffer, size_t size) ARC_IMPL_ZERO;
};

/* ARC_TYPE(T, initializers...) defines `const arc_type T_arc_type` for the struct T, whose first
 * member is `arc_header arc`. The designated initializers may be left out; C++ wants them in the
 * members' order. `static ARC_TYPE(...)` keeps the descriptor to its file. It is neither
 * thread-local nor a member of a class. A table of the program's own must not change once the type
 * has had an instance; Debug checks that. */
#define ARC_TYPE(...) ARC_IMPL_TYPE(__VA_ARGS__, )

/* ARC_SUBTYPE(T, Base, initializers...) does the same for a struct that starts with a Base. */
#define ARC_SUBTYPE(T, ...) ARC_IMPL_SUBTYPE(T, __VA_ARGS__, )

/* Declares T's descriptor, for a header. In C++ it must precede an exported ARC_TYPE. */
#define ARC_DECLARE(T) extern ARC_IMPL_DECLARED const arc_type T##_arc_type

/* The field table, as an initializer. Fields are released in this order. An entry whose member is
 * of the wrong kind for its macro does not compile. */
#define ARC_FIELDS(...)                                                                            \
    .fields = (const arc_field[]){__VA_ARGS__},                                                    \
    .field_count = sizeof((const arc_field[]){__VA_ARGS__}) / sizeof(arc_field)

/* Owns any object, or holds NULL or an immediate: a word with any of its low three bits set. */
#define ARC_STRONG(T, f) ARC_IMPL_STRONG(T, f, NULL)

/* Owns a U or a subtype of U. Debug checks that, and arc_type_lint relies on it. */
#define ARC_STRONG_OF(T, f, U) ARC_IMPL_STRONG(T, f, &U##_arc_type)

/* An inline or flexible array of strong fields. The integer member `length` says how many are in
 * use; the runtime reads no others. */
#define ARC_STRONG_ARRAY(T, items, length) ARC_IMPL_RUN(T, items, length, ARRAY)

/* The same in a block from malloc or arc_buffer_alloc, which the runtime frees after releasing the
 * elements. With a free_buffer hook, it may come from anywhere. */
#define ARC_STRONG_BUFFER(T, items, length) ARC_IMPL_RUN(T, items, length, BUFFER)

/* An arc_atomic, an arc_weak and an arc_unowned member. */
#define ARC_ATOMIC(T, f) ARC_IMPL_WRAPPED(T, f, ARC_FIELD_ATOMIC, arc_atomic)
#define ARC_WEAK(T, f) ARC_IMPL_WRAPPED(T, f, ARC_FIELD_WEAK, arc_weak)
#define ARC_UNOWNED(T, f) ARC_IMPL_WRAPPED(T, f, ARC_FIELD_UNOWNED, arc_unowned)

/* Lets arc_alloc make instances of a descriptor that was built at run time with no call. Call it
 * last, before other threads see the descriptor, and again on any copy or after any change. It
 * faults if the type is past a limit. */
ARC_API void arc_type_prepare(arc_type *type);

/* For a traverse hook. `child` may be NULL or an immediate. `name` says what kind of edge it is
 * ("value", not the key), since it becomes part of a leak's signature; it is copied. */
ARC_API void arc_visit(arc_visitor *visitor, const void *child, const char *name);
ARC_API void arc_visit_weak(arc_visitor *visitor, const arc_weak *slot, const char *name);
ARC_API void arc_visit_unowned(arc_visitor *visitor, const arc_unowned *slot, const char *name);
#define arc_visit(visitor, child, name)                                                            \
    (ARC_IMPL_CHECK_HANDLE(child), arc_impl_visit(visitor, (const void *)(child), name))

/* Calls `visit` for each strong edge from `object` to an object: those of its table in order, then
 * those that traverse hooks report, and last the one to its type's owner, named "(owner)". `child`
 * is borrowed. `name`, such as "slots[].value", lasts until `visit` returns; a path is cut at 255
 * bytes. `visit` may walk on into the child, but must not change `object`. NULL and immediates have
 * no edges. */
ARC_API void arc_each_edge(const void *object,
                           void (*visit)(void *child, const char *name, void *context),
                           void *context);

/* Finds which of `types` can lie on an all-strong cycle and lack ARC_TYPE_ALLOW_CYCLE, prints a
 * path for each to `out` (unless NULL), and returns how many. Untyped strong fields and traverse
 * hooks may lead anywhere. A typed field leads to its target and to the target's subtypes among
 * `types` and the types that they name. The time is linear in the types, their fields and what is
 * printed; to keep it so, a path among very many types need not be the shortest. Works in both
 * profiles; no memory is a fault. */
ARC_API size_t arc_type_lint(const arc_type *const *types, size_t count, FILE *out);

#include <arcrt/inline/descriptor.h>
#include <arcrt/inline/visit.h>

#endif
