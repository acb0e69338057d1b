/* Doubly linked lists whose links are inside their items. All zero is an empty list. */
#ifndef ARC_HEAP_LIST_H
#define ARC_HEAP_LIST_H

#include "arc/base/core.h"

typedef struct arc_link {
    struct arc_link *newer;
    struct arc_link *older;
} arc_link;

typedef struct arc_list {
    arc_link *newest;
    arc_link *oldest;
} arc_list;

/* The T whose `member` is this link. */
#define ARC_HOLDER(link, T, member) ((T *)((char *)(link)-offsetof(T, member)))

ARC_INLINE void arc_list_push(arc_list *list, arc_link *link) {
    *link = (arc_link){NULL, list->newest};
    *(list->newest ? &list->newest->newer : &list->oldest) = link;
    list->newest = link;
}

ARC_INLINE void arc_list_remove(arc_list *list, arc_link *link) {
    ARC_ASSERT(link == (link->newer ? link->newer->older : list->newest));
    *(link->newer ? &link->newer->older : &list->newest) = link->older;
    *(link->older ? &link->older->newer : &list->oldest) = link->newer;
}

#endif
