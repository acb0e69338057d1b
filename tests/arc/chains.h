/* Chains whose links release each other through each kind of hook. */
#ifndef TESTS_ARC_CHAINS_H
#define TESTS_ARC_CHAINS_H

#include "support/support.h"

typedef enum link_kind {
    BY_FINALIZE,
    BY_CLEAR,
    BY_RECLAIM,
    BY_FREE_BUFFER,
    BY_NOTICE,
    BY_WEAK_MAP,  /* each link is the value of the one before */
    BY_TEARDOWN,  /* the finalizer tears down a box, whose clear hook has the next link */
    BY_SCOPE,     /* the finalizer releases inside a defer scope of its own */
    BY_REUSE,     /* the finalizer releases for reuse */
    BY_EACH_KIND, /* those above, in turn; the hooks of the rest need memory */
    BY_CONTEXT,   /* the finalizer frees a context whose open scope has the next link */
    BY_LOCAL,     /* the finalizer also releases the holder of a local */
    BY_REGION,    /* the same with an object in a region */
    LINK_KINDS
} link_kind;

typedef struct chain {
    void *head;
    size_t length;
    size_t frame; /* the bytes of stack that each hook takes */
    size_t ended;
    size_t open;   /* hooks that are inside a release */
    size_t nested; /* the most at once */
    arc_weak_map *map;
} chain;

typedef struct ChainLink {
    arc_header arc;
    void *next;
    void **buffer;
    size_t length;
    void *box;
    const struct ChainLink *before; /* NULL if that may be gone */
    chain *chain;
    size_t number;
    link_kind kind;
} ChainLink;

typedef struct ChainHolder {
    arc_header arc;
    void *held;
} ChainHolder;

static void finalize_holder(void *self) {
    (void)self;
}

static ARC_TYPE(ChainHolder, ARC_FIELDS(ARC_STRONG(ChainHolder, held)),
                .finalize = finalize_holder);

typedef struct ChainToken {
    arc_header arc;
} ChainToken;

static ARC_TYPE(ChainToken);

static void release_a_holder_of(void *object) {
    ChainHolder *holder = arc_new(ChainHolder);
    arc_store(holder, held, object);
    arc_release(holder);
}

static void release_next_link(void *self) {
    ChainLink *link = self;
    chain *whole = link->chain;
    volatile char *frame = __builtin_alloca(whole->frame + 1);
    frame[whole->frame] = frame[0] = 1;
    if (++whole->open > whole->nested)
        whole->nested = whole->open;
    if (link->kind == BY_SCOPE) {
        arc_defer_scope scope = arc_defer_begin();
        arc_release(arc_take(&link->next));
        arc_defer_end(scope);
    } else if (link->kind == BY_CONTEXT) {
        arc_context *before = arc_context_switch(arc_context_new());
        (void)arc_defer_begin();
        arc_release(arc_take(&link->next));
        arc_context_free(arc_context_switch(before));
    } else if (link->kind == BY_REUSE) {
        arc_reuse_discard(arc_release_for_reuse(arc_take(&link->next)));
    } else {
        arc_release(arc_take(&link->next));
    }
    if (link->kind == BY_LOCAL) {
        ARC_LOCAL(ChainHolder, local);
        release_a_holder_of(local);
    } else if (link->kind == BY_REGION) {
        arc_region *region = arc_region_begin(0);
        ChainToken *member = arc_region_new(region, ChainToken);
        release_a_holder_of(member);
        arc_release(member);
        arc_region_end(region);
    }
    whole->open -= (size_t)frame[0];
}

/* Links end in order, and each can still read the one whose hook released it. */
static void end_link(void *self) {
    ChainLink *link = self;
    if (link->number != link->chain->ended++ ||
        (link->before && link->before->number + 1 != link->number) ||
        (link->before && link->before->arc.type->size != sizeof *link))
        ck_abort_msg("link %zu ended out of turn, or after its owner", link->number);
    if (link->box)
        arc_teardown(link->box);
    arc_release(arc_take(&link->box));
    if (link->kind == BY_FINALIZE || link->kind >= BY_SCOPE)
        release_next_link(link);
    if (link->number + 1 == link->chain->length)
        arc_release(arc_take(&link->chain->map));
}

