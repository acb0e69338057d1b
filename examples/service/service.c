/* A small server that leaks in five ways, each marked LEAK. hunt.py tracks them down.
 *
 * usage: service SOCKET
 * Each connection sends one line, and gets one back:
 *   GET name        serves a page
 *   UPLOAD name     stores a large file
 *   SNAPSHOT path   saves a snapshot, as an admin endpoint would */
#include <arcrt.h>

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    BUCKETS = 256,
    NAME_SIZE = 64,
    UPLOAD_SIZE = 8 << 20
};

/* ---- Types ---- */

typedef struct Page {
    arc_header arc;
    char html[1000];
} Page;

typedef struct Entry {
    arc_header arc;
    struct Entry *next;
    Page *page;
    char name[NAME_SIZE];
} Entry;

typedef struct Cache {
    arc_header arc;
    size_t bucket_count;
    Entry *buckets[BUCKETS];
} Cache;

typedef struct Session {
    arc_header arc;
    struct Parser *parser;
} Session;

typedef struct Parser {
    arc_header arc;
    Session *session;
    char verb[16];
    char name[256];
} Parser;

typedef struct LogRecord {
    arc_header arc;
    char text[100];
} LogRecord;

/* Tells a client when its page changes. */
typedef struct Listener {
    arc_header arc;
    char pending[480];
} Listener;

typedef struct Upload {
    arc_header arc;
    struct Upload *older;
    char *bytes;
    size_t size;
    char name[NAME_SIZE];
} Upload;

typedef struct Server {
    arc_header arc;
    Cache *cache;
    Listener **listeners;
    size_t listener_count;
    Upload *uploads;
} Server;

static void free_upload(void *self) {
    free(((Upload *)self)->bytes);
}

static void describe_upload(const void *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "%s", ((const Upload *)self)->name);
}

static size_t size_of_upload(const void *self) {
    return ((const Upload *)self)->size;
}

static ARC_TYPE(Page);
static ARC_TYPE(Entry, ARC_FIELDS(ARC_STRONG(Entry, next), ARC_STRONG(Entry, page)));
static ARC_TYPE(Cache, ARC_FIELDS(ARC_STRONG_ARRAY(Cache, buckets, bucket_count)));
static ARC_TYPE(Session, ARC_FIELDS(ARC_STRONG(Session, parser)));
static ARC_TYPE(Parser, ARC_FIELDS(ARC_STRONG(Parser, session)));
static ARC_TYPE(LogRecord);
static ARC_TYPE(Listener);
static ARC_TYPE(Upload, ARC_FIELDS(ARC_STRONG(Upload, older)), .finalize = free_upload,
                .describe = describe_upload, .extra_size = size_of_upload);
static ARC_TYPE(Server, ARC_FIELDS(ARC_STRONG(Server, cache),
                                   ARC_STRONG_BUFFER(Server, listeners, listener_count),
                                   ARC_STRONG(Server, uploads)));

/* ---- Serving ---- */

static Server *server; /* its fields are under the lock */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *or_exit(void *memory) {
    if (!memory)
        err(1, "out of memory");
    return memory;
}

static Page *find_page(const char *name) {
    size_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    Entry **bucket = &server->cache->buckets[hash % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next)
        if (strncmp(entry->name, name, NAME_SIZE - 1) == 0)
            return arc_retain(entry->page);
    ARC_AUTO Entry *entry = arc_new(Entry);
    (void)snprintf(entry->name, NAME_SIZE, "%.63s", name);
    entry->page = arc_new(Page);
    (void)snprintf(entry->page->html, sizeof entry->page->html, "<h1>%s</h1>", name);
    arc_store(entry, next, *bucket); /* LEAK: nothing is ever evicted */
    arc_store_at(server->cache, bucket, entry);
    return arc_retain(entry->page);
}

static void add_listener(Listener *listener) {
    size_t count = server->listener_count;
    server->listeners = or_exit(realloc(server->listeners, (count + 1) * sizeof(Listener *)));
    server->listeners[count] = NULL;
    server->listener_count++;
    arc_store_at(server, &server->listeners[count], listener);
}

static void serve_page(int client, const char *name) {
    ARC_AUTO Listener *listener = arc_new(Listener);
    pthread_mutex_lock(&lock);
    add_listener(listener);
    ARC_AUTO Page *page = find_page(name);
    pthread_mutex_unlock(&lock);
    dprintf(client, "%s\n", page->html);
    /* LEAK: the client has gone, and its listener stays */
}

static void store_upload(int client, const char *name) {
    ARC_AUTO Upload *upload = arc_new(Upload);
    (void)snprintf(upload->name, NAME_SIZE, "%.63s", name);
    upload->bytes = memset(or_exit(malloc(UPLOAD_SIZE)), 'x', UPLOAD_SIZE);
    upload->size = UPLOAD_SIZE;
    pthread_mutex_lock(&lock);
    arc_store(upload, older, server->uploads);
    arc_store(server, uploads, upload); /* LEAK: the history needs the name, and not the bytes */
    pthread_mutex_unlock(&lock);
    dprintf(client, "stored\n");
}

static void log_request(const Parser *request) {
    LogRecord *record = arc_new(LogRecord); /* LEAK: never released */
    (void)snprintf(record->text, sizeof record->text, "%s %.80s", request->verb, request->name);
    puts(record->text);
}

static void serve(int client) {
    ARC_AUTO Session *session = arc_new(Session);
    Parser *request = session->parser = arc_new(Parser);
    arc_store(request, session, session); /* LEAK: the two own each other */
    char line[300] = "";
    if (read(client, line, sizeof line - 1) <= 0 ||
        sscanf(line, "%15s %255[^\r\n]", request->verb, request->name) != 2)
        return;
    log_request(request);
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): arc_new never gives NULL */
    if (strcmp(request->verb, "GET") == 0)
        serve_page(client, request->name);
    else if (strcmp(request->verb, "UPLOAD") == 0)
        store_upload(client, request->name);
    else if (strcmp(request->verb, "SNAPSHOT") == 0)
        dprintf(client, "%s\n", arc_diag_snapshot(request->name) ? "saved" : "failed");
    else
        dprintf(client, "unknown request\n");
}

static void *work(void *listening) {
    for (int client = 0; (client = accept(*(int *)listening, NULL, NULL)) >= 0; close(client))
        serve(client);
    err(1, "accept");
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (argc != 2 || strlen(argv[1]) >= sizeof address.sun_path)
        errx(2, "usage: service SOCKET, a path of under %zu bytes", sizeof address.sun_path);
    memcpy(address.sun_path, argv[1], strlen(argv[1]));
    int listening = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listening, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listening, SOMAXCONN) != 0)
        err(1, "%s", argv[1]);
    (void)signal(SIGPIPE, SIG_IGN);

    server = arc_new(Server);
    server->cache = arc_new(Cache);
    server->cache->bucket_count = BUCKETS;
    arc_publish(server);
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, &listening) != 0)
            errx(1, "cannot start a thread");
    pthread_join(workers[0], NULL);
}
