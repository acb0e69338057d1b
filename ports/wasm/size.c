/* A program that uses counts and weak references, for measuring what Release adds to a module. With
 * WITHOUT_ARCRT it is a program that only allocates and prints, as nearly every other does. */
#ifdef WITHOUT_ARCRT
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    void *block = calloc((size_t)argc, 32);
    printf("%s %p\n", argv[0], block);
    free(block);
}
#else
#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    struct Node *child;
    arc_weak parent;
} Node;

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, child), ARC_WEAK(Node, parent)));

int main(int argc, char **argv) {
    (void)argc;
    Node *parent = arc_new(Node);
    Node *child = arc_new(Node);
    arc_store(parent, child, child);
    arc_weak_store(child, parent, parent);
    printf("%s %p\n", argv[0], (void *)child);
    Node *loaded = arc_weak_load(&child->parent);
    bool right = loaded == parent;
    arc_release(loaded);
    arc_release(parent);
    right = right && !arc_weak_load(&child->parent);
    arc_release(child);
    return !right;
}
#endif
