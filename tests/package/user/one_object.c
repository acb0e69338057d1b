/* The least that a program can do with arcrt. */
#include <arcrt.h>

typedef struct Thing {
    arc_header arc;
} Thing;

static ARC_TYPE(Thing);

int main(void) {
    arc_release(arc_new(Thing));
    return 0;
}
