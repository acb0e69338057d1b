// Holds an object in each kind of C++ global, prints "ready", and waits to be killed.
#include <arcrt.h>

#include <sys/prctl.h>
#include <unistd.h>

struct Thing {
    arc_header arc;
};
ARC_TYPE(Thing);

namespace app {
Thing *volatile store;
namespace {
Thing *volatile hidden;
}

void fill() {
    [[maybe_unused]] static Thing *volatile cache;
    store = arc_new(Thing);
    hidden = arc_new(Thing);
    cache = arc_new(Thing);
}
} // namespace app

int main() {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    app::fill();
    dprintf(STDOUT_FILENO, "ready\n");
    return pause();
}
