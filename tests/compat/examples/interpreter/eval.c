/* A small Lisp on arcrt: tagged integers, closures, environments, and record types whose
 * descriptors are built at run time. program.lisp shows the language.
 *
 *     ./interpreter_debug program.lisp */
#include "value.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    DEEPEST_CALL = 2000
};

static Value eval(Value expression, Environment *environment);

static Value eval_all(Value body, Environment *environment) {
    Value result = NULL;
    for (; body; body = rest(body)) {
        arc_release_tagged(result);
        result = eval(first(body), environment);
    }
    return result;
}

static intptr_t eval_number(Value expression, Environment *environment) {
    ARC_AUTO Value value = eval(expression, environment);
    return number_of(value);
}

static Value eval_define(Value parts, Environment *environment) {
    ARC_AUTO Value value = eval(first(rest(parts)), environment);
    define(environment, first(parts), value);
    return NULL;
}

static Value eval_lambda(Value parts, Environment *environment) {
    Closure *closure = arc_new(Closure);
    closure->code = arc_retain(parts);
    closure->environment = arc_retain(environment);
    return closure;
}

static Value eval_if(Value parts, Environment *environment) {
    Value branches = rest(parts);
    return eval(first(eval_number(first(parts), environment) ? branches : rest(branches)),
                environment);
}

static Value eval_add(Value parts, Environment *environment) {
    intptr_t left = eval_number(first(parts), environment);
    return integer(left + eval_number(first(rest(parts)), environment));
}

static Value eval_print(Value parts, Environment *environment) {
    printf("%" PRIdPTR "\n", eval_number(first(parts), environment));
    return NULL;
}

static Value eval_record(Value parts, Environment *environment) {
    ARC_AUTO Class *class = class_new(parts);
    define(environment, first(parts), class);
    return NULL;
}

static Value eval_get(Value parts, Environment *environment) {
    ARC_AUTO Value record = eval(first(parts), environment);
    return arc_retain_tagged(*field_of(record, first(rest(parts))));
}

static Value eval_set(Value parts, Environment *environment) {
    ARC_AUTO Value record = eval(first(parts), environment);
    Value *slot = field_of(record, first(rest(parts)));
    arc_store_at_move(record, slot, eval(first(rest(rest(parts))), environment));
    return NULL;
}

static const struct {
    const char *name;
    Value (*eval)(Value parts, Environment *environment);
} forms[] = {{"define", eval_define}, {"lambda", eval_lambda}, {"if", eval_if},
             {"+", eval_add},         {"print", eval_print},   {"record", eval_record},
             {"get", eval_get},       {"set", eval_set}};

static Value construct(const Class *class, Value arguments, Environment *caller) {
    Record *record = arc_alloc(&class->type, class->type.size);
    for (size_t i = 0; i < class->type.field_count; i++, arguments = rest(arguments))
        record->slots[i] = eval(first(arguments), caller);
    if (arguments)
        fail("too many arguments for %s", class->type.name);
    return record;
}

static Value call(const Closure *closure, Value arguments, Environment *caller) {
    ARC_AUTO Environment *frame = environment_new(closure->environment);
    for (Value names = first(closure->code); names; names = rest(names)) {
        ARC_AUTO Value value = eval(first(arguments), caller);
        define(frame, first(names), value);
        arguments = rest(arguments);
    }
    if (arguments)
        fail("too many arguments for a function");
    return eval_all(rest(closure->code), frame);
}

static Value eval_list(Value head, Value parts, Environment *environment) {
    if (is_a(head, &Symbol_arc_type))
        for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++)
            if (strcmp(name_of(head), forms[i].name) == 0)
                return forms[i].eval(parts, environment);
    ARC_AUTO Value callee = eval(head, environment);
    if (is_a(callee, &Class_arc_type))
        return construct(callee, parts, environment);
    if (!is_a(callee, &Closure_arc_type))
        fail("only a function or a record type can be called");
    return call(callee, parts, environment);
}

static Value eval(Value expression, Environment *environment) {
    static int depth;
    if (is_a(expression, &Symbol_arc_type))
        return look_up(environment, expression);
    if (!is_a(expression, &Pair_arc_type))
        return expression; /* an integer or the empty list, which have no count */
    if (++depth > DEEPEST_CALL)
        fail("evaluation nests more than %d deep", DEEPEST_CALL);
    Value result = eval_list(first(expression), rest(expression), environment);
    depth--;
    return result;
}

int main(int argc, char **argv) {
    if (argc != 2)
        fail("give one file to run");
    FILE *file = fopen(argv[1], "r");
    if (!file)
        fail("%s: %s", argv[1], strerror(errno));
    ARC_AUTO Value program = read_program(file);
    fclose(file);

    ARC_AUTO Environment *globals = environment_new(NULL);
    arc_release_tagged(eval_all(program, globals));
    /* Every global function is on a cycle with the environment that holds it. */
    arc_teardown(globals);
}
