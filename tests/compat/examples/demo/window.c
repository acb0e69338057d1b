#include <arcrt.h>

typedef struct Toolbar {
    arc_header arc;
    struct Window *owner;
} Toolbar;

typedef struct Window {
    arc_header arc;
    Toolbar *toolbar;
} Window;

ARC_TYPE(Toolbar, ARC_FIELDS(ARC_STRONG(Toolbar, owner)));
ARC_TYPE(Window, ARC_FIELDS(ARC_STRONG(Window, toolbar)));

int main(void) {
    ARC_AUTO Window *window = arc_new(Window);
    window->toolbar = arc_new(Toolbar);
    arc_store(window->toolbar, owner, window);
}
