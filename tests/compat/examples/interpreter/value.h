/* The values of a small Lisp. Arguments are borrowed and results are owned, as in arcrt. */
#ifndef VALUE_H
#define VALUE_H

#include <arcrt.h>

/* An object, NULL for the empty list, or an integer shifted left with its low bit set. */
typedef void *Value;

typedef struct Pair {
    arc_header arc;
    Value first;
    Value rest;
} Pair;

typedef struct Symbol {
    arc_header arc;
    char name[];
} Symbol;

/* Names and their values alternate in `slots`. */
typedef struct Environment {
    arc_header arc;
    struct Environment *parent;
    Value *slots;
    size_t length;
} Environment;

/* `code` is (parameters body...). */
typedef struct Closure {
    arc_header arc;
    Value code;
    Environment *environment;
} Closure;

/* A record type that the program defined. It holds the descriptor of its instances and is that
 * descriptor's owner, so it lives for as long as any of them. */
typedef struct Class {
    arc_header arc;
    Value definition; /* (name fields...), which the descriptor's strings point into */
    arc_type type;
    arc_field fields[];
} Class;

typedef struct Record {
    arc_header arc;
    Value slots[];
} Record;

ARC_DECLARE(Pair);
ARC_DECLARE(Symbol);
ARC_DECLARE(Environment);
ARC_DECLARE(Closure);
ARC_DECLARE(Class);

/* Prints the message and ends the process with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

Value integer(intptr_t number);
bool is_integer(Value value);
bool is_a(Value value, const arc_type *type);

/* These borrow from their argument, and fail on a value of another kind. */
intptr_t number_of(Value value);
const char *name_of(Value value);
Value first(Value list);
Value rest(Value list);

Environment *environment_new(Environment *parent);
void define(Environment *environment, Value name, Value value);
Value look_up(const Environment *environment, Value name);

Class *class_new(Value definition);
Value *field_of(Value record, Value name);

/* The list of all the expressions in the file. */
Value read_program(FILE *file);

#endif
