/* The *target* is the process that is examined. */
#ifndef ARC_DBG_CLI_ATTACH_TARGET_H
#define ARC_DBG_CLI_ATTACH_TARGET_H

#include "diag/os/attach.h"

#include <dirent.h>

typedef struct target_process {
    int pid;
    DIR *tasks;
    int memory; /* of the program that it ran at first: after an exec, nothing can be read */
    uintptr_t note;
    int32_t distances[ARC_ATTACH_PLACES]; /* the note's contents */
} target_process;

typedef struct mapping {
    arc_attach_range range;
    bool readable, writable, executable, shared;
    bool starts_file;
    const char *name;
} mapping;

typedef struct mappings {
    mapping *items;
    size_t count;
} mappings;

/* Ends the tracer with a message. No thread of the target may be in the stub. */
_Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...);

/* Refuses for an error of ptrace or /proc that concerns thread `id`, and names the cause. */
_Noreturn void refuse_access(const target_process *self, int id, int error);

/* Returns `items` with room for `count` of them. Refuses for want of memory. */
void *resized(void *items, size_t count, size_t size);

/* Opens the process and lists its mappings, or refuses. The process feels nothing. */
target_process open_target(int pid, mappings *list);

/* Refuses if the system or the state of a thread rules out making a copy. */
void check_threads(const target_process *self);

/* The next thread in the task directory, or 0 at its end, which rewinds it. */
int next_thread(const target_process *self);

bool thread_has_ended(const target_process *self, int id);

/* The last number on the line of a thread's status that starts with `label`, or 0. */
uint64_t thread_status(int id, const char *label, int base);

/* An empty list if the thread has ended, or with errno set if it may not be read. */
mappings read_mappings(int id);

bool read_memory(int memory, uintptr_t address, void *bytes, size_t size);
bool write_memory(int memory, uintptr_t address, const void *bytes, size_t size);

/* Sets the note, or refuses. False, with a message, if it leaves out another copy in use. */
bool locate_runtime(target_process *self, const mappings *list, const char *module);

/* False if the program has been replaced or the runtime unloaded. */
bool runtime_is_there(const target_process *self);

uintptr_t place_of(const target_process *self, arc_attach_place place);

#endif
