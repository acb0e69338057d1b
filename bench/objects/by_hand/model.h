/* What an engine would write for itself: plain counts over malloc, a list of all containers, and
 * trial deletion of the whole list whenever it has grown by half. */
#ifndef BENCH_OBJECTS_MODEL_H
#define BENCH_OBJECTS_MODEL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct head {
    int32_t count;
    int32_t unexplained; /* during a collection; SUSPECT once none is */
    bool is_variable;
    struct head *previous, *next;
} head;

typedef struct leaf_head {
    int32_t count;
} leaf_head;

#include "values.h"

enum {
    SUSPECT = -1,
    LEAST_GROWTH = 2048
};

static head everything = {.previous = &everything, .next = &everything};
static size_t collect_above;

static inline void append_to(head *list, head *item) {
    item->next = list;
    item->previous = list->previous;
    list->previous->next = item;
    list->previous = item;
}

static inline void take_out(const head *item) {
    item->next->previous = item->previous;
    item->previous->next = item->next;
}

static void release_contents(head *item) {
    containers_alive--;
    if (item->is_variable) {
        model_drop(((Variable *)item)->value);
        return;
    }
    Thing *thing = (Thing *)item;
    for (uint32_t i = 0; i < thing->length; i++)
        model_drop(thing->items[i]);
    for (uint32_t i = 0; i < thing->shape->properties; i++)
        model_drop(thing->properties[i]);
    if (thing->items)
        free(thing->items);
    free(thing->properties);
    model_release_shape(thing->shape);
}

/* Only the outermost call frees, so that a chain takes no stack. */
static void bury(head *item) {
    static head *pending;
    static bool busy;
    take_out(item);
    item->next = pending;
    pending = item;
    if (busy)
        return;
    busy = true;
    while ((item = pending)) {
        pending = item->next;
        release_contents(item);
        free(item);
    }
    busy = false;
}

static inline void for_containers_among(const Value *values, size_t count, void (*act)(head *)) {
    for (const Value *end = values + count; values != end; values++)
        if (values->kind >= THING)
            act(values->as.counted);
}

static inline void for_children_of(const head *item, void (*act)(head *)) {
    const Thing *thing = (const Thing *)item;
    if (item->is_variable) {
        for_containers_among(&((const Variable *)item)->value, 1, act);
    } else {
        for_containers_among(thing->properties, thing->shape->properties, act);
        if (thing->items)
            for_containers_among(thing->items, thing->length, act);
    }
}

static void explain(head *child) {
    child->unexplained--;
}

static void acquit(head *child) {
    if (child->unexplained != SUSPECT)
        return;
    take_out(child);
    append_to(&everything, child);
    child->unexplained = 0;
    child->count--;
}

/* A suspect has a reference too many, so that no release frees it. */
static void collect(void) {
    head suspects = {.previous = &suspects, .next = &suspects};
    head *item = NULL;
    for (item = everything.next; item != &everything; item = item->next) {
        item->unexplained += item->count;
        for_children_of(item, explain);
    }
    for (head *next = everything.next; (item = next) != &everything;) {
        next = item->next;
        if (item->unexplained > 0) {
            item->unexplained = 0;
            continue;
        }
        take_out(item);
        append_to(&suspects, item);
        item->unexplained = SUSPECT;
        item->count++;
    }
    for (item = everything.next; item != &everything; item = item->next)
        for_children_of(item, acquit);
    for (item = suspects.next; item != &suspects; item = item->next)
        release_contents(item);
    for (head *next = suspects.next; (item = next) != &suspects; free(item))
        next = item->next;
    size_t growth = containers_alive / 2;
    collect_above = containers_alive + (growth > LEAST_GROWTH ? growth : LEAST_GROWTH);
}

static inline void *container_of_size(size_t size, bool is_variable) {
    head *item = present(malloc(size));
    item->count = 1;
    item->unexplained = 0;
    item->is_variable = is_variable;
    append_to(&everything, item);
    return item;
}

static inline void model_begin(void) {
    collect_above = (size_t)2 * LEAST_GROWTH;
}

static inline void model_end(void) {
    collect();
}

static inline Thing *model_thing(bool has_items) {
    (void)has_items;
    if (containers_alive >= collect_above)
        collect();
    Thing *thing = container_of_size(sizeof(Thing), false);
    thing->items = NULL;
    thing->length = thing->room = 0;
    return thing;
}

static inline Variable *model_variable(void) {
    return container_of_size(sizeof(Variable), true);
}

static inline Text *model_text(size_t size) {
    Text *text = present(malloc(sizeof(Text) + size));
    text->arc.count = 1;
    return text;
}

static inline Shape *model_shape(void) {
    Shape *shape = present(malloc(sizeof(Shape)));
    shape->arc.count = 1;
    return shape;
}

static inline void model_retain(void *counted) {
    ++*(int32_t *)counted;
}

static inline void model_release_shape(Shape *shape) {
    if (--shape->arc.count == 0)
        free(shape);
}

static inline void model_drop(Value value) {
    if (value.kind == INTEGER || --*(int32_t *)value.as.counted > 0)
        return;
    if (value.kind == TEXT)
        free(value.as.counted);
    else
        bury(value.as.counted);
}

#endif
