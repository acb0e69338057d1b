/* usage: store ENTRIES
 * Fills a cache, leaks one cycle and loses one object, and exits with all of them alive. */
#include <arcrt.h>

typedef struct Entry {
    arc_header arc;
    struct Entry *next;
    int key;
    char secret[20];
} Entry;

typedef struct Table {
    arc_header arc;
    Entry **buckets;
    size_t length;
} Table;

typedef struct Server {
    arc_header arc;
    Table *cache;
} Server;

typedef struct Session {
    arc_header arc;
    struct Session *peer;
} Session;

typedef struct Request {
    arc_header arc;
} Request;

static void describe_entry(const void *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "key \"%d\"", ((const Entry *)self)->key);
}

static size_t entry_body_size(const void *self) {
    (void)self;
    return 1000;
}

static ARC_TYPE(Entry, ARC_FIELDS(ARC_STRONG(Entry, next)), .describe = describe_entry,
                .extra_size = entry_body_size);
static ARC_TYPE(Table, ARC_FIELDS(ARC_STRONG_BUFFER(Table, buckets, length)));
static ARC_TYPE(Server, ARC_FIELDS(ARC_STRONG(Server, cache)));
static ARC_TYPE(Session, ARC_FIELDS(ARC_STRONG(Session, peer)));
static ARC_TYPE(Request);

static Server *server;

static void remember(Table *table, int key) {
    Entry **bucket = &table->buckets[(size_t)key % table->length];
    Entry *entry = arc_new(Entry);
    (void)snprintf(entry->secret, sizeof entry->secret, "swordfish");
    entry->key = key;
    entry->next = *bucket;
    *bucket = entry;
}

static void serve(void) {
    Session *session = arc_new(Session);
    session->peer = arc_new(Session);
    session->peer->peer = session;
    (void)arc_new(Request);
}

int main(int count, char **arguments) {
    if (count != 2)
        return EXIT_FAILURE;
    serve();
    server = arc_new(Server);
    server->cache = arc_new(Table);
    server->cache->buckets = calloc(5, sizeof(Entry *));
    server->cache->length = 5;
    for (int key = 0; key < strtol(arguments[1], NULL, 10); key++)
        remember(server->cache, key);
    return 0;
}
