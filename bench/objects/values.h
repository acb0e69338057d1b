/* The values of a small dynamic language, with the profile of a JavaScript engine. Each model.h
 * defines `head` and `leaf_head`, includes this, and implements what it declares. */
#ifndef BENCH_OBJECTS_VALUES_H
#define BENCH_OBJECTS_VALUES_H

#include "harness.h"

#include <stdlib.h>

enum {
    INTEGER,
    TEXT,
    THING,
    VARIABLE
};

typedef struct Value {
    union {
        void *counted;
        int64_t integer;
    } as;
    int64_t kind;
} Value;

typedef struct Text {
    leaf_head arc;
    uint32_t size;
    char bytes[];
} Text;

/* What things with the same properties share. */
typedef struct Shape {
    leaf_head arc;
    uint32_t properties;
} Shape;

/* Only its shape says how many properties it has, so no field table can describe them. */
typedef struct Thing {
    head arc;
    Shape *shape;
    Value *properties;
    Value *items;
    uint32_t length, room;
} Thing;

/* One that a closure has captured. It lies on cycles, but is no candidate. */
typedef struct Variable {
    head arc;
    Value value;
} Variable;

static size_t containers_alive;

static inline void *present(void *memory) {
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static inline void model_begin(void);
static inline void model_end(void);
static inline Thing *model_thing(bool has_items);
static inline Variable *model_variable(void);
static inline Text *model_text(size_t size);
static inline Shape *model_shape(void);
static inline void model_retain(void *counted);
static inline void model_release_shape(Shape *shape);
static inline void model_drop(Value value);

#endif
