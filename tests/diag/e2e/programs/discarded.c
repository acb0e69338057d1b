/* With --gc-sections, the debug information of never_called lies over the code that remains. The
 * comment on a line is the function's name. */
#include <arcrt.h>

typedef struct T {
    arc_header arc;
} T;
ARC_TYPE(T);

void *volatile sink;
volatile int counter;

#define TEN(x) x x x x x x x x x x

void never_called(void) {
    TEN(TEN(TEN(counter = 1; counter = 2;)))
}

__attribute__((noinline)) void serve(void) {
    sink = arc_new(T); // serve
}

__attribute__((noinline)) static void serve_plainly(void) {
    sink = (arc_alloc)(&T_arc_type, sizeof(T)); // serve_plainly
}

int main(void) {
    serve();
    serve_plainly();
    sink = NULL;
}
