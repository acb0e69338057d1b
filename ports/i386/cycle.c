/* usage: cycle [SNAPSHOT | --wait]
 * Leaks a cycle. It may then write a snapshot, or say that it is ready and read all of its input.
 */
#include <arcrt.h>

#include <string.h>

typedef struct Node {
    arc_header arc;
    struct Node *next;
} Node;

static ARC_TYPE(Node, ARC_FIELDS(ARC_STRONG(Node, next)));

static void leak(void) {
    ARC_AUTO Node *node = arc_new(Node);
    arc_store(node, next, node);
}

int main(int count, char **arguments) {
    leak();
    if (count < 2)
        return 0;
    if (strcmp(arguments[1], "--wait") != 0)
        return !arc_diag_snapshot(arguments[1]);
    (void)puts("ready");
    (void)fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
