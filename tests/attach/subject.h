#ifndef TESTS_ATTACH_SUBJECT_H
#define TESTS_ATTACH_SUBJECT_H

typedef struct waiting {
    const char *name;
    void (*wait)(void);
} waiting;

/* Each blocks in one kind of system call, which must not return. A NULL name ends the table. */
extern const waiting waitings[];

/* The steps of hooked.c. */
extern const waiting hook_steps[];

/* Makes an object whose traverse hook calls this. */
void hook(void (*when_read)(void));

void *make_ring(void);

_Noreturn void noticed(const char *what);

/* Blocks with `pointer` in a register that calls preserve, and nowhere else. */
void wait_with_register(void *pointer);

/* Checks for ever that its registers and flags keep their values. */
void spin(void);

/* Waits for an hour in each kind of epoll_wait in turn, and says each time that one returns 0. */
void poll_for_timers(void);

/* Has the kernel add a worker to the process, which stays in a request for ever. */
void use_io_uring(void);

/* Sleeps for a second, once. */
void nap(void);

int subject_main(int count, char **arguments);

#endif
