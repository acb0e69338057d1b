/* The variables that inline code reads, which every layer therefore may. */
#include "arc/base/thread.h"

/* Used: only assembly names these, which an optimizer cannot see. */
__attribute__((used)) ARC_THREAD_LOCAL arc_impl_thread_state arc_impl_thread;
__attribute__((used)) ARC_THREAD_LOCAL arc_thread_state arc_thread;

arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];
