/* Under a sanitizer the runtime takes each object from malloc. Linked with
 * --wrap=arc_tools_watch_malloc, this keeps the size-class heap in use, for TSan to examine. */
#include <arcrt.h>

bool no_tool_watches(void) __asm__("__wrap_arc_tools_watch_malloc");

bool no_tool_watches(void) {
    return false;
}

typedef struct Probe {
    arc_header arc;
} Probe;
static ARC_TYPE(Probe);

static void *refuse(size_t size, size_t alignment, void *context) {
    (void)size;
    (void)alignment;
    return context;
}

static void ignore(void *area, size_t size, void *context) {
    (void)area;
    (void)size;
    (void)context;
}

/* An object that came from malloc would not need the heap's source. */
__attribute__((constructor)) static void require_pages(void) {
    if (!arc_heap_set_source(&(arc_heap_source){.allocate = refuse, .deallocate = ignore}) ||
        arc_try_new(Probe) || !arc_heap_set_source(NULL)) {
        (void)fputs("keep_pages.c: objects do not come from the heap's pages\n", stderr);
        abort();
    }
}
