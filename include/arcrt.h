/* arcrt: automatic reference counting for C and for the languages that compile to it.
 *
 * One ownership rule holds for every call: arguments are borrowed and results are owned.
 * arc_release and the names that end in _move consume their argument. NULL is accepted wherever
 * an object is a value. Macros keep the pointer's type and evaluate each argument once.
 *
 * The headers below are the reference. Names that start with arc_impl_ or ARC_IMPL_ serve the
 * inline code and are not for programs to use. */
#ifndef ARCRT_H
#define ARCRT_H

#include <arcrt/atomic.h>
#include <arcrt/buffer.h>
#include <arcrt/collector.h>
#include <arcrt/context.h>
#include <arcrt/defer.h>
#include <arcrt/diag.h>
#include <arcrt/fault.h>
#include <arcrt/heap.h>
#include <arcrt/notice.h>
#include <arcrt/object.h>
#include <arcrt/tiers.h>
#include <arcrt/type.h>
#include <arcrt/value.h>
#include <arcrt/version.h>
#include <arcrt/weak.h>
#include <arcrt/weak_map.h>

/* Last, since it wraps the macros of the others. */
#include <arcrt/inline/sites.h>

#endif
