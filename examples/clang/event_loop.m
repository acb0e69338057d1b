/* An event loop with callbacks, and not one retain or release.
 *
 *     clang -g event_loop.m $(pkg-config --cflags --libs arcrt-clang arcrt-debug) && ./a.out
 *
 * Each connection's callback captures the connection, so neither ever dies, and Debug reports the
 * cycle. With -DFIXED the callback captures a __weak variable, and the connections close. */
#include <arcrt/clang.h>

typedef void (^Callback)(void);
typedef void (^DataCallback)(const char *text);

/* ---- The loop: a queue of callbacks ---- */

ARC_STRUCT(Event, Callback callback; Event * next;);
ARC_STRUCT_TYPE(Event, ARC_FIELD(Event, callback), ARC_FIELD(Event, next));

ARC_STRUCT(Loop, Event *first; __weak Event * last;);
ARC_STRUCT_TYPE(Loop, ARC_FIELD(Loop, first), ARC_FIELD(Loop, last));

static void loop_post(Loop *loop, Callback callback) {
    Event *event = arc_make(Event);
    event->callback = callback;
    if (loop->first) {
        Event *last = loop->last;
        last->next = event;
    } else {
        loop->first = event;
    }
    loop->last = event;
}

static void loop_run(Loop *loop) {
    while (loop->first) {
        Event *event = loop->first;
        loop->first = event->next;
        event->callback();
    }
}

/* ---- Connections ---- */

ARC_STRUCT(Connection, const char *peer; int received; DataCallback on_data;);

static void connection_close(Connection *self) {
    printf("%s: closed\n", self->peer);
}

static void connection_describe(Connection *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "%s", self->peer);
}

ARC_STRUCT_TYPE(Connection, ARC_FIELD(Connection, on_data),
                ARC_FINALIZER(Connection, connection_close),
                ARC_DESCRIBER(Connection, connection_describe));

static void connection_log(Connection *connection, const char *text) {
    if (connection)
        printf("%s: message %d, \"%s\"\n", connection->peer, ++connection->received, text);
}

static Connection *connection_open(const char *peer) {
    Connection *connection = arc_make(Connection);
    connection->peer = peer;
#ifdef FIXED
    __weak Connection *self = connection;
#else
    Connection *self = connection;
#endif
    connection->on_data = ^(const char *text) {
      connection_log(self, text);
    };
    return connection;
}

/* The event keeps the connection open until the text has been delivered. */
static void receive(Loop *loop, Connection *connection, const char *text) {
    loop_post(loop, ^{
      connection->on_data(text);
    });
}

int main(void) {
    Loop *loop = arc_make(Loop);
    /* Without the attribute, bob could close right after its last use. */
    __attribute__((objc_precise_lifetime)) Connection *bob = connection_open("bob");
    {
        Connection *alice = connection_open("alice");
        receive(loop, alice, "hello");
        receive(loop, bob, "hi");
        receive(loop, alice, "bye");
    }
    loop_run(loop);
}
