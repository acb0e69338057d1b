/* Preloaded into arc-leaks: after the ptrace call whose number is STEP, sends SIGNAL to arc-leaks
 * and to its tracer. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

long ptrace(int request, int id, void *address, void *data);

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

long ptrace(int request, int id, void *address, void *data) {
    static int steps;
    long result = ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, id, address, data);
    int error = errno;
    if (++steps == number_in("STEP")) {
        usleep((useconds_t)number_in("DELAY"));
        kill(getppid(), number_in("SIGNAL"));
        kill(getpid(), number_in("SIGNAL"));
    }
    errno = error;
    return result;
}
