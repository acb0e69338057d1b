#include "diag/os/told.h"

#include "arc/base/core.h"

#include <stdlib.h>

ARC_API void arc_impl_tell_site(const char *file, const char *function, int line);

enum {
    SITE_BUCKETS = 4093
};

typedef struct known_site {
    arc_told_site site;
    struct known_site *next;
} known_site;

static known_site *buckets[SITE_BUCKETS];
static const arc_told_site *told;

/* For want of memory, the call has no site. */
void arc_impl_tell_site(const char *file, const char *function, int line) {
    known_site **link = &buckets[((uintptr_t)function + (unsigned)line) % SITE_BUCKETS];
    while (*link && ((*link)->site.file != file || (*link)->site.function != function ||
                     (*link)->site.line != line))
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (known_site){{file, function, line}, NULL};
    told = *link ? &(*link)->site : NULL;
}

const arc_told_site *arc_take_told_site(void) {
    const arc_told_site *site = told;
    told = NULL;
    return site;
}
