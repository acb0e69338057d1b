/* How arc-leaks finds the runtime in another process or in a core file. Each copy of the runtime
 * has an ELF note, which leads to its arc_dbg_runtime.
 *
 * arc-leaks' helper is linked to a runtime of the same version and profile. It maps the other's
 * memory at the same addresses, and gives its own variables the other's values. The ordinary
 * capture then reads the other's heap. So every variable that a capture reads must be listed in
 * runtime.c. */
#ifndef ARC_DBG_CAPTURE_RUNTIME_H
#define ARC_DBG_CAPTURE_RUNTIME_H

#include "diag/os/inspect.h"

/* The note's type is the version: 2.1.3 is 2001003. Its contents are the 32-bit distance from
 * themselves to the arc_dbg_runtime. */
#define ARC_DBG_NOTE_OWNER "arcrt"
#define ARC_DBG_NOTE_TYPE                                                                          \
    ((ARC_VERSION_MAJOR * 1000 + ARC_VERSION_MINOR) * 1000 + ARC_VERSION_PATCH)

#if defined(__GLIBC__) && __has_include(<sys/single_threaded.h>)
#define ARC_DBG_SINGLE_THREADED (&ARC_IMPL_SINGLE_THREADED)
#else
#define ARC_DBG_SINGLE_THREADED NULL
#endif

typedef struct arc_dbg_variable {
    void *address;
    size_t size;
} arc_dbg_variable;

enum {
    ARC_DBG_MOST_VARIABLES = 16
};

typedef struct arc_dbg_runtime {
    bool debug;
    bool musl;
    const bool *in_use;          /* whether any thread has used this copy */
    const char *single_threaded; /* or NULL: the C library's word that it has started no thread */
    const arc_os_sanitizer_marks *sanitizers;
    void *(*allocate)(size_t size);
    size_t (*usable_size)(void *block);
    arc_dbg_variable variables[ARC_DBG_MOST_VARIABLES]; /* the first is the locks' epoch */
} arc_dbg_runtime;

ARC_HIDDEN const arc_dbg_runtime arc_dbg_this_runtime;

/* C cannot make a note. Linkers keep one and all that it names, and `strip` keeps it too. */
#define ARC_DBG_DEFINE_NOTE() ARC_DBG_NOTE_OF(ARC_DBG_NOTE_TYPE)
#define ARC_DBG_NOTE_OF(type) ARC_DBG_NOTE_TEXT(type)
#define ARC_DBG_NOTE_TEXT(type)                                                                    \
    __asm__(".pushsection .note.arcrt, \"a\", %note\n"                                             \
            ".balign 4\n"                                                                          \
            ".long 2f - 1f, 4, " #type "\n"                                                        \
            "1: .asciz \"" ARC_DBG_NOTE_OWNER "\"\n"                                               \
            "2: .balign 4\n"                                                                       \
            ".long arc_dbg_this_runtime - .\n"                                                     \
            ".popsection")

#endif
