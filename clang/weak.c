/* __weak variables. Each is an arc_weak, so it needs no call to be copied, moved or dropped.
 *
 * A block literal cannot be observed. An immortal stand-in that holds its address is observed in
 * its place; there is one for each address, in a table that only grows. */
#include "adapter.h"

/* ThreadSanitizer cannot see the atomics of an uninstrumented library, so it is told of them. These
 * two are NULL in a program without it. The runtime, too, names a slot to it by its address. */
#define OPTIONAL(name) __asm__(#name) __attribute__((weak, visibility("default")))
void arc_clang_tsan_acquire(const void *address) OPTIONAL(__tsan_acquire);
void arc_clang_tsan_release(const void *address) OPTIONAL(__tsan_release);

static void tell_of_acquire(const void *address) {
    if (arc_clang_tsan_acquire)
        arc_clang_tsan_acquire(address);
}

static void tell_of_release(const void *address) {
    if (arc_clang_tsan_release)
        arc_clang_tsan_release(address);
}

typedef struct literal {
    arc_header arc;
    void *address;
    struct literal *next;
} literal;

static const arc_type literal_arc_type = {
    .name = "block_literal", .size = sizeof(literal), .flags = ARC_TYPE_SHARED};

enum {
    BUCKETS = 251
};

static literal *stand_ins[BUCKETS];

/* Acquire and release on a bucket, so that whoever finds a stand-in sees its members. */
static literal *arc_clang_stand_in(void *address) {
    literal **bucket = &stand_ins[(uintptr_t)address % BUCKETS];
    for (;;) {
        literal *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
        tell_of_acquire(bucket);
        for (literal *known = first; known; known = known->next)
            if (known->address == address)
                return known;
        literal *made = arc_new(literal);
        made->address = address;
        made->next = first;
        tell_of_release(bucket);
        if (__atomic_compare_exchange_n(bucket, &first, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return arc_make_immortal(made);
        arc_release(made);
    }
}

void *objc_storeWeak(arc_weak *slot, void *value) {
    void *target = value && arc_clang_is_literal(value) ? arc_clang_stand_in(value) : value;
    arc_weak_store_at(NULL, slot, target);
    /* A dying target has no observer. The slot cannot tell, since other threads may store to it. */
    return arc_weak_make(target).bits ? value : NULL;
}

void *objc_initWeak(arc_weak *slot, void *value) {
    return objc_storeWeak(slot, value);
}

void *objc_loadWeakRetained(arc_weak *slot) {
    void *target = arc_weak_load(slot);
    if (arc_type_of(target) != &literal_arc_type)
        return target;
    void *address = ((literal *)target)->address;
    arc_release(target);
    return address;
}

void *objc_loadWeak(arc_weak *slot) {
    return objc_autorelease(objc_loadWeakRetained(slot));
}

/* A load and a store, ordered as arc_weak_load and objc_storeWeak are. This and objc_moveWeak never
 * follow the bits, which cell.c relies on. */
void objc_copyWeak(arc_weak *to, arc_weak *from) {
    uint64_t bits = __atomic_load_n(&from->bits, __ATOMIC_ACQUIRE);
    tell_of_acquire(from);
    tell_of_release(to);
    __atomic_store_n(&to->bits, bits, __ATOMIC_RELEASE);
}

void objc_moveWeak(arc_weak *to, arc_weak *from) {
    objc_copyWeak(to, from);
}

void objc_destroyWeak(arc_weak *slot) {
    (void)slot;
}
