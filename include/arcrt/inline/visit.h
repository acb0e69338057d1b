/* Not API: reporting an edge to a collector with no call. The layout here is ABI. */
#ifndef ARCRT_INLINE_VISIT_H
#define ARCRT_INLINE_VISIT_H

/* A visitor whose first word is NULL is one of these. It wants only the words, in an array. */
typedef struct __attribute__((may_alias)) arc_impl_lister {
    const void *none;
    void (*take)(struct arc_impl_lister *self); /* empties the array */
    const void **next, **end;                   /* equal in any other visitor */
} arc_impl_lister;

ARC_IMPL_INLINE void arc_impl_visit(arc_visitor *visitor, const void *child, const char *name) {
    arc_impl_lister *lister = (arc_impl_lister *)(void *)visitor;
    if (ARC_IMPL_LIKELY(lister->next != lister->end))
        *lister->next++ = child;
    else
        (arc_visit)(visitor, child, name);
}

#endif
