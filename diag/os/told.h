/* Where there is no call stack to read, the program's macros tell Debug the site of each call
 * (arcrt/inline/sites.h). The address of a *told site* then stands in for a return address. */
#ifndef DIAG_OS_TOLD_H
#define DIAG_OS_TOLD_H

#ifdef __wasm__
#define ARC_OS_SITES_ARE_TOLD 1
#else
#define ARC_OS_SITES_ARE_TOLD 0
#endif

typedef struct arc_told_site {
    const char *file;
    const char *function;
    int line;
} arc_told_site;

/* The site that was told since the last call of this, or NULL. It lasts for good. */
const arc_told_site *arc_take_told_site(void);

#endif
