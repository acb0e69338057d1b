/* A small Lisp on arcrt: tagged values, hash tables, closures, and record types whose descriptors
 * are built at run time. program.lisp shows the language. The cycles that a program makes are freed
 * by a collector; without it, the Debug build reports them. With a limit in KiB, a program
 * that wants too much gets an error that it can catch.
 *
 *     ./interpreter_release endless.lisp
 *     ./interpreter_release --limit 2048 greedy.lisp
 *     ./interpreter_debug --no-collector program.lisp */
#include "value.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_CALL = 2000
};

static arc_collector *collector;

/* A cycle needs an edge to something newer, which only a store can make. So every cycle passes
 * through an object that is named here, before the store. */
static void note_store_in(const void *owner, Value stored) {
    if (collector && stored.tag >= CLOSURE)
        exhausted |= !arc_collector_try_add(collector, owner);
}

/* Safe wherever the values in use are owned, or are reached from one that is. */
static void collect_if_due(void) {
    if (collector)
        arc_collect_if_due(collector);
}

static Value eval(Value expression, Environment *environment);

static Value eval_all(Value body, Environment *environment) {
    Value result = NOTHING;
    for (; body.tag != NIL; body = rest(body)) {
        drop(&result);
        result = eval(first(body), environment);
    }
    return result;
}

static int64_t eval_number(Value expression, Environment *environment) {
    OWNED Value value = eval(expression, environment);
    return exhausted ? 0 : number_of(value);
}

static Value eval_define(Value parts, Environment *environment) {
    OWNED Value value = eval(first(rest(parts)), environment);
    note_store_in(environment, value);
    define(environment, first(parts), value);
    return NOTHING;
}

static Value eval_quote(Value parts, Environment *environment) {
    (void)environment;
    return copy(first(parts));
}

static Value eval_lambda(Value parts, Environment *environment) {
    Closure *closure = checked(arc_try_new(Closure));
    if (!closure)
        return NOTHING;
    closure->code = copy(parts);
    closure->environment = arc_retain(environment);
    return object_move(CLOSURE, closure);
}

static Value eval_if(Value parts, Environment *environment) {
    Value branches = rest(parts);
    return eval(first(eval_number(first(parts), environment) ? branches : rest(branches)),
                environment);
}

static Value eval_while(Value parts, Environment *environment) {
    while (eval_number(first(parts), environment)) {
        Value result = eval_all(rest(parts), environment);
        drop(&result);
        collect_if_due();
    }
    return NOTHING;
}

static Value eval_add(Value parts, Environment *environment) {
    int64_t sum = eval_number(first(parts), environment);
    if (__builtin_add_overflow(sum, eval_number(first(rest(parts)), environment), &sum))
        fail("a sum does not fit in 64 bits");
    return integer(sum);
}

static Value eval_print(Value parts, Environment *environment) {
    int64_t number = eval_number(first(parts), environment);
    if (!exhausted)
        printf("%" PRId64 "\n", number);
    fflush(stdout);
    return NOTHING;
}

static Value eval_record(Value parts, Environment *environment) {
    OWNED Value class = class_new(parts);
    define(environment, first(parts), class);
    return NOTHING;
}

static Value eval_get(Value parts, Environment *environment) {
    OWNED Value record = eval(first(parts), environment);
    return exhausted ? NOTHING : copy(*field_of(record, first(rest(parts))));
}

static Value eval_set(Value parts, Environment *environment) {
    OWNED Value record = eval(first(parts), environment);
    OWNED Value value = eval(first(rest(rest(parts))), environment);
    if (exhausted)
        return NOTHING;
    Value *slot = field_of(record, first(rest(parts)));
    note_store_in(record.as.object, value);
    if (!exhausted)
        arc_value_store_move(Value, record.as.object, slot, &value);
    return NOTHING;
}

static Value eval_table(Value parts, Environment *environment) {
    (void)environment;
    if (parts.tag != NIL)
        fail("too many arguments for table");
    return object_move(TABLE, checked(arc_try_new(Table)));
}

static Value eval_at(Value parts, Environment *environment) {
    OWNED Value table = eval(first(parts), environment);
    OWNED Value key = eval(first(rest(parts)), environment);
    const Value *found = exhausted ? NULL : find(&table_of(table)->entries, key);
    return found ? copy(*found) : NOTHING;
}

