#include "value.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

ARC_LAYOUT(Value, ARC_STRONG_WHEN(Value, as.object, tag, SYMBOL, TABLE));
ARC_TYPE(Pair, ARC_FIELDS(ARC_EMBEDDED(Pair, first, Value), ARC_EMBEDDED(Pair, rest, Value)));
ARC_TYPE(Symbol);
ARC_TYPE(Environment, ARC_FIELDS(ARC_STRONG_OF(Environment, parent, Environment),
                                 ARC_EMBEDDED(Environment, names, Entries)));
ARC_TYPE(Closure, ARC_FIELDS(ARC_EMBEDDED(Closure, code, Value),
                             ARC_STRONG_OF(Closure, environment, Environment)));
ARC_TYPE(Class, ARC_FIELDS(ARC_EMBEDDED(Class, definition, Value)));

void fail(const char *format, ...) {
    va_list arguments;
    fflush(stdout);
    fputs("interpreter: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(1); /* no leak report: the frames above still hold their references */
}

bool exhausted;

void *checked(void *memory) {
    exhausted |= !memory;
    return memory;
}

Value integer(int64_t number) {
    return (Value){INTEGER, {.integer = number}};
}

Value object_move(Tag tag, void *object) {
    return object ? (Value){tag, {.object = object}} : NOTHING;
}

Value copy(Value value) {
    Value owned;
    arc_value_copy(Value, &owned, &value);
    return owned;
}

void drop(Value *value) {
    arc_value_drop(Value, NULL, value);
}

int64_t number_of(Value value) {
    if (value.tag != INTEGER)
        fail("expected an integer");
    return value.as.integer;
}

const char *name_of(Value value) {
    if (value.tag != SYMBOL)
        fail("expected a name");
    return ((Symbol *)value.as.object)->name;
}

Table *table_of(Value value) {
    if (value.tag != TABLE)
        fail("expected a table");
    return value.as.object;
}

static Pair *pair_of(Value list) {
    if (list.tag != PAIR)
        fail(list.tag == NIL ? "a form has too few parts" : "expected a list");
    return list.as.object;
}

Value first(Value list) {
    return pair_of(list)->first;
}

Value rest(Value list) {
    return pair_of(list)->rest;
}

Environment *environment_new(Environment *parent) {
    Environment *environment = checked(arc_try_new(Environment));
    if (environment)
        environment->parent = arc_retain(parent);
    return environment;
}

void define(Environment *environment, Value name, Value value) {
    if (name.tag != SYMBOL)
        fail("only a name can be defined");
    put(environment, &environment->names, name, value);
}

Value look_up(const Environment *environment, Value name) {
    for (; environment; environment = environment->parent) {
        const Value *found = find(&environment->names, name);
        if (found)
            return copy(*found);
    }
    fail("%s is not defined", name_of(name));
}

/* With a field table, reports use the program's own names: Account.owner, not Record.slots[]. */
Value class_new(Value definition) {
    size_t count = 0;
    for (Value list = rest(definition); list.tag != NIL; list = rest(list))
        count++;
    Class *class = checked(arc_try_new_flex(Class, fields, count));
    if (!class)
        return NOTHING;
    class->definition = copy(definition);
    class->type = (arc_type){.name = name_of(first(definition)),
                             .size = sizeof(Record) + count * sizeof(Value),
                             .fields = class->fields,
                             .field_count = count,
                             .owner = class};
    Value list = rest(definition);
    for (size_t i = 0; i < count; i++, list = rest(list))
        class->fields[i] = (arc_field){.name = name_of(first(list)),
                                       .kind = ARC_FIELD_EMBEDDED,
                                       .offset = offsetof(Record, slots) + i * sizeof(Value),
                                       .target = &Value_arc_layout};
    arc_type_prepare(&class->type);
    return object_move(CLASS, class);
}

Value *field_of(Value record, Value name) {
    if (record.tag != RECORD)
        fail("expected a record with the field %s", name_of(name));
    const arc_type *type = arc_type_of(record.as.object);
    for (size_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name_of(name)) == 0)
            return &((Record *)record.as.object)->slots[i];
    fail("%s has no field %s", type->name, name_of(name));
}
