/* Included before each file of a suite on WASI. It stands in for what the platform lacks, so that
 * every test compiles. A test that comes to such a call is skipped, with the reason. */
#ifndef SUITES_LACKING_H
#define SUITES_LACKING_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

/* run.mjs knows this status. The arguments only count as used. A test may have redirected stderr.
 */
static inline intptr_t lacks(const char *what, ...) {
    (void)printf("WASI has no %s\n", what);
    (void)fflush(stdout);
    _Exit(77);
}

typedef intptr_t lacking_thing;
#define pthread_t lacking_thing
#define pthread_attr_t lacking_thing
#define pthread_barrier_t lacking_thing
#define pthread_key_t lacking_thing
#define pthread_mutex_t lacking_thing
#define sem_t lacking_thing
#define PTHREAD_MUTEX_INITIALIZER 0
#define NO_THREADS(...) ((int)lacks("threads", ##__VA_ARGS__))
#define pthread_create NO_THREADS
#define pthread_join NO_THREADS
#define pthread_exit(result) _Exit(NO_THREADS(result))
#define pthread_self NO_THREADS
#define pthread_cancel NO_THREADS
#define pthread_testcancel NO_THREADS
#define pthread_barrier_init NO_THREADS
#define pthread_barrier_wait NO_THREADS
#define pthread_barrier_destroy NO_THREADS
#define pthread_key_create NO_THREADS
#define pthread_setspecific NO_THREADS
#define pthread_mutex_lock NO_THREADS
#define pthread_mutex_trylock NO_THREADS
#define pthread_mutex_timedlock NO_THREADS
#define pthread_mutex_unlock NO_THREADS
#define sem_init NO_THREADS
#define sem_post NO_THREADS
#define sem_wait NO_THREADS

#define NO_FORK(...) ((int)lacks("fork", ##__VA_ARGS__))
#define fork NO_FORK
#define execv NO_FORK
#define pipe NO_FORK
#define waitpid NO_FORK
#define pthread_atfork NO_FORK
#define WIFEXITED NO_FORK
#define WIFSIGNALED NO_FORK
#define WEXITSTATUS NO_FORK
#define WTERMSIG NO_FORK

#define NO_SIGNALS(...) ((int)lacks("signals", ##__VA_ARGS__))
#define signal NO_SIGNALS
#define raise NO_SIGNALS
#define alarm NO_SIGNALS

typedef int jmp_buf[1];
#define setjmp(place) ((int)lacks("setjmp", place))
#define longjmp(place, value) _Exit((int)lacks("longjmp", place, value))

#define mmap(...) ((void *)lacks("mmap", __VA_ARGS__))
#define munmap(...) ((int)lacks("mmap", __VA_ARGS__))
#define mprotect munmap
#define MAP_FAILED ((void *)-1)

struct rlimit {
    uint64_t rlim_cur, rlim_max;
};
#define getrlimit(...) ((int)lacks("resource limits", __VA_ARGS__))
#define setrlimit getrlimit

enum {
    SIGABRT,
    SIGKILL,
    SIGUSR1,
    SIG_DFL,
    PROT_NONE,
    PROT_READ,
    PROT_WRITE,
    MAP_PRIVATE,
    MAP_ANONYMOUS,
    RLIMIT_AS,
    RLIMIT_CORE
};

/* support.c has these, though only for a copy of stderr. */
FILE *lacking_tmpfile(void);
int lacking_dup(int descriptor);
int lacking_dup2(int from, int to);
#define tmpfile lacking_tmpfile
#define dup lacking_dup
#define dup2 lacking_dup2

#endif
