#include "heaps.h"

typedef struct link {
    uint32_t from;
    uint32_t order;
    arc_dbg_edge edge;
} link;

static arc_dbg_snapshot heaps[4];
static arc_dbg_snapshot *heap = heaps;
static arc_dbg_arena arena;
static ARC_DBG_VECTOR(link) links;
static arc_dbg_report *report;
static char *text;

static uint32_t site_of(const char *type) {
    arc_dbg_string name = arc_dbg_add_string(heap, type);
    for (uint32_t i = 0; i < heap->sites.count; i++)
        if (heap->sites.items[i].type == name)
            return i;
    char function[64];
    (void)snprintf(function, sizeof function, "make_%s", type);
    ARC_DBG_ADD_ROW(heap, sites,
                    {.type = name, .frames = {(uint32_t)heap->frames.count, 1}, .resolved = 1});
    ARC_DBG_ADD_ROW(heap, frames,
                    {.function = arc_dbg_add_string(heap, function),
                     .path = arc_dbg_add_string(heap, "/src/app.c"),
                     .line = 7});
    return (uint32_t)heap->sites.count - 1;
}

uint32_t add_object(const char *type) {
    ARC_DBG_ADD_ROW(heap, objects,
                    {.serial = heap->objects.count + 1,
                     .size = OBJECT_SIZE,
                     .flags = ARC_DBG_IS_REACHED,
                     .site = site_of(type)});
    return (uint32_t)heap->objects.count - 1;
}

void add_edge(uint32_t from, const char *field, uint32_t to) {
    char type[64];
    (void)snprintf(type, sizeof type, "%s", arc_dbg_string_at(heap, arc_dbg_type_name(heap, from)));
    link added = {from, (uint32_t)links.count, {to, arc_dbg_add_step(heap, type, field)}};
    link *place = ARC_DBG_APPEND(&arena, links);
    if (!place)
        abort();
    *place = added;
    heap->objects.items[to].references++;
}

uint32_t add_child(uint32_t parent, const char *field, const char *type) {
    uint32_t child = add_object(type);
    add_edge(parent, field, child);
    return child;
}

void add_extra(uint32_t object, uint64_t bytes) {
    ARC_DBG_ADD_ROW(heap, extras, {.bytes = bytes, .object = object});
}

uint32_t hold(const char *symbol, uint32_t object) {
    uint8_t place = symbol ? ARC_DBG_IN_GLOBAL : ARC_DBG_IN_STACK;
    heap->objects.items[object].references++;
    ARC_DBG_ADD_ROW(heap, holders,
                    {.address = symbol ? 0x4000 + 8 * (uint64_t)object : 0,
                     .object = object,
                     .pointers = UINT16_MAX,
                     .symbol = symbol && *symbol ? arc_dbg_add_string(heap, symbol) : 0,
                     .place = place,
                     .origin = place});
    return object;
}

uint32_t lose(uint32_t object) {
    heap->objects.items[object].references++;
    heap->objects.items[object].flags = 0;
    return object;
}

static int by_source(const void *first, const void *second) {
    const link *a = first;
    const link *b = second;
    return a->from != b->from ? (a->from > b->from ? 1 : -1) : (a->order > b->order ? 1 : -1);
}

static int by_object(const void *first, const void *second) {
    return (int)((const arc_dbg_holder_row *)first)->object -
           (int)((const arc_dbg_holder_row *)second)->object;
}

arc_dbg_snapshot *finish_heap(void) {
    if (links.count)
        qsort(links.items, links.count, sizeof(link), by_source);
    if (heap->holders.count)
        qsort(heap->holders.items, heap->holders.count, sizeof(arc_dbg_holder_row), by_object);
    for (uint32_t i = 0, next = 0; i < heap->objects.count; i++) {
        heap->objects.items[i].first_edge = next;
        for (; next < links.count && links.items[next].from == i; next++)
            ARC_DBG_ADD_ROW(heap, edges, links.items[next].edge);
    }
    links.count = 0;
    heap->summary = (arc_dbg_summary){.pid = 42, .scanned = true, .settled = true};
    ck_assert(!heap->failed);
    return heap++;
}

const char *report_on(arc_dbg_snapshot *snapshot, arc_dbg_request request, arc_diag_format format) {
    arc_dbg_report_free(report);
    free(text);
    request.occasion = ARC_DBG_VERDICT;
    request.rule = ARC_DBG_FAIL_LOST;
    request.detailed = request.running = true;
    request.view = arc_dbg_view_for(format) ? arc_dbg_view_for(format) : ARC_DBG_VIEW_USAGE;
    report = arc_dbg_analyze(snapshot, request);
    ck_assert(report);
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    arc_dbg_write(report, format, ARC_DBG_COLOR_NEVER, out);
    ck_assert_int_eq(fclose(out), 0);
    return text;
}

const arc_dbg_report *last_report(void) {
    return report;
}

void free_heaps(void) {
    while (heap > heaps)
        arc_dbg_snapshot_free(--heap);
    arc_dbg_arena_free_all(&arena);
    memset(&links, 0, sizeof links);
    arc_dbg_report_free(report);
    free(text);
    report = NULL;
    text = NULL;
}

int main(void) {
    SRunner *runner = srunner_create(usage_suite());
    srunner_add_suite(runner, file_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
