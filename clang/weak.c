/* __weak variables. Each is an arc_weak, so it needs no call to be copied, moved or dropped.
 *
 * A block literal cannot be observed. An immortal stand-in that holds its address is observed in
 * its place; there is one for each address, in a table that only grows. */
#include "adapter.h"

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
        for (literal *known = first; known; known = known->next)
            if (known->address == address)
                return known;
        literal *made = arc_new(literal);
        made->address = address;
        made->next = first;
        if (__atomic_compare_exchange_n(bucket, &first, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return arc_make_immortal(made);
        arc_release(made);
    }
}

void *objc_storeWeak(arc_weak *slot, void *value) {
    void *target = value && arc_clang_is_literal(value) ? arc_clang_stand_in(value) : value;
    arc_weak observer = arc_weak_make(arc_publish(target));
    /* Release, as in arc_weak_store_at, which would not say whether the target is dying. */
    __atomic_store_n(&slot->bits, observer.bits, __ATOMIC_RELEASE);
    return observer.bits ? value : NULL;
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

/* Acquire: pairs with objc_storeWeak. These two never follow the bits, which cell.c relies on. */
void objc_copyWeak(arc_weak *to, arc_weak *from) {
    to->bits = __atomic_load_n(&from->bits, __ATOMIC_ACQUIRE);
}

void objc_moveWeak(arc_weak *to, arc_weak *from) {
    objc_copyWeak(to, from);
}

void objc_destroyWeak(arc_weak *slot) {
    (void)slot;
}
