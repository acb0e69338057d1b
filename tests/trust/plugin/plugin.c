/* A plugin that leaves each calling thread with pages, cached registry entries and an open defer
 * scope: all of them are work for the runtime when that thread ends. */
#include "../counted.h"

bool plugin_work(void);

bool plugin_work(void) {
    static arc_atomic cell;
    ARC_AUTO Node *list = new_list(2000, true);
    arc_weak observer = arc_weak_make(list);
    arc_atomic_store(&cell, list);
    arc_atomic_store(&cell, NULL);
    ARC_AUTO Node *loaded = arc_weak_load(&observer);
    bool works = loaded == list && arc_is_shared(list->next);
    arc_release(arc_take(&loaded));
    arc_release(arc_take(&list));
    /* Nothing of the plugin's may still be waiting when its types and hooks are unloaded. */
    arc_defer_drain(SIZE_MAX);
    (void)arc_defer_begin();
    return works;
}
