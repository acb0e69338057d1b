/* Part of the shared Release library on glibc, whose dlopen has room for one module's initial-exec
 * variables. Given one such reference, the linker makes all of the library's the same. */
#define ARC_IMPL_STATIC_TLS 1
#include <arcrt/inline/layout.h>

__attribute__((used)) static void *thread_state(void) {
    return &arc_impl_thread;
}
