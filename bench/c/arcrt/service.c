/* A small web service, for what Debug costs in a program that does other work too. Each thread of
 * a pool parses a batch of requests into a queue, and then answers a batch, whoever parsed them. */
#include "service.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    POOL_THREADS = 2,
    BATCH = 32,
    USERS = 4096,
    LINE_MAX_BYTES = 512
};

static void *checked(void *memory) {
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

/* ---- Strings, lists and tables ---- */

static uint32_t hash_of(const char *bytes, size_t length) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * 16777619U;
    return hash;
}

static String *string_new(const char *bytes, size_t length) {
    String *string = arc_new_flex(String, bytes, length + 1);
    string->length = (uint32_t)length;
    string->hash = hash_of(bytes, length);
    memcpy(string->bytes, bytes, length);
    return string;
}

/* Consumes `item`. */
static void list_append(List *list, String *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 4;
        list->items = checked(realloc(list->items, list->capacity * sizeof(void *)));
    }
    list->items[list->count++] = item;
}

static Table *table_new(uint32_t capacity) {
    Table *table = arc_new(Table);
    table->pairs = checked(calloc(capacity, sizeof(Pair)));
    table->capacity = capacity;
    return table;
}

/* The pair that has the key, or the empty one where it would go. */
static Pair *table_find(const Table *table, const char *key, size_t length) {
    for (uint32_t at = hash_of(key, length);; at++) {
        Pair *pair = &table->pairs[at & (table->capacity - 1)];
        if (!pair->key || (pair->key->length == length && !memcmp(pair->key->bytes, key, length)))
            return pair;
    }
}

static void table_put(Table *table, String *key, void *value) {
    Pair *pair = table_find(table, key->bytes, key->length);
    if (!pair->key)
        arc_store_at(table, &pair->key, key);
    arc_store_at(table, &pair->value, value);
}

static void *table_get(const Table *table, const char *key) {
    return table_find(table, key, strlen(key))->value;
}

/* ---- Requests ---- */

static uint64_t send_response(const Connection *connection, const String *response) {
    return connection->number ^ response->hash;
}

static Table *parse_headers(const char *text) {
    Table *headers = table_new(8);
    for (const char *colon = NULL; (colon = strchr(text, ':'));) {
        const char *value = colon + 2;
        size_t length = strcspn(value, "\r");
        ARC_AUTO String *name = string_new(text, (size_t)(colon - text));
        ARC_AUTO String *content = string_new(value, length);
        table_put(headers, name, content);
        text = value + length + 2;
    }
    return headers;
}

static Request *accept_request(uint64_t number) {
    uint64_t state = number;
    char text[LINE_MAX_BYTES];
    (void)snprintf(text, sizeof text,
                   "GET /orders/%u/items HTTP/1.1\r\nHost: shop.example\r\nCookie: user%u\r\n"
                   "Accept: application/json\r\nUser-Agent: client/%u.0 (Linux)\r\n\r\n",
                   (unsigned)number, bench_skewed(&state, USERS), (unsigned)number % 9);
    Request *request = arc_new(Request);
    const char *path = text + strlen("GET ");
    request->path = string_new(path, strcspn(path, " "));
    request->headers = parse_headers(text + strcspn(text, "\n") + 1);
    request->done = arc_new(Callback);
    request->done->call = send_response;
    request->done->connection = arc_new(Connection);
    request->done->connection->number = number;
    return request;
}

/* ---- The service ---- */

typedef struct Service {
    uint64_t batches; /* for each thread */
    uint64_t sums[POOL_THREADS];
    pthread_mutex_t queue_lock;
    Request *first, *last;
    pthread_mutex_t sessions_lock;
    Table *sessions;
} Service;

/* Consumes `request`. */
static void enqueue(Service *service, Request *request) {
    arc_publish(request);
    pthread_mutex_lock(&service->queue_lock);
    *(service->first ? &service->last->next : &service->first) = request;
    service->last = request;
    pthread_mutex_unlock(&service->queue_lock);
}

/* No thread takes more than it has put in, so the queue is not empty. */
static Request *dequeue(Service *service) {
    pthread_mutex_lock(&service->queue_lock);
    Request *request = service->first;
    service->first = arc_take(&request->next);
    pthread_mutex_unlock(&service->queue_lock);
    return request;
}

static void note_visit(Service *service, String *user, String *path) {
    ARC_AUTO Session *session = arc_new(Session);
    arc_store(session, last_path, path);
    pthread_mutex_lock(&service->sessions_lock);
    ARC_AUTO Session *previous = arc_retain(table_get(service->sessions, user->bytes));
    table_put(service->sessions, user, session);
    pthread_mutex_unlock(&service->sessions_lock);
}

static String *join(const List *parts) {
    char text[LINE_MAX_BYTES];
    size_t length = 0;
    for (uint32_t i = 0; i < parts->count; i++) {
        memcpy(text + length, parts->items[i]->bytes, parts->items[i]->length);
        length += parts->items[i]->length;
    }
    return string_new(text, length);
}

static uint64_t answer(Service *service, const Request *request) {
    String *user = table_get(request->headers, "Cookie");
    note_visit(service, user, request->path);
    ARC_AUTO List *parts = arc_new(List);
    list_append(parts, arc_retain(user));
    list_append(parts, arc_retain((String *)table_get(request->headers, "Accept")));
    for (uint32_t i = 0; i < 3; i++) {
        char item[64];
        int length = snprintf(item, sizeof item, "{\"item\":%u,\"price\":%u}",
                              request->path->hash % 1000 + i, user->hash % 100);
        list_append(parts, string_new(item, (size_t)length));
    }
    ARC_AUTO String *response = join(parts);
    return request->done->call(request->done->connection, response);
}

static void serve(void *context, unsigned index) {
    Service *service = context;
    uint64_t sum = 0;
    for (uint64_t batch = 0, batches = service->batches; batch < batches; batch++) {
        for (uint64_t i = 0; i < BATCH; i++)
            enqueue(service, accept_request((batch * POOL_THREADS + index) * BATCH + i));
        for (uint64_t i = 0; i < BATCH; i++) {
            ARC_AUTO Request *request = dequeue(service);
            sum += answer(service, request);
        }
    }
    service->sums[index] = sum;
}

static uint64_t service(uint64_t n) {
    ARC_AUTO Table *sessions = arc_publish(table_new(2 * USERS));
    Service state = {.batches = n,
                     .queue_lock = PTHREAD_MUTEX_INITIALIZER,
                     .sessions_lock = PTHREAD_MUTEX_INITIALIZER,
                     .sessions = sessions};
    bench_threads(POOL_THREADS, serve, &state);
    return state.sums[0] + state.sums[1];
}

void offer_service(void) {
    bench_offer("service", service);
}
