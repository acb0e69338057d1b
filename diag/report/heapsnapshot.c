/* The DevTools graph as V8's .heapsnapshot, for Chrome's DevTools.
 *
 * DevTools reads the file as a stream, so the keys keep V8's order, and none is left out. The nodes
 * are the root, the graph's own, one for the extra memory of each object that has any, and then one
 * for each note. */
#include "diag/report/report.h"

#include <inttypes.h>

enum {
    NODE_FIELDS = 6
};

/* Indices into the lists of `meta`. */
enum {
    STRING_NODE = 2,
    OBJECT_NODE = 3,
    NATIVE_NODE = 8,
    SYNTHETIC_NODE = 9
};

enum {
    ELEMENT_EDGE = 1,
    PROPERTY_EDGE = 2,
    INTERNAL_EDGE = 3
};

/* These follow the graph's names among the strings. */
static const char *const own_names[] = {"(buffers)", "(label)", "(made at)"};

enum {
    BUFFERS,
    LABEL,
    MADE_AT
};

static const char meta[] =
    "{\"snapshot\":{\"meta\":{"
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"detachedness\"],"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\",\"symbol\","
    "\"bigint\",\"object shape\"],\"string\",\"number\",\"number\",\"number\",\"number\"],"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"],"
    "\"trace_function_info_fields\":[\"function_id\",\"name\",\"script_name\",\"script_id\","
    "\"line\",\"column\"],"
    "\"trace_node_fields\":[\"id\",\"function_info_index\",\"count\",\"size\",\"children\"],"
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]},";

typedef struct writer {
    FILE *out;
    const arc_dbg_devtools_graph *devtools;
    size_t buffers; /* how many objects have extra memory */
    size_t edges;   /* in all */
    const char *separator;
} writer;

static size_t own_edges(const arc_dbg_devtools_node *node) {
    return (size_t)node->edges + (node->extra != 0) + (node->label != 0) + (node->made_at != 0);
}

static void count(writer *self) {
    const arc_dbg_devtools_graph *devtools = self->devtools;
    self->edges = devtools->nodes.count - devtools->objects;
    for (size_t i = 0; i < devtools->nodes.count; i++) {
        const arc_dbg_devtools_node *node = &devtools->nodes.items[i];
        self->buffers += node->extra != 0;
        self->edges += own_edges(node);
    }
}

static void put_node(writer *self, int type, size_t name, size_t id, uint64_t size, size_t edges) {
    (void)fprintf(self->out, "%s%d,%zu,%zu,%" PRIu64 ",%zu,0", self->separator, type, name, id,
                  size, edges);
    self->separator = "\n,";
}

static void put_nodes(writer *self) {
    const arc_dbg_devtools_graph *devtools = self->devtools;
    const arc_dbg_devtools_node *nodes = devtools->nodes.items;
    self->separator = "";
    put_node(self, SYNTHETIC_NODE, 0, 1, 0, devtools->nodes.count - devtools->objects);
    /* DevTools measures distances from the root's children that are not synthetic. */
    for (size_t i = 0; i < devtools->nodes.count; i++)
        put_node(self, OBJECT_NODE, nodes[i].name, nodes[i].id, nodes[i].size,
                 own_edges(&nodes[i]));
    for (size_t i = 0; i < devtools->objects; i++)
        if (nodes[i].extra)
            put_node(self, NATIVE_NODE, devtools->names.count + BUFFERS, nodes[i].id + 1,
                     nodes[i].extra, 0);
    for (size_t i = 0; i < devtools->notes.count; i++)
        put_node(self, STRING_NODE, devtools->notes.items[i], devtools->first_free_id + 2 * i, 0,
                 0);
}

static void put_edge(writer *self, int type, size_t name, size_t node) {
    (void)fprintf(self->out, "%s%d,%zu,%zu", self->separator, type, name, node * NODE_FIELDS);
    self->separator = "\n,";
}

static void put_edges(writer *self) {
    const arc_dbg_devtools_graph *devtools = self->devtools;
    size_t next_buffer = 1 + devtools->nodes.count;
    size_t before_notes = devtools->nodes.count + self->buffers;
    self->separator = "";
    for (size_t i = devtools->objects; i < devtools->nodes.count; i++)
        put_edge(self, ELEMENT_EDGE, i - devtools->objects + 1, 1 + i);
    for (size_t i = 0; i < devtools->nodes.count; i++) {
        const arc_dbg_devtools_node *node = &devtools->nodes.items[i];
        for (size_t k = 0; k < node->edges; k++) {
            arc_dbg_devtools_edge edge = devtools->edges.items[node->first_edge + k];
            put_edge(self, edge.field ? PROPERTY_EDGE : ELEMENT_EDGE, edge.field ? edge.field : k,
                     1 + (size_t)edge.target);
        }
        if (node->extra)
            put_edge(self, INTERNAL_EDGE, devtools->names.count + BUFFERS, next_buffer++);
        if (node->label)
            put_edge(self, INTERNAL_EDGE, devtools->names.count + LABEL,
                     before_notes + node->label);
        if (node->made_at)
            put_edge(self, INTERNAL_EDGE, devtools->names.count + MADE_AT,
                     before_notes + node->made_at);
    }
}

void arc_dbg_write_heapsnapshot(const arc_dbg_devtools_graph *devtools, FILE *out) {
    writer self = {.out = out, .devtools = devtools};
    count(&self);
    (void)fprintf(out,
                  "%s\"node_count\":%zu,\"edge_count\":%zu,\"trace_function_count\":0},\n"
                  "\"nodes\":[",
                  meta, 1 + devtools->nodes.count + self.buffers + devtools->notes.count,
                  self.edges);
    put_nodes(&self);
    (void)fputs("\n],\n\"edges\":[", out);
    put_edges(&self);
    (void)fputs("\n],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n"
                "\"locations\":[],\n\"strings\":[",
                out);
    for (size_t i = 0; i < devtools->names.count; i++)
        arc_dbg_put_json_string(out, i ? ",\n" : "", devtools->names.items[i]);
    for (size_t i = 0; i < sizeof own_names / sizeof *own_names; i++)
        arc_dbg_put_json_string(out, ",\n", own_names[i]);
    (void)fputs("]}\n", out);
}
