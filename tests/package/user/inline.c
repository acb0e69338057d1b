/* The macros that stand for functions, in a function that is inline and not static. */
#include <arcrt.h>

typedef struct Node {
    arc_header arc;
    struct Node *next;
    arc_weak weak;
    arc_unowned unowned;
    char text[];
} Node;
ARC_TYPE(Node,
         ARC_FIELDS(ARC_STRONG(Node, next), ARC_WEAK(Node, weak), ARC_UNOWNED(Node, unowned)));

inline size_t count_references(void) {
    ARC_AUTO Node *node = arc_alloc(&Node_arc_type, sizeof(Node));
    ARC_LOCAL(Node, local);
    arc_store(local, next, node);
    arc_store_move(node, next, arc_resize_move(arc_new_flex(Node, text, 1), text, 2));
    arc_weak_store(node, weak, node);
    arc_unowned_store(node, unowned, node);
    ARC_AUTO Node *by_weak = arc_weak_load(&node->weak);
    ARC_AUTO Node *by_unowned = arc_unowned_load(&node->unowned);
    arc_release(arc_retain(node));
    arc_release_tagged(arc_take(&node->next));
    arc_release(arc_new_reusing(Node, arc_release_for_reuse(arc_new(Node))));

    arc_region *region = arc_region_begin(0);
    arc_release(arc_region_new(region, Node));
    arc_region_end(region);
    return arc_type_of(node) == &Node_arc_type && !arc_is_unique(node) ? arc_count(node) : 0;
}

#ifndef ONLY_INLINE
extern size_t count_references(void);

int main(void) {
    return count_references() != 4;
}
#endif
