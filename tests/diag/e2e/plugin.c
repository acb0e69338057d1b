/* Leaks a cycle of a type whose descriptor, names and hook go away with the plugin. */
#include <arcrt.h>

typedef struct Gadget {
    arc_header arc;
    struct Gadget *twin;
} Gadget;

static void describe(const void *self, char *buffer, size_t size) {
    (void)self;
    (void)snprintf(buffer, size, "still loaded");
}

static ARC_TYPE(Gadget, ARC_FIELDS(ARC_STRONG(Gadget, twin)), .describe = describe);

__attribute__((constructor)) static void leak(void) {
    ARC_AUTO Gadget *gadget = arc_new(Gadget);
    arc_store(gadget, twin, gadget);
}
