/* The variables that inline code reads, which every layer therefore may. */
#include "arc/base/registry_seam.h"
#include "arc/base/thread.h"

/* Only assembly names it, which an optimizer cannot see. */
__attribute__((used, visibility("default")))
ARC_THREAD_LOCAL arc_thread_state arc_thread __asm__("arc_impl_thread");

arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];
const arc_registry_calls *arc_registry_in_use;

arc_seat_block **arc_seat_blocks;
