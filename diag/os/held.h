/* Files that Debug holds on to, because the program is about to lose the right to open them.
 * Holding calls no malloc, since a forked child of a program with threads may do it. */
#ifndef DIAG_OS_HELD_H
#define DIAG_OS_HELD_H

#include <stddef.h>
#include <stdint.h>

/* An open descriptor. The program may close it, and open another file with the same number. All
 * zero is none. */
typedef struct arc_os_held_file {
    int descriptor;
    uint64_t device, inode;
} arc_os_held_file;

/* Takes over a descriptor, or -1, and moves it away from the numbers that a program gets first. */
arc_os_held_file arc_os_hold(int descriptor);

/* The descriptor if it still leads to the same file, or else -1. */
int arc_os_held_descriptor(const arc_os_held_file *self);

/* The contents of a file. They take addresses, but no memory and no descriptor. All zero is none.
 */
typedef struct arc_os_held_contents {
    void *start; /* atomic */
    size_t size;
    uint64_t device, inode;
    int64_t modified; /* in nanoseconds */
} arc_os_held_contents;

/* Does nothing if contents are held already, or the file cannot be read. */
void arc_os_hold_contents(arc_os_held_contents *self, const char *path);

/* A new descriptor for reading the contents: of the file if `path` still leads to it, and else of a
 * copy. -1 if there is neither. */
int arc_os_open_contents(const arc_os_held_contents *self, const char *path);

/* Calls `action` with an address in each piece of code that is loaded. */
void arc_os_each_loaded_code(void (*action)(uintptr_t address));

#endif
