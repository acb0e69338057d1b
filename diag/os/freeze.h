/* A *frozen copy* of the process: a child that has all of its memory as it was at one instant, and
 * one thread. Any lock may be held there, so nothing here uses malloc, stdio or a lock. The program
 * gets no signal from the copy, cannot wait for it, and its fork handlers do not run. */
#ifndef DIAG_OS_FREEZE_H
#define DIAG_OS_FREEZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __wasm__
#define ARC_OS_MAKES_COPIES 0
#else
#define ARC_OS_MAKES_COPIES 1
#endif

/* Where a thread may have pointers. */
typedef struct arc_os_thread {
    int id;
    bool in_system_call;
    uintptr_t instruction;
    uintptr_t stack;   /* its stack pointer */
    uintptr_t storage; /* its thread pointer */
    const void *registers;
    size_t general_size; /* of the general registers, which come first */
    size_t size;
} arc_os_thread;

/* Calls `work` with the calling thread as it is at this call. Deeper frames are left out. */
void arc_os_from_here(void (*work)(const arc_os_thread *caller, void *context), void *context);

/* In an exit handler: leaves out all of the stack's frames, if main has returned. Returns
 * whether it is known not to have. */
bool arc_os_skip_frames_after_main(arc_os_thread *caller);

/* The data of a process's epoll registrations, where it may keep its only pointer to something. */
typedef struct arc_os_epoll_data {
    uint64_t *items;
    size_t count;
    size_t capacity;
    bool unknown; /* some could not be read, as that of a request which waits in io_uring cannot */
} arc_os_epoll_data;

/* Of the descriptor and the mappings of an io_uring. */
#define ARC_OS_RING_NAME "anon_inode:[io_uring]"

/* `process` is the directory in /proc of one of the process's threads. */
arc_os_epoll_data arc_os_read_epoll_data(const char *process);
void arc_os_free_epoll_data(arc_os_epoll_data *data);

/* All zero is no copy. */
typedef struct arc_os_copy {
    int process;
    int channel;             /* a socket to the other side */
    uint64_t *note;          /* a word that both sides share, so it outlasts the copy */
    arc_os_epoll_data epoll; /* in the copy: as it was at the instant of copying */
} arc_os_copy;

/* One thread, whose thread-local storage the program's hooks use, and the rest. */
typedef struct arc_os_threads {
    const arc_os_thread *caller;
    const arc_os_thread *others;
    size_t other_count;
    bool complete; /* the process has no more than these */
    int process;   /* its id, which is also that of its first thread */
} arc_os_threads;

typedef void arc_os_copy_work(const arc_os_copy *copy, const arc_os_threads *threads,
                              void *context);

/* Makes a copy, which runs `work` with no descriptor but the channel, and then ends. With `stop`,
 * the other threads are stopped meanwhile if they can be. A read from the channel fails after
 * `patience` seconds. False, with errno set, if the system refuses. */
bool arc_os_copy_start(arc_os_copy *copy, const arc_os_thread *caller, bool stop, int patience,
                       arc_os_copy_work *work, void *context);

/* Ends the copy, if there is one. Returns the last value of its note. */
uint64_t arc_os_copy_end(arc_os_copy *copy);

/* In the copy, once it has opened its files in /proc: its crash will dump no core. */
void arc_os_copy_forbid_core(void);

/* At start-up. A system call filter that the program installs later may kill it for making a copy,
 * so Debug makes none unasked under one. */
void arc_os_note_filters(void);
bool arc_os_is_filtered(void);

void arc_os_close_all_but(int kept);

/* A program may go on writing to a standard descriptor that it has closed, so none of Debug's may
 * get that number. This takes the closed ones, and returns a bit for each. Using them still fails.
 */
unsigned arc_os_plug_standard_descriptors(void);
void arc_os_unplug(unsigned plugged);

/* For a process that is ending: calls `work` on a large stack, with the standard descriptors
 * plugged for good, and with the limit on descriptors raised if few are left. */
void arc_os_with_room(void (*work)(void *context), void *context);

/* Whether an address is on that large stack, whose pointers are all Debug's. */
bool arc_os_is_spare_stack(uintptr_t address);

/* Each moves all of the bytes through a descriptor, or returns false. No SIGPIPE is raised. */
bool arc_os_send(int descriptor, const void *bytes, size_t size);
bool arc_os_receive(int descriptor, void *bytes, size_t size);

/* Zeroed memory straight from the system, or NULL. */
void *arc_os_scratch_new(size_t size);
void *arc_os_scratch_grow(void *memory, size_t size, size_t larger);
void arc_os_scratch_free(void *memory, size_t size);

/* The rest is for a copy or for arc-leaks' helper, since it takes over signals and the interval
 * timer. Elsewhere, the calls that bracket other code do nothing. */

/* Sets up the handlers and the timer, as the first guarded call otherwise does. If `storage` is not
 * 0, the program's code runs with that thread pointer in place of the caller's. */
void arc_os_guard_prepare(uintptr_t storage);

/* Calls `call`, and returns false if that crashed, blocked, or used more than `patience`
 * nanoseconds of processor time. It does not nest. */
bool arc_os_guarded(void (*call)(void *context), void *context, int64_t patience);

/* These bracket each call of the program's code within a guarded call. */
void arc_os_enter_program(void);
void arc_os_leave_program(void);

/* These bracket the capture's own code where the program calls it back. Meanwhile the guarded call
 * is not cut short for its time, so it can change a table. */
void arc_os_guard_hold(void);
void arc_os_guard_release(void);

/* A monotonic clock, in nanoseconds. It works anywhere. */
int64_t arc_os_nanoseconds(void);

#endif
