/* Every thing is a candidate, and its hooks read its properties. */
#ifndef BENCH_OBJECTS_MODEL_H
#define BENCH_OBJECTS_MODEL_H

#include <arcrt.h>

typedef arc_header head, leaf_head;

#include "values.h"

static arc_collector *collector;

static void visit_properties(const void *self, arc_visitor *visitor) {
    const Thing *thing = self;
    const Shape *shape = thing->shape;
    if (!shape)
        return;
    arc_visit(visitor, shape, "shape");
    for (uint32_t i = 0; i < shape->properties; i++)
        if (thing->properties[i].kind != INTEGER)
            arc_visit(visitor, thing->properties[i].as.counted, "property");
}

static void drop_properties(void *self) {
    Thing *thing = self;
    Shape *shape = arc_take(&thing->shape);
    if (!shape)
        return;
    for (uint32_t i = 0; i < shape->properties; i++)
        model_drop(thing->properties[i]);
    free(thing->properties);
    arc_release(shape);
    containers_alive--;
}

static void count_variable_out(void *self) {
    (void)self;
    containers_alive--;
}

typedef Thing List;
static ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, as.counted, kind, TEXT, VARIABLE));
static ARC_TYPE(Text);
static ARC_TYPE(Shape);
static ARC_TYPE(Thing, .traverse = visit_properties, .clear = drop_properties);
static ARC_TYPE(List, ARC_FIELDS(ARC_EMBEDDED_BUFFER(List, items, length, Value)),
                .traverse = visit_properties, .clear = drop_properties);
static ARC_TYPE(Variable, ARC_FIELDS(ARC_EMBEDDED(Variable, value, Value)),
                .finalize = count_variable_out);

static inline void model_begin(void) {
    collector = arc_collector_new(0);
}

static inline void model_end(void) {
    arc_collect(collector);
    arc_release(collector);
}

static inline Thing *model_thing(bool has_items) {
    arc_collect_if_due(collector);
    Thing *thing = has_items ? arc_new(List) : arc_new(Thing);
    arc_collector_add(collector, thing);
    return thing;
}

static inline Variable *model_variable(void) {
    return arc_new(Variable);
}

static inline Text *model_text(size_t size) {
    return arc_new_flex(Text, bytes, size);
}

static inline Shape *model_shape(void) {
    return arc_new(Shape);
}

static inline void model_retain(void *counted) {
    (void)arc_retain(counted);
}

static inline void model_release_shape(Shape *shape) {
    arc_release(shape);
}

static inline void model_drop(Value value) {
    if (value.kind != INTEGER)
        arc_release(value.as.counted);
}

#endif
