#include "value.h"

#include <stdarg.h>
#include <string.h>

ARC_TYPE(Pair, ARC_FIELDS(ARC_STRONG(Pair, first), ARC_STRONG(Pair, rest)));
ARC_TYPE(Symbol);
ARC_TYPE(Environment, ARC_FIELDS(ARC_STRONG_OF(Environment, parent, Environment),
                                 ARC_STRONG_BUFFER(Environment, slots, length)));
ARC_TYPE(Closure,
         ARC_FIELDS(ARC_STRONG(Closure, code), ARC_STRONG_OF(Closure, environment, Environment)));
ARC_TYPE(Class, ARC_FIELDS(ARC_STRONG(Class, definition)));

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

Value integer(intptr_t number) {
    if (number > INTPTR_MAX / 2 || number < INTPTR_MIN / 2)
        fail("an integer does not fit in 63 bits");
    return (Value)(number * 2 + 1);
}

bool is_integer(Value value) {
    return (intptr_t)value & 1;
}

bool is_a(Value value, const arc_type *type) {
    return value && !is_integer(value) && arc_is_a(value, type);
}

intptr_t number_of(Value value) {
    if (!is_integer(value))
        fail("expected an integer");
    return (intptr_t)value >> 1;
}

const char *name_of(Value value) {
    if (!is_a(value, &Symbol_arc_type))
        fail("expected a name");
    return ((Symbol *)value)->name;
}

static Pair *pair_of(Value list) {
    if (!is_a(list, &Pair_arc_type))
        fail(list ? "expected a list" : "a form has too few parts");
    return list;
}

Value first(Value list) {
    return pair_of(list)->first;
}

Value rest(Value list) {
    return pair_of(list)->rest;
}

Environment *environment_new(Environment *parent) {
    Environment *environment = arc_new(Environment);
    environment->parent = arc_retain(parent);
    return environment;
}

void define(Environment *environment, Value name, Value value) {
    Value *slots = reallocarray(environment->slots, environment->length + 2, sizeof(Value));
    if (!slots)
        fail("no memory to define %s", name_of(name));
    environment->slots = slots;
    slots[environment->length++] = arc_retain_tagged(name);
    slots[environment->length++] = arc_retain_tagged(value);
}

Value look_up(const Environment *environment, Value name) {
    for (; environment; environment = environment->parent)
        for (size_t i = environment->length; i > 0; i -= 2)
            if (strcmp(name_of(environment->slots[i - 2]), name_of(name)) == 0)
                return arc_retain_tagged(environment->slots[i - 1]);
    fail("%s is not defined", name_of(name));
}

/* With a field table, reports use the program's own names: Account.owner, not Record.slots. */
Class *class_new(Value definition) {
    size_t count = 0;
    for (Value list = rest(definition); list; list = rest(list))
        count++;
    Class *class = arc_new_flex(Class, fields, count);
    class->definition = arc_retain(definition);
    class->type = (arc_type){.name = name_of(first(definition)),
                             .size = sizeof(Record) + count * sizeof(Value),
                             .fields = class->fields,
                             .field_count = count,
                             .owner = class};
    Value list = rest(definition);
    for (size_t i = 0; i < count; i++, list = rest(list))
        class->fields[i] = (arc_field){.name = name_of(first(list)),
                                       .kind = ARC_FIELD_STRONG,
                                       .offset = offsetof(Record, slots) + i * sizeof(Value)};
    return class;
}

Value *field_of(Value record, Value name) {
    const arc_type *type = is_integer(record) ? NULL : arc_type_of(record);
    if (!type || !type->owner)
        fail("expected a record with the field %s", name_of(name));
    for (size_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name_of(name)) == 0)
            return &((Record *)record)->slots[i];
    fail("%s has no field %s", type->name, name_of(name));
}
