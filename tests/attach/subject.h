#ifndef TESTS_ATTACH_SUBJECT_H
#define TESTS_ATTACH_SUBJECT_H

typedef struct waiting {
    const char *name;
    void (*wait)(void);
} waiting;

/* Each blocks in one kind of system call, which must not return. A NULL name ends the table. */
extern const waiting waitings[];

_Noreturn void noticed(const char *what);

/* Blocks with `pointer` in a register that calls preserve, and nowhere else. */
void wait_with_register(void *pointer);

/* Checks for ever that its registers and flags keep their values. */
void spin(void);

/* Sleeps for a second, once. */
void nap(void);

int subject_main(int count, char **arguments);

#endif
