/* What scripts do to an engine's objects, with no interpreter around it. So a ratio between two
 * models is further from 1 than a whole engine's would be. Each takes `n` as its scale. */
#include "model.h"

#include <string.h>

#define OUT_OF_LINE static __attribute__((noinline))

enum {
    MOST_PROPERTIES = 4,
    TREE_DEPTH = 13
};

static Shape *shapes[MOST_PROPERTIES + 1];

static Value integer(uint64_t number) {
    return (Value){.as.integer = (int64_t)number, .kind = INTEGER};
}

static Value another(Value value) {
    if (value.kind != INTEGER)
        model_retain(value.as.counted);
    return value;
}

static Value *properties(Value thing) {
    return ((Thing *)thing.as.counted)->properties;
}

static Value *items(Value list) {
    return ((Thing *)list.as.counted)->items;
}

OUT_OF_LINE Value make_thing(uint32_t count, bool has_items) {
    Thing *made = model_thing(has_items);
    containers_alive++;
    made->properties = present(malloc(count * sizeof(Value)));
    for (uint32_t i = 0; i < count; i++)
        made->properties[i] = integer(0);
    made->shape = shapes[count];
    model_retain(made->shape);
    return (Value){.as.counted = made, .kind = THING};
}

OUT_OF_LINE Value capture(Value value) {
    Variable *made = model_variable();
    containers_alive++;
    made->value = value;
    return (Value){.as.counted = made, .kind = VARIABLE};
}

OUT_OF_LINE Value make_text(uint64_t bytes) {
    Text *made = model_text(sizeof bytes);
    made->size = sizeof bytes;
    memcpy(made->bytes, &bytes, sizeof bytes);
    return (Value){.as.counted = made, .kind = TEXT};
}

OUT_OF_LINE void append(Value list, Value item) {
    Thing *thing = list.as.counted;
    if (thing->length == thing->room) {
        thing->room = thing->room ? 2 * thing->room : 2;
        thing->items = present(realloc(thing->items, thing->room * sizeof(Value)));
    }
    thing->items[thing->length++] = item;
}

/* Short-lived things and lists, with no cycle. */
static uint64_t churn(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < 100000 * n; i++) {
        Value point = make_thing(2, false);
        Value list = make_thing(1, true);
        properties(point)[0] = integer(i);
        append(list, integer(i));
        append(list, point);
        sum += (uint64_t)properties(items(list)[1])[0].as.integer;
        model_drop(list);
    }
    return sum;
}

/* A thing has two functions. One has captured a number, and the other the thing itself. */
static uint64_t closures(uint64_t n) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < 40000 * n; i++) {
        Value self = make_thing(2, false);
        Value getter = properties(self)[0] = make_thing(2, false);
        properties(getter)[0] = capture(integer(i));
        Value method = properties(self)[1] = make_thing(2, false);
        properties(method)[0] = capture(another(self));
        sum += (uint64_t)((Variable *)properties(getter)[0].as.counted)->value.as.integer;
        model_drop(self);
    }
    return sum;
}

static Value make_element(Value parent, unsigned levels, uint64_t label) {
    Value element = make_thing(3, false);
    properties(element)[0] = another(parent);
    Value children = properties(element)[1] = make_thing(1, true);
    properties(element)[2] = make_text(label);
    for (unsigned i = 0; levels > 0 && i < 8 + levels; i++)
        append(children, make_element(element, levels - 1, i));
    return element;
}

/* Live pages, whose elements hold their parents, are each replaced three times. */
static uint64_t document(uint64_t n) {
    const uint64_t count = 150 * n;
    uint64_t sum = 0;
    Value pages = make_thing(1, true);
    for (uint64_t i = 0; i < count; i++)
        append(pages, make_element(integer(0), 2, i));
    for (uint64_t i = 0; i < 3 * count; i++) {
        Value page = make_element(integer(0), 2, i);
        Value *place = &items(pages)[i * 7919 % count];
        Value replaced = *place;
        *place = page;
        sum += (unsigned char)((Text *)properties(replaced)[2].as.counted)->bytes[0];
        model_drop(replaced);
    }
    model_drop(pages);
    return sum;
}

/* A live set that only grows, with four texts to a thing. */
static uint64_t records(uint64_t n) {
    Value table = make_thing(1, true);
    for (uint64_t i = 0; i < 30000 * n; i++) {
        Value record = make_thing(MOST_PROPERTIES, false);
        for (unsigned column = 0; column < MOST_PROPERTIES; column++)
            properties(record)[column] = make_text(i + column);
        append(table, record);
    }
    uint64_t length = ((Thing *)table.as.counted)->length;
    model_drop(table);
    return length;
}

static Value make_tree(unsigned depth) {
    Value root = make_thing(2, false);
    for (unsigned side = 0; depth > 0 && side < 2; side++)
        properties(root)[side] = make_tree(depth - 1);
    return root;
}

static uint64_t count_tree(Value root) {
    return root.kind == INTEGER
               ? 0
               : 1 + count_tree(properties(root)[0]) + count_tree(properties(root)[1]);
}

/* One tree stays, while others come and go. */
static uint64_t trees(uint64_t n) {
    Value lasting = make_tree(TREE_DEPTH);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < 6 * n; i++) {
        Value passing = make_tree(TREE_DEPTH);
        sum += count_tree(passing);
        model_drop(passing);
    }
    sum += count_tree(lasting);
    model_drop(lasting);
    return sum;
}

static uint64_t in_engine(bench_workload *script, uint64_t n) {
    model_begin();
    for (uint32_t i = 1; i <= MOST_PROPERTIES; i++)
        (shapes[i] = model_shape())->properties = i;
    uint64_t sum = script(n);
    model_end();
    for (uint32_t i = 1; i <= MOST_PROPERTIES; i++)
        model_release_shape(shapes[i]);
    if (containers_alive)
        bench_fail("some containers were never freed");
    return sum;
}

#define SCRIPTS(each) each(churn) each(closures) each(document) each(records) each(trees)
#define DEFINE(script)                                                                             \
    static uint64_t run_##script(uint64_t n) {                                                     \
        return in_engine(script, n);                                                               \
    }
#define OFFER(script) bench_offer("objects_" #script, run_##script);

SCRIPTS(DEFINE)

int main(int argc, char **argv) {
    SCRIPTS(OFFER)
    return bench_main(argc, argv);
}
