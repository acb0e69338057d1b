/* A user's program, in C and in C++. It checks the basics and then leaks one cycle. */
#include <arcrt.h>

#include <string.h>

#ifdef __cplusplus
#include <stdexcept>
#endif

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak previous;
} Node;

static int finalized;

static void node_finalize(void *self) {
    (void)self;
    finalized++;
}

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, previous)),
                .finalize = node_finalize);

static bool a_weak_link_makes_no_cycle(void) {
    Node *head = arc_new(Node);
    arc_store_move(head, next, arc_new(Node));
    arc_weak_store(head->next, previous, head);
    arc_weak observer = arc_weak_make(head);
    arc_release(head);
    Node *none = (Node *)arc_retain(NULL);
    void *nothing = arc_publish(NULL);
    uintptr_t immediate = arc_retain_tagged(0UL) | arc_publish((uintptr_t)0);
    if (none || nothing || immediate)
        return false;
    return finalized == 2 && arc_weak_expired(&observer);
}

static bool an_exception_releases_locals(void) {
#ifdef __cplusplus
    try {
        ARC_AUTO Node *node = arc_new(Node);
        throw std::runtime_error("thrown");
    } catch (const std::runtime_error &) {
        return finalized == 3;
    }
#endif
    return true;
}

static __attribute__((noinline)) void leak(void) {
    ARC_AUTO Node *node = arc_new(Node);
    node->next = arc_retain(node);
}

int main(void) {
    if (strcmp(arc_version(), ARC_VERSION_STRING) != 0)
        return 2;
    if (!a_weak_link_makes_no_cycle())
        return 3;
    if (!an_exception_releases_locals())
        return 4;
    leak();
    printf("profile: %s\n", arc_diag_enabled() ? "debug" : "release");
    return 0;
}
