/* arcrt's API. --against may build the workloads on 1.0, where each newer call becomes what a
 * program would have written without it. */
#ifndef BENCH_RECENT_H
#define BENCH_RECENT_H

#include <arcrt.h>

#ifndef ARC_BORROW
#define ARC_BORROW(T, name, slot) ARC_AUTO T *name = arc_atomic_load(slot)
#define arc_type_prepare(type) ((void)(type))
#define arc_alloc_unzeroed arc_alloc
#define arc_new_flex_unzeroed arc_new_flex
#define arc_retain_shared arc_retain
#define arc_release_shared arc_release
#define arc_heap_use_huge_pages(on) ((void)(on))
#endif

#endif
