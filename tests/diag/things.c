#include "things.h"

#include <unistd.h>

static void describe_node(const void *self, char *buffer, size_t size) {
    const Node *node = self;
    if (node->label)
        (void)snprintf(buffer, size, "%s", node->label);
}

static void traverse_box(const void *self, arc_visitor *visitor) {
    arc_visit(visitor, ((const Box *)self)->item, "item");
}

static void clear_box(void *self) {
    arc_release(arc_take(&((Box *)self)->item));
}

ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, left), ARC_STRONG(Node, right), ARC_WEAK(Node, peer)),
         .describe = describe_node);
ARC_TYPE(Leaf);
ARC_TYPE(Box, .traverse = traverse_box, .clear = clear_box);
ARC_TYPE(Tuple, ARC_FIELDS(ARC_STRONG_ARRAY(Tuple, items, length)));
ARC_TYPE(List, ARC_FIELDS(ARC_STRONG_BUFFER(List, items, length)));

void list_add_move(List *list, void *item) {
    void **items = reallocarray(list->items, list->length + 1, sizeof(void *));
    if (!items)
        abort();
    list->items = items;
    items[list->length] = NULL;
    arc_store_at_move(list, &items[list->length], item);
    list->length++;
}

static void *abandoned[4096];
static size_t abandoned_count;

static void tear_down_abandoned(void) {
    for (size_t i = 0; i < abandoned_count; i++)
        (void)arc_retain(abandoned[i]);
    for (size_t i = 0; i < abandoned_count; i++) {
        arc_teardown(abandoned[i]);
        arc_release(abandoned[i]);
    }
}

void *abandon(void *object) {
    ck_assert_uint_lt(abandoned_count, sizeof abandoned / sizeof(void *));
    if (abandoned_count == 0)
        ck_assert_int_eq(atexit(tear_down_abandoned), 0);
    abandoned[abandoned_count++] = object;
    arc_release(object);
    return object;
}

Node *make_ring(size_t length) {
    Node *first = arc_new(Node);
    Node *last = first;
    while (--length)
        last = last->left = arc_new(Node);
    last->left = arc_retain(first);
    return first;
}

static const char *contents_of(FILE *file) {
    static char text[1 << 20];
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    return text;
}

static FILE *scratch_file(void) {
    FILE *file = tmpfile();
    if (!file)
        abort();
    return file;
}

const char *report_since(uint64_t since, arc_diag_format format) {
    arc_diag_options options = {.out = scratch_file(), .format = format, .since = since};
    ck_assert_int_ne(arc_diag_check(&options, NULL), ARC_DIAG_UNAVAILABLE);
    return contents_of(options.out);
}

static FILE *capture;
static int real_stderr;

void capture_stderr(void) {
    capture = scratch_file();
    real_stderr = dup(STDERR_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
}

const char *captured_stderr(void) {
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return contents_of(capture);
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void assert_counts(uint64_t since, arc_diag_counts wanted, int line) {
    arc_diag_counts found;
    arc_diag_result result = arc_diag_check(&(arc_diag_options){.since = since}, &found);
    wanted.live = wanted.rooted + wanted.unexamined + wanted.outstanding + wanted.cycle +
                  wanted.held_by_cycle + wanted.collectable;
    ck_assert_msg(memcmp(&found, &wanted, sizeof found) == 0,
                  "line %d: %zu live, %zu rooted, %zu unexamined, %zu outstanding, %zu cycle, "
                  "%zu held by cycle, %zu collectable",
                  line, found.live, found.rooted, found.unexamined, found.outstanding, found.cycle,
                  found.held_by_cycle, found.collectable);
    ck_assert_int_eq(result, wanted.cycle + wanted.held_by_cycle ? ARC_DIAG_LEAKS : ARC_DIAG_CLEAN);
}
