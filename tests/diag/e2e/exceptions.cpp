// Throws through frames that hold objects, and prints how many exceptions it caught.
#include <arcrt.h>

#include <pthread.h>
#include <stdexcept>

struct Leaf {
    arc_header arc;
};
static ARC_TYPE(Leaf);

static void throw_from(int depth) {
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    if (depth == 0)
        throw std::runtime_error("thrown");
    throw_from(depth - 1);
}

// glibc unwinds an exiting thread with libgcc's unwinder, whichever the program's frames bind to.
static void *exit_early(void *) {
    ARC_AUTO Leaf *leaf = arc_new(Leaf);
    pthread_exit(nullptr);
}

int main() {
    int caught = 0;
    for (int depth = 0; depth < 10; depth++) {
        try {
            throw_from(depth);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    pthread_t thread;
    if (pthread_create(&thread, nullptr, exit_early, nullptr) == 0)
        pthread_join(thread, nullptr);
    printf("%d\n", caught);
}
