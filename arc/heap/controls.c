/* The calls of <arcrt/heap.h>. */
#include "arc/base/fault.h"
#include "arc/base/registry_seam.h"
#include "arc/heap/cache.h"
#include "arc/heap/reserve.h"
#include "arc/heap/source.h"
#include "arc/heap/usage.h"
#include "arc/os/module.h"
#include "arc/os/process.h"

arc_heap_usage arc_heap_stats(void) {
    return arc_usage_now(arc_cache_block_bytes());
}

ARC_COLD void arc_heap_trim(void) {
    ARC_DEBUG_CALL(trim());
    if (arc_registry())
        arc_registry()->trim();
    arc_cache_empty();
    arc_reserve_empty();
}

#if !ARC_DEBUG && !defined(__wasm__)
/* When a plugin is unloaded, the C library forgets its fork handlers and runs its exit handlers,
 * but would still call it as each thread ends. This priority comes after the plugin's own
 * destructors. Exit calls this too, while other threads may go on, so it takes away only memory
 * that is free. */
__attribute__((destructor(101))) static void unload(void) {
    if (!arc_os_may_be_unloaded())
        return;
    /* A source of the program's may be gone by now. */
    if (!arc_source_is_own()) {
        arc_thread_end_now();
        arc_heap_trim();
    }
    arc_threads_forget();
}
#endif

/* What the calling thread has cached would otherwise serve it past a limit that is lowered. */
void arc_heap_set_limit(size_t bytes) {
    arc_cache_empty();
    arc_usage_set_limit(bytes);
    arc_reserve_settle();
}

bool arc_heap_set_source(const arc_heap_source *source) {
    if (source && (!source->allocate || !source->deallocate))
        arc_raise(ARC_FAULT_BAD_ARGUMENT, NULL,
                  "arc_heap_set_source: a source needs both allocate and deallocate");
    arc_heap_trim();
    return arc_source_set(source);
}
