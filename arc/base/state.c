/* The variables that inline code reads, which every layer therefore may. */
#include "arc/base/seat.h"
#include "arc/base/thread.h"

/* Only assembly names it, which an optimizer cannot see. */
__attribute__((used, visibility("default")))
ARC_THREAD_LOCAL arc_thread_state arc_thread __asm__("arc_impl_thread");

arc_impl_entry *arc_impl_registry[ARC_IMPL_CHUNKS];

arc_seat_block **arc_seat_blocks;
