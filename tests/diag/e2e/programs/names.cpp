// Leaks one object in each kind of C++ function. The comment on a line is the function's name.
#include <arcrt.h>

struct T {
    arc_header arc;
};
ARC_TYPE(T);

// A slot for each function, or the compiler would fold them into one.
void *volatile sink[10];
#define APART __attribute__((noinline))

namespace app {
namespace net {
APART void open() {
    sink[1] = arc_new(T); // app::net::open
}
} // namespace net

struct Cache {
    APART Cache() {
        sink[2] = arc_new(T); // app::Cache::Cache
    }
    APART void fill();
};

APART void Cache::fill() {
    sink[3] = arc_new(T); // app::Cache::fill
}
} // namespace app

namespace {
APART void hidden() {
    sink[4] = arc_new(T); // (anonymous namespace)::hidden
}
} // namespace

struct Reader {
    APART static void make() {
        sink[5] = arc_new(T); // Reader::make
    }
};

struct Writer {
    APART static void make() {
        sink[6] = arc_new(T); // Writer::make
    }
};

template <typename U>
APART void generic() {
    sink[7] = arc_new(T); // generic<int>
}

__attribute__((always_inline)) inline void inlined() {
    sink[8] = arc_new(T); // inlined
}

int main() {
    app::net::open();
    app::Cache().fill();
    hidden();
    Reader::make();
    Writer::make();
    generic<int>();
    inlined();
    []() APART {
        sink[9] = arc_new(T); // main::(lambda)::operator()
    }();
}
