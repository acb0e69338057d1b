/* Types whose hooks yield. Each object belongs to a tally, which counts it until it is reclaimed.
 */
#ifndef TESTS_YIELDING_H
#define TESTS_YIELDING_H

#include "fiber.h"

enum {
    IN_FINALIZE = 1,
    IN_CLEAR = 2,
    IN_FREE_BUFFER = 4,
    IN_RECLAIM = 8,
    IN_EVERY_HOOK = 15
};

typedef struct Yielder {
    arc_header arc;
    struct Yielder *field;
    struct Yielder *hidden; /* owned through traverse and clear */
    struct Yielder **buffer;
    size_t length;
    size_t *tally;
    unsigned yields; /* where it yields */
    unsigned called; /* the hooks that have run */
} Yielder;

static void enter_hook(Yielder *self, unsigned hook) {
    REQUIRE(hook == IN_FINALIZE ? !self->called : self->called & IN_FINALIZE);
    REQUIRE(!(self->called & (hook | IN_RECLAIM)));
    self->called |= hook;
    if (self->yields & hook)
        fiber_yield();
}

static void yielder_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Yielder *)self)->hidden, "hidden");
}

static void yielder_finalize(void *self) {
    enter_hook(self, IN_FINALIZE);
}

static void yielder_clear(void *object) {
    Yielder *self = object;
    if (self->called & IN_CLEAR)
        return;
    enter_hook(self, IN_CLEAR);
    arc_release(arc_take(&self->hidden));
    if (self->yields & IN_CLEAR)
        fiber_yield();
}

static void yielder_free_buffer(void *self, void *buffer) {
    enter_hook(self, IN_FREE_BUFFER);
    free(buffer);
}

static void yielder_reclaim(void *object) {
    Yielder *self = object;
    enter_hook(self, IN_RECLAIM);
    REQUIRE(self->called & IN_CLEAR);
    --*self->tally;
    arc_free(self);
}

static ARC_TYPE(Yielder,
                ARC_FIELDS(ARC_STRONG(Yielder, field), ARC_STRONG_BUFFER(Yielder, buffer, length)),
                .traverse = yielder_traverse, .finalize = yielder_finalize, .clear = yielder_clear,
                .reclaim = yielder_reclaim, .free_buffer = yielder_free_buffer);

static inline Yielder *new_yielder(size_t *tally, unsigned yields) {
    Yielder *self = arc_new(Yielder);
    self->tally = tally;
    self->yields = yields;
    ++*tally;
    return self;
}

/* Each link is released by the clear hook of the one before. */
static inline Yielder *new_clear_chain(size_t *tally, size_t length, unsigned yields) {
    Yielder *head = NULL;
    for (; length > 0; length--) {
        Yielder *link = new_yielder(tally, yields);
        link->hidden = head;
        head = link;
    }
    return head;
}

/* A tree of `count` objects, with edges of each kind and yields in any hooks. */
static inline Yielder *new_random_tree(size_t *tally, size_t count, uint64_t *seed) {
    Yielder *root = NULL;
    for (; count > 0; count--) {
        uint64_t dice = next_random(seed) >> 16;
        Yielder *parent = new_yielder(tally, dice & IN_EVERY_HOOK);
        parent->buffer = calloc(1, sizeof(void *));
        REQUIRE(parent->buffer);
        parent->length = 1;
        Yielder **slots[] = {&parent->field, &parent->hidden, parent->buffer};
        size_t slot = (dice >> 8) % 3;
        *slots[slot] = root;
        if (dice & 16)
            *slots[(slot + 1) % 3] = new_yielder(tally, dice >> 20 & IN_EVERY_HOOK);
        root = parent;
    }
    return root;
}

/* A fiber's body, whose argument is its seed. Each of its releases must be complete on return. */
static inline void release_random_trees(void *argument) {
    uint64_t seed = (uintptr_t)argument;
    for (int round = 0; round < 6; round++) {
        size_t tally = 0;
        Yielder *tree = new_random_tree(&tally, 1 + (next_random(&seed) >> 32) % 400, &seed);
        arc_weak observer = arc_weak_make(tree);
        fiber_yield();
        arc_release(tree);
        REQUIRE(tally == 0 && arc_weak_expired(&observer));
    }
}

#endif
