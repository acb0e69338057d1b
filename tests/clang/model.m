/* In a file of its own, so that the tests' calls are real calls. */
#include "clang/model.h"

static void node_finalize(Node *self) {
    note_death(self->id);
    if (self->at_death)
        self->at_death(self);
}

static void node_describe(Node *self, char *buffer, size_t size) {
    (void)snprintf(buffer, size, "node %c", self->id);
}

ARC_STRUCT_TYPE(Node, ARC_FIELD(Node, action), ARC_FIELD(Node, pair[1]), ARC_FIELD(Node, child),
                ARC_FINALIZER(Node, node_finalize), ARC_FIELD(Node, parent), ARC_FIELD(Node, any),
                ARC_FIELD(Node, pair[0]), ARC_FIELD(Node, weak_action),
                ARC_DESCRIBER(Node, node_describe));

Node *node_new(char id) {
    Node *node = arc_make(Node);
    node->id = id;
    return node;
}

Node *same(Node *node) {
    return node;
}

Action kept(Action action) {
    return action;
}
