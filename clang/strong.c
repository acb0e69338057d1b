/* Strong references: variables, and the open fields of managed structs. */
#include "adapter.h"

#include <arcrt/clang_macros.h>

_Thread_local arc_clang_thread_state arc_clang_thread __attribute__((tls_model("initial-exec")));

void arc_clang_fail(const char *message) {
    (void)fprintf(stderr, "arcrt: %s\n", message);
    abort();
}

/* An ordinary object may come in as an argument or through a cast, and clang may then store it in a
 * shared object with no further call. So whatever is retained is published. */
void *objc_retain(void *value) {
    if (!arc_clang_is_counted(value))
        return value;
    if (arc_clang_thread.offered)
        arc_clang_withdraw_offer();
    arc_clang_captures *recording = arc_clang_pause_recording();
    arc_publish(value);
    arc_clang_resume_recording(recording, arc_retain(value));
    return value;
}

void objc_release(void *value) {
    if (arc_clang_is_counted(value))
        arc_clang_release(value);
}

void objc_storeStrong(void **slot, void *value) {
    void *old = *slot;
    *slot = objc_retain(value);
    objc_release(old);
}

void arc_clang_traverse(const void *self, const arc_field *open, size_t count,
                        arc_visitor *visitor) {
    for (size_t i = 0; i < count; i++)
        arc_clang_visit_slot(visitor, (void *const *)((const char *)self + open[i].offset),
                             open[i].name);
}

void arc_clang_clear(void *self, const arc_field *open, size_t count) {
    for (size_t i = 0; i < count; i++)
        arc_clang_clear_slot((void **)((char *)self + open[i].offset));
}
