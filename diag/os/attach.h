/* What `arc-leaks --pid` and the runtime agree on. arc-leaks finds the *note* in the process's
 * memory, stops the threads, and sends one of them through the *stub*, which makes a frozen copy
 * (see freeze.h). It then puts a *request* in the copy, and has the copy call the note's entry.
 *
 * The two may be of different releases, so any change here needs a new ARC_ATTACH_PROTOCOL. */
#ifndef DIAG_OS_ATTACH_H
#define DIAG_OS_ATTACH_H

#include "diag/os/freeze.h"

#define ARC_ATTACH_PROTOCOL 1
#define ARC_ATTACH_OWNER "arcrt"

/* An ELF note with that owner, whose type is the protocol. Its contents are these 32-bit distances,
 * each from its own address. */
typedef enum arc_attach_place {
    ARC_ATTACH_ENTRY,    /* void entry(arc_attach_request *), which does not return */
    ARC_ATTACH_IN_USE,   /* a byte that is not zero once this copy of the runtime has been used */
    ARC_ATTACH_MAILBOX,  /* the thread's own registers, while it is in the stub; otherwise zeros */
    ARC_ATTACH_CLONE,    /* the stub's start: makes a system call, and exits if that gives 0 */
    ARC_ATTACH_CALL,     /* in the stub: makes a system call */
    ARC_ATTACH_STUB_END, /* just past the stub */
    ARC_ATTACH_PLACES
} arc_attach_place;

/* Defines the note. Linkers keep a note and all that it names, and `strip` keeps it too. */
#define ARC_ATTACH_NOTE(entry) ARC_ATTACH_NOTE_FOR(entry, ARC_ATTACH_PROTOCOL)
#define ARC_ATTACH_NOTE_FOR(entry, protocol) ARC_ATTACH_NOTE_TEXT(entry, protocol)
#define ARC_ATTACH_NOTE_TEXT(entry, protocol)                                                      \
    __asm__(".pushsection .note.arcrt, \"a\", %note\n"                                             \
            ".balign 4\n"                                                                          \
            ".long 2f - 1f, 4f - 3f, " #protocol "\n"                                              \
            "1: .asciz \"" ARC_ATTACH_OWNER "\"\n"                                                 \
            "2: .balign 4\n"                                                                       \
            "3: .long " #entry " - ., arc_os_in_use - ., arc_attach_mailbox - .\n"                 \
            ".long arc_attach_clone - ., arc_attach_call - ., arc_attach_stub_end - .\n"           \
            "4: .popsection")

typedef struct arc_attach_range {
    uintptr_t start;
    uintptr_t end;
} arc_attach_range;

/* Its pointers are to memory that arc-leaks has mapped in the copy. */
typedef struct arc_attach_request {
    const arc_os_thread *threads; /* the first is the one that made the copy */
    size_t thread_count;
    const arc_attach_range *shared; /* the program's writable shared mappings */
    size_t shared_count;
    /* The copy sets this to the reading end of a pipe, and sends itself SIGSTOP. It then writes a
     * snapshot file to the pipe, and exits with 0 if that is whole. */
    int64_t descriptor;
} arc_attach_request;

/* The entry's work, in the copy. `write_snapshot` returns false if it fails. */
_Noreturn void arc_os_serve_request(arc_attach_request *request,
                                    bool (*write_snapshot)(const arc_os_threads *, int descriptor));

/* Whether the copy has made the shared mapping at `start` read-only, to protect the program. */
bool arc_os_was_writable(uintptr_t start);

/* Whether a mapping is the one that has the request and the copy's stack, and not the program's. */
bool arc_os_holds_request(uintptr_t start, uintptr_t end);

#endif
