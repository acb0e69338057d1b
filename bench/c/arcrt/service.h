/* The types of the web service. */
#ifndef BENCH_SERVICE_H
#define BENCH_SERVICE_H

#include "model.h"

#include <stdlib.h>

typedef struct String {
    arc_header arc;
    uint32_t length;
    uint32_t hash;
    char bytes[];
} String;
TYPE(String);

typedef struct List {
    arc_header arc;
    String **items;
    uint32_t count, capacity;
} List;
TYPE(List, ARC_FIELDS(ARC_STRONG_BUFFER(List, items, count)));

typedef struct Pair {
    String *key;
    void *value;
} Pair;

/* Open addressing, with a fixed capacity that is a power of two. */
typedef struct Table {
    arc_header arc;
    Pair *pairs;
    uint32_t capacity;
} Table;

static inline void table_traverse(const void *self, arc_visitor *visitor) {
    const Table *table = self;
    for (uint32_t i = 0; i < table->capacity; i++) {
        if (table->pairs[i].key) {
            arc_visit(visitor, table->pairs[i].key, "key");
            arc_visit(visitor, table->pairs[i].value, "value");
        }
    }
}

static inline void table_clear(void *self) {
    Table *table = self;
    Pair *pairs = table->pairs;
    uint32_t capacity = table->capacity;
    table->pairs = NULL;
    table->capacity = 0;
    for (uint32_t i = 0; i < capacity; i++) {
        arc_release(pairs[i].key);
        arc_release(pairs[i].value);
    }
    free(pairs);
}

TYPE(Table, .traverse = table_traverse, .clear = table_clear);

typedef struct Connection {
    arc_header arc;
    uint64_t number;
} Connection;
TYPE(Connection);

typedef struct Callback {
    arc_header arc;
    uint64_t (*call)(const Connection *connection, const String *response);
    Connection *connection;
} Callback;
TYPE(Callback, ARC_FIELDS(ARC_STRONG(Callback, connection)));

typedef struct Request {
    arc_header arc;
    String *path;
    Table *headers;
    Callback *done;
    struct Request *next;
} Request;
TYPE(Request, ARC_FIELDS(ARC_STRONG(Request, path), ARC_STRONG(Request, headers),
                         ARC_STRONG(Request, done), ARC_STRONG(Request, next)));

typedef struct Session {
    arc_header arc;
    String *last_path;
} Session;
TYPE(Session, ARC_FIELDS(ARC_STRONG(Session, last_path)));

#endif
