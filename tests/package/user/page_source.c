/* Says whether the process has jemalloc, and whether objects' memory comes from it. The program
 * names no allocator function, so a linker sees no need for one here. */
#include <arcrt.h>

int mallctl(const char *name, void *old, size_t *old_size, void *value, size_t size)
    __attribute__((weak));

typedef struct Node {
    arc_header arc;
    struct Node *next;
    char text[232];
} Node;
static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next)));

int main(void) {
    const uint64_t wanted = 32 << 20;
    ARC_AUTO Node *list = NULL;
    for (size_t i = 0; i < wanted / sizeof(Node); i++) {
        Node *node = arc_new(Node);
        node->next = list;
        list = node;
    }
    uint64_t allocated = 0;
    size_t size = sizeof allocated;
    if (mallctl && mallctl("thread.allocated", &allocated, &size, NULL, 0) != 0)
        return 1;
    printf("malloc: %s, pages: %s\n", mallctl ? "jemalloc" : "libc",
           allocated >= wanted ? "jemalloc" : "kernel");
}
