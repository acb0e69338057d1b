/* Every object comes from a constructor. Each argument is a caller's name, =, and how often to call
 * it; "fork" has a child do the rest as well. */
#include <arcrt.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct String {
    arc_header arc;
    struct String *next;
} String;
ARC_TYPE(String, ARC_FIELDS(ARC_STRONG(String, next)));

static String *string_new(void) {
    return arc_new(String);
}

static void parse_header(void) {
    (void)string_new(); /* header */
}

static void format_reply(void) {
    (void)string_new(); /* reply */
}

static void handle_request(void) {
    parse_header();
}

static void make_ring(void) {
    String *ring = string_new();
    arc_store_move(ring, next, ring);
}

static void make_other_ring(void) {
    String *ring = string_new();
    arc_store_move(ring, next, ring);
}

static void make_chain(int length) {
    String *last = string_new();
    for (int i = 1; i < length; i++, last = last->next)
        arc_store_move(last, next, string_new());
}

int main(int count, char **arguments) {
    for (char **next = arguments + 1; next < arguments + count; next++) {
        const char *equals = strchr(*next, '=');
        int times = equals ? (int)strtol(equals + 1, NULL, 10) : 1;
        if (!strcmp(*next, "fork") && fork())
            wait(NULL);
        if (!strcmp(*next, "chdir") && chdir("/"))
            return 1;
        if (!strncmp(*next, "chain", 5))
            make_chain(times);
        for (int i = 0; i < times; i++) {
            if (!strncmp(*next, "header", 6))
                parse_header();
            if (!strncmp(*next, "reply", 5))
                format_reply();
            if (!strncmp(*next, "request", 7))
                handle_request();
            if (!strncmp(*next, "ring", 4))
                make_ring();
            if (!strncmp(*next, "other", 5))
                make_other_ring();
        }
    }
    return 0;
}
