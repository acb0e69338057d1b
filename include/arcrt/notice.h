/* Death notices: a call to make when an object dies, for an object of any type.
 *
 * An object that has had a notice counts as observed. Any other pays nothing. */
#ifndef ARCRT_NOTICE_H
#define ARCRT_NOTICE_H

#include <arcrt/object.h>

/* A plain value that may be copied or dropped with no call. All zero bits is empty. */
typedef struct arc_notice {
    uint64_t bits __attribute__((aligned(8)));
} arc_notice;

/* Has `callback(context)` called once, on the thread where the object dies: after its observers
 * are invalidated, before its finalizer, and with no lock held. An object's notices run oldest
 * first. In a defer scope they wait with the object, and each is one step of a drain.
 *
 * A callback is a hook: it may use the whole API, and must return.
 *
 * For NULL or an ARC_STATIC object, the result is empty and there is no call. For a dying object
 * the call is made at once. No memory is a fault. A pending notice counts towards the limit on
 * observed objects. */
ARC_API arc_notice arc_on_death(const void *object, void (*callback)(void *context), void *context);

/* The same, but for no memory it returns false, and leaves `*notice` as it was. */
ARC_API bool arc_try_on_death(const void *object, void (*callback)(void *context), void *context,
                              arc_notice *notice);

/* Returns true if this prevented the call. Otherwise the call has begun or is about to, perhaps on
 * another thread, or the notice is empty or was cancelled before. Any thread may cancel a notice at
 * any time, and never waits for a callback. */
ARC_API bool arc_notice_cancel(arc_notice notice);

#endif
