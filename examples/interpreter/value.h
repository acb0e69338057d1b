/* The values of a small Lisp. Arguments are borrowed and results are owned, as in arcrt. Tables and
 * layouts describe every edge, so no type has a traverse or a clear hook. */
#ifndef VALUE_H
#define VALUE_H

#include <arcrt.h>

/* The kinds from SYMBOL on are objects. */
typedef enum Tag {
    NIL, /* the empty list */
    INTEGER,
    SYMBOL,
    PAIR,
    CLOSURE,
    CLASS,
    RECORD,
    TABLE
} Tag;

typedef struct Value {
    Tag tag;
    union {
        int64_t integer;
        void *object;
    } as;
} Value;

/* Vacant while its key is NIL. */
typedef struct Slot {
    Value key;
    Value value;
} Slot;

/* A hash table with open addressing. `capacity` is zero or a power of two. */
typedef struct Entries {
    Slot *slots;
    size_t capacity;
    size_t count;
} Entries;

typedef struct Table {
    arc_header arc;
    Entries entries;
} Table;

typedef struct Pair {
    arc_header arc;
    Value first;
    Value rest;
} Pair;

typedef struct Symbol {
    arc_header arc;
    char name[];
} Symbol;

typedef struct Environment {
    arc_header arc;
    struct Environment *parent;
    Entries names;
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

ARC_DECLARE_LAYOUT(Value);
ARC_DECLARE_LAYOUT(Entries);
ARC_DECLARE(Table);
ARC_DECLARE(Pair);
ARC_DECLARE(Symbol);
ARC_DECLARE(Environment);
ARC_DECLARE(Closure);
ARC_DECLARE(Class);

/* Prints the message and ends the process with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* Set when memory runs out. Evaluation then unwinds, with NOTHING for every result, as far as the
 * nearest `try`. `checked` sets it for NULL, and returns its argument. */
extern bool exhausted;
void *checked(void *memory);

#define NOTHING ((Value){NIL, {0}})
Value integer(int64_t number);
Value object_move(Tag tag, void *object); /* NOTHING for NULL */
Value copy(Value value);

/* OWNED, before a Value's declaration, drops it when its scope ends. */
void drop(Value *value);
#define OWNED __attribute__((cleanup(drop)))

/* These borrow from their argument, and fail on a value of another kind. */
int64_t number_of(Value value);
const char *name_of(Value value);
Table *table_of(Value value);
Value first(Value list);
Value rest(Value list);

/* The value for a key, or NULL. Integers and names are compared by value, and the rest by identity.
 */
const Value *find(const Entries *entries, Value key);

/* `owner` is the object that the entries are in. */
void put(void *owner, Entries *entries, Value key, Value value);

Environment *environment_new(Environment *parent); /* NULL for no memory */
void define(Environment *environment, Value name, Value value);
Value look_up(const Environment *environment, Value name);

Value class_new(Value definition);
Value *field_of(Value record, Value name);

/* The list of all the expressions in the file. */
Value read_program(FILE *file);

#endif
