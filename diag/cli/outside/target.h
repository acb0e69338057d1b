/* The *target* is the process that --pid or --core examines. It runs nothing for arc-leaks, and its
 * memory is only read.
 *
 *   process.c  opens a running process, or says why it cannot be examined
 *   core.h     opens a core file, and the files that it refers to
 *   locate.c   finds the runtime in either
 *   freeze.c   copies a running process's memory into an *image*, as core_image.c does a core's
 *   plan.h     describes the image
 *   take.c     has the helper (diag/cli/helper) capture the image, and checks what comes back
 *
 * A function that returns a string returns NULL, or a sentence that says why it has failed. */
#ifndef ARC_DBG_CLI_OUTSIDE_TARGET_H
#define ARC_DBG_CLI_OUTSIDE_TARGET_H

#include "diag/cli/cli.h"
#include "diag/os/elf.h"
#include "diag/os/roots.h"

typedef struct target {
    const char *name; /* for messages: "process 42", or the core file's path */
    int pid;
    arc_dbg_arena arena;
    arc_elf_reader *read; /* its memory; the context is the target */

    /* Its threads and its used pages are known once there is an image. */
    arc_os_frozen frozen;

    /* The runtime. */
    uintptr_t runtime; /* the address of its arc_dbg_runtime */
    bool debug;
    bool watched;     /* a sanitizer or Valgrind has replaced malloc */
    const char *also; /* or NULL: a warning that another copy in use is left out */

    /* A running process. */
    int tasks;  /* its directory of threads in /proc */
    int thread; /* one that had not ended */
    int memory; /* of the program that it ran at first: after an exec, nothing can be read */

    struct core_file *core; /* or NULL */
} target;

/* Ends the calling process with a message, and STATUS_UNCHECKED. */
_Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...);

/* Opens the process and lists its mappings, or refuses. The process feels nothing. */
void open_process(target *self, int pid);

/* Refuses for an error of ptrace or /proc that concerns thread `id`, and names the cause. */
_Noreturn void refuse_access(const target *self, int id, int error);

/* Reads a core file, which stays open. `files` is NULL, or a directory to look for the program's
 * files in before their recorded paths. close_core must follow, whatever the result. */
const char *open_core(target *self, int descriptor, const char *files);
void close_core(target *self);

/* A new descriptor of the file of the module that is loaded at `start`, or -1. */
int open_core_module(const target *self, uintptr_t start);

/* If the target has several copies of the runtime, `wanted` may be part of the path of the one to
 * examine; else it is NULL. */
const char *locate_runtime(target *self, const char *wanted);

/* An image is a sparse file in memory, which has each byte of the target at the offset that is its
 * address. These fill an empty one, and write its plan. The second refuses if it fails. */
const char *copy_core(target *self, int image, int plan);
void freeze_process(target *self, int image, int plan);

/* Adds to the used pages, in order of address. False for want of memory. */
bool add_used(target *self, uintptr_t start, uintptr_t end);

/* Gives the image the size that the mappings need. */
const char *size_image(const target *self, int image);
const char *write_plan(const target *self, int plan);

#endif
