/* The types of the workloads that only arcrt runs. */
#ifndef BENCH_OWN_TYPES_H
#define BENCH_OWN_TYPES_H

#include "model.h"

typedef struct Link {
    arc_header arc;
    struct Link *next;
} Link;
TYPE(Link, ARC_FIELDS(ARC_STRONG(Link, next)));

/* The same, through hooks. */
typedef Link HookedLink;

static inline void link_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Link *)self)->next, "next");
}

static inline void link_clear(void *self) {
    arc_release(arc_take(&((Link *)self)->next));
}

TYPE(HookedLink, .traverse = link_traverse, .clear = link_clear);

typedef struct Cell {
    arc_header arc;
    struct Cell *next;
    uint64_t value;
} Cell;
TYPE(Cell, ARC_FIELDS(ARC_STRONG(Cell, next)));

typedef Leaf SharedLeaf;
TYPE(SharedLeaf, .flags = ARC_TYPE_SHARED);

typedef Node SharedNode;
TYPE(SharedNode, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right)),
     .flags = ARC_TYPE_SHARED);

/* A record that owns `borrowed` through hooks. */
typedef Record HookedRecord;

static inline void record_traverse(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Record *)self)->borrowed, "borrowed");
}

static inline void record_clear(void *self) {
    arc_release(arc_take(&((Record *)self)->borrowed));
}

TYPE(HookedRecord, ARC_FIELDS(ARC_STRONG(Record, own)), .traverse = record_traverse,
     .clear = record_clear);

/* A red-black tree as an enum. An EMPTY one uses no member after its tag. */
typedef enum Tag {
    EMPTY,
    RED,
    BLACK
} Tag;

typedef struct Map {
    arc_header arc;
    Tag tag;
    uint32_t key;
    uint64_t value;
    struct Map *left, *right;
} Map;

/* One descriptor for each layout of the cases. */
typedef Map EmptyMap;
TYPE(EmptyMap);

typedef Map BranchMap;
TYPE(BranchMap, ARC_FIELDS(ARC_STRONG(Map, left), ARC_STRONG(Map, right)));

/* One descriptor for all the cases, whose hooks read the tag. */
typedef Map HookedMap;

static inline void map_traverse(const void *self, arc_visitor *visitor) {
    const Map *map = self;
    if (map->tag != EMPTY) {
        arc_visit(visitor, map->left, "left");
        arc_visit(visitor, map->right, "right");
    }
}

static inline void map_clear(void *self) {
    Map *map = self;
    if (map->tag != EMPTY) {
        arc_release(arc_take(&map->left));
        arc_release(arc_take(&map->right));
    }
}

TYPE(HookedMap, .traverse = map_traverse, .clear = map_clear);

#endif
