/* A program that uses counts and weak references. With WITHOUT_ARCRT it does nothing, and has none
 * of the C library, so the difference in size is all that Release brings into a module. */
#ifdef WITHOUT_ARCRT
int main(void) {
    return 0;
}
#else
#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    struct Node *child;
    arc_weak parent;
} Node;

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, child), ARC_WEAK(Node, parent)));

int main(void) {
    Node *parent = arc_new(Node);
    Node *child = arc_new(Node);
    arc_store(parent, child, child);
    arc_weak_store(child, parent, parent);
    Node *loaded = arc_weak_load(&child->parent);
    bool right = loaded == parent;
    arc_release(loaded);
    arc_release(parent);
    right = right && !arc_weak_load(&child->parent);
    arc_release(child);
    return !right;
}
#endif
