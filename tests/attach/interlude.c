/* Preloaded into arc-leaks, it suspends the tracer between the early copy and the pause. That is
 * where the tracer, which leads a session, first sets an alarm. */
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

__attribute__((visibility("default"))) unsigned alarm(unsigned seconds) {
    static bool suspended;
    if (seconds && !suspended && getsid(0) == getpid()) {
        suspended = true;
        (void)raise(SIGSTOP);
    }
    return 0;
}
