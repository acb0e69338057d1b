/* Which types may own which, as a graph that is linear in the descriptors. For arc_type_lint.
 *
 * The *listed* types are those given, and those that a listed type's fields or owner name. One
 * field may own many types, and many types may inherit one field. So that neither multiplies the
 * arrows, each type has three vertices:
 *
 *   INSTANCE   an object of exactly this type. It leads to the type's FIELDS.
 *   FIELDS     leads to the base's FIELDS, and by each strong field to its target's FAMILY.
 *   FAMILY     leads to the INSTANCE, if the type is listed, and to each direct subtype's FAMILY.
 *
 * An untyped field or a traverse hook leads to the one vertex ANYTHING, and that leads to every
 * listed INSTANCE. Vertices and arrows are named by index, and arrow 0 stands for none. */
#ifndef ARC_TYPE_TYPE_GRAPH_H
#define ARC_TYPE_TYPE_GRAPH_H

#include "arc/base/core.h"

/* ANYTHING is vertex 0. A type's other vertices are at these distances from its INSTANCE. */
enum {
    ARC_VERTEX_ANYTHING = 0,
    ARC_VERTEX_FIELDS = 1,
    ARC_VERTEX_FAMILY = 2
};

typedef struct arc_arrow {
    size_t from, to;
    size_t next_out, next_in; /* the next arrow with the same `from`, and with the same `to` */
    const char *name;         /* of the edge that it stands for; NULL if it only joins vertices */
} arc_arrow;

typedef struct arc_vertex {
    size_t first_out, last_out, first_in;
    /* The rest is set in an INSTANCE only. */
    const arc_type *type;
    size_t base;        /* the base's INSTANCE, or 0 */
    size_t next_listed; /* the INSTANCE that was listed after this one, or 0 */
    bool listed;
    bool has_fields; /* the arrows from its FIELDS have been added */
} arc_vertex;

/* The name of an edge inside an embedded value. */
typedef struct arc_kept_path {
    struct arc_kept_path *next;
    char text[];
} arc_kept_path;

typedef struct arc_type_graph {
    arc_kept_path *paths;
    arc_vertex *vertices;
    arc_arrow *arrows;
    size_t vertex_count, vertex_room;
    size_t arrow_count, arrow_room;
    size_t *instances; /* a hash table of 2 * vertex_room slots: each type's INSTANCE */
    size_t first_listed, last_listed;
    size_t given; /* how many distinct types were given; they are listed first */
} arc_type_graph;

/* A malformed type, or no memory, is a fault. */
arc_type_graph arc_type_graph_of(const arc_type *const *types, size_t count);
void arc_type_graph_free(arc_type_graph *graph);

/* Frees the graph and raises the fault. */
_Noreturn void arc_type_graph_out_of_memory(arc_type_graph *graph);

#endif