static void visit_next_link(const void *self, arc_visitor *visitor) {
    const ChainLink *link = self;
    arc_visit(visitor, link->kind == BY_CLEAR ? link->next : NULL, "next");
}

static void release_next_and_free(void *self) {
    release_next_link(self);
    arc_free(self);
}

static void release_next_and_buffer(void *self, void *buffer) {
    release_next_link(self);
    free(buffer);
}

/* A notice comes before the finalizer, which must count this link first. */
static void end_link_on_notice(void *self) {
    end_link(self);
    release_next_link(self);
}

static const arc_field link_buffer[] = {ARC_STRONG_BUFFER(ChainLink, buffer, length)};

#define LINK_TYPE(...)                                                                             \
    { .name = "ChainLink", .size = sizeof(ChainLink), __VA_ARGS__ }
static const arc_type link_types[] = {
    [BY_FINALIZE] = LINK_TYPE(.finalize = end_link),
    [BY_CLEAR] =
        LINK_TYPE(.traverse = visit_next_link, .finalize = end_link, .clear = release_next_link),
    [BY_RECLAIM] = LINK_TYPE(.finalize = end_link, .reclaim = release_next_and_free),
    [BY_FREE_BUFFER] = LINK_TYPE(.fields = link_buffer, .field_count = 1, .finalize = end_link,
                                 .free_buffer = release_next_and_buffer),
    [BY_NOTICE] = LINK_TYPE(.base = NULL),
    [BY_WEAK_MAP] = LINK_TYPE(.base = NULL),
    [BY_TEARDOWN] = LINK_TYPE(.finalize = end_link),
    [BY_SCOPE] = LINK_TYPE(.finalize = end_link),
    [BY_REUSE] = LINK_TYPE(.finalize = end_link),
    [BY_CONTEXT] = LINK_TYPE(.finalize = end_link),
    [BY_LOCAL] = LINK_TYPE(.finalize = end_link),
    [BY_REGION] = LINK_TYPE(.finalize = end_link)};
static const arc_type link_box_type =
    LINK_TYPE(.traverse = visit_next_link, .clear = release_next_link);

static ChainLink *new_link(chain *whole, const arc_type *type, link_kind kind) {
    ChainLink *link = arc_alloc(type, sizeof *link);
    link->chain = whole;
    link->kind = kind;
    return link;
}

/* Makes `link` own `next`, which may be NULL. */
static void join_links(ChainLink *link, ChainLink *next) {
    if (next && link->kind != BY_RECLAIM)
        next->before = link;
    if (link->kind == BY_WEAK_MAP) {
        arc_on_death(link, end_link, link);
        arc_weak_map_set(link->chain->map, link, next);
        arc_release(next);
    } else if (link->kind == BY_TEARDOWN) {
        ChainLink *box = link->box = new_link(link->chain, &link_box_type, BY_CLEAR);
        box->next = next;
    } else {
        link->next = next;
    }
    if (link->kind == BY_NOTICE)
        arc_on_death(link, end_link_on_notice, link);
    if (link->kind == BY_FREE_BUFFER)
        link->buffer = malloc(sizeof(void *));
}

static void build_chain(chain *whole, link_kind kind, size_t length, size_t frame) {
    *whole = (chain){.length = length, .frame = frame, .map = arc_weak_map_new()};
    for (size_t number = length; number-- > 0;) {
        link_kind own = kind == BY_EACH_KIND ? (link_kind)(number % BY_EACH_KIND) : kind;
        ChainLink *link = new_link(whole, &link_types[own], own);
        link->number = number;
        join_links(link, whole->head);
        whole->head = link;
    }
}

/* Builds and releases a chain, and returns how many of its hooks were open at once. */
static inline size_t drop_chain(link_kind kind, size_t length, size_t frame) {
    chain whole;
    build_chain(&whole, kind, length, frame);
    arc_release(whole.head);
    if (whole.ended != length)
        ck_abort_msg("%zu of %zu links of kind %d ended", whole.ended, length, kind);
    return whole.nested;
}

#endif