static Value eval_put(Value parts, Environment *environment) {
    OWNED Value table = eval(first(parts), environment);
    OWNED Value key = eval(first(rest(parts)), environment);
    OWNED Value value = eval(first(rest(rest(parts))), environment);
    if (exhausted)
        return NOTHING;
    note_store_in(table_of(table), key);
    note_store_in(table_of(table), value);
    put(table_of(table), &table_of(table)->entries, key, value);
    return NOTHING;
}

/* (try expression fallback). What the expression has left behind may be on cycles. */
static Value eval_try(Value parts, Environment *environment) {
    Value result = eval(first(parts), environment);
    if (!exhausted)
        return result;
    drop(&result);
    exhausted = false;
    if (collector)
        arc_collect(collector);
    return eval(first(rest(parts)), environment);
}

static const struct {
    const char *name;
    Value (*eval)(Value parts, Environment *environment);
} forms[] = {{"define", eval_define}, {"quote", eval_quote},   {"lambda", eval_lambda},
             {"if", eval_if},         {"while", eval_while},   {"+", eval_add},
             {"print", eval_print},   {"record", eval_record}, {"get", eval_get},
             {"set", eval_set},       {"table", eval_table},   {"at", eval_at},
             {"put", eval_put},       {"try", eval_try}};

static Value construct(const Class *class, Value arguments, Environment *caller) {
    Record *record = checked(arc_try_alloc(&class->type, class->type.size));
    if (!record)
        return NOTHING;
    for (size_t i = 0; i < class->type.field_count; i++, arguments = rest(arguments))
        record->slots[i] = eval(first(arguments), caller);
    if (arguments.tag != NIL)
        fail("too many arguments for %s", class->type.name);
    return object_move(RECORD, record);
}

static Value call(const Closure *closure, Value arguments, Environment *caller) {
    collect_if_due();
    ARC_AUTO Environment *frame = environment_new(closure->environment);
    if (!frame)
        return NOTHING;
    for (Value names = first(closure->code); names.tag != NIL; names = rest(names)) {
        OWNED Value value = eval(first(arguments), caller);
        define(frame, first(names), value);
        arguments = rest(arguments);
    }
    if (arguments.tag != NIL)
        fail("too many arguments for a function");
    return eval_all(rest(closure->code), frame);
}

static Value eval_list(Value head, Value parts, Environment *environment) {
    if (head.tag == SYMBOL)
        for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++)
            if (strcmp(name_of(head), forms[i].name) == 0)
                return forms[i].eval(parts, environment);
    OWNED Value callee = eval(head, environment);
    if (exhausted)
        return NOTHING;
    if (callee.tag == CLASS)
        return construct(callee.as.object, parts, environment);
    if (callee.tag != CLOSURE)
        fail("only a function or a record type can be called");
    return call(callee.as.object, parts, environment);
}

static Value eval(Value expression, Environment *environment) {
    static int depth;
    if (exhausted)
        return NOTHING;
    if (expression.tag == SYMBOL)
        return look_up(environment, expression);
    if (expression.tag != PAIR)
        return expression; /* an integer or the empty list, which have no count */
    if (++depth > DEEPEST_CALL)
        fail("evaluation nests more than %d deep", DEEPEST_CALL);
    Value result = eval_list(first(expression), rest(expression), environment);
    depth--;
    return result;
}

static void run(const char *path, size_t limit) {
    FILE *file = fopen(path, "r");
    if (!file)
        fail("%s: %s", path, strerror(errno));
    OWNED Value program = read_program(file);
    fclose(file);

    ARC_AUTO Environment *globals = environment_new(NULL);
    arc_heap_set_limit(limit);
    Value result = eval_all(program, globals);
    if (exhausted)
        fail("out of memory");
    drop(&result);
    /* Every global function is on a cycle with the environment that holds it. */
    arc_teardown(globals);
}

int main(int argc, char **argv) {
    bool collects = argc != 3 || strcmp(argv[1], "--no-collector") != 0;
    char *end = NULL;
    size_t kibibytes =
        argc == 4 && strcmp(argv[1], "--limit") == 0 ? strtoul(argv[2], &end, 10) : 0;
    if (argc != 2 && collects && (!kibibytes || *end || kibibytes > SIZE_MAX / 1024))
        fail("usage: interpreter [--no-collector | --limit KIB] FILE");
    collector = collects ? arc_collector_new(ARC_COLLECTOR_INCREMENTAL) : NULL;
    run(argv[argc - 1], kibibytes * 1024);
    if (collector)
        arc_collect(collector);
    arc_release(collector);
}
