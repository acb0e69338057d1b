/* Talking to a frozen copy, or to whoever reads a snapshot. */
#include "diag/os/freeze.h"

#include "diag/os/linux/machine.h"

#include <sys/socket.h>
#include <time.h>

bool arc_os_send(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const char *next = (const char *)bytes + done;
        long sent = ARC_SYSTEM(sendto, descriptor, next, size - done, MSG_NOSIGNAL);
        if (sent == -ENOTSOCK)
            sent = ARC_SYSTEM(write, descriptor, next, size - done);
        if (sent <= 0 && sent != -EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

/* Each signal starts a socket's timeout afresh, so regular ones would keep it from ever ending. */
static bool has_timed_out(int descriptor, int64_t since) {
    arc_system_time limit = {0};
    socklen_t size = sizeof limit;
    ARC_SYSTEM(getsockopt, descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, &size);
    return limit.seconds &&
           (arc_system_nanoseconds(CLOCK_MONOTONIC) - since) / 1000000000 >= limit.seconds;
}

bool arc_os_receive(int descriptor, void *bytes, size_t size) {
    int64_t first_signal = 0; /* since bytes last came */
    for (size_t done = 0; done < size;) {
        long got = ARC_SYSTEM(read, descriptor, (char *)bytes + done, size - done);
        if (got > 0) {
            done += (size_t)got;
            first_signal = 0;
        } else if (got != -EINTR || (first_signal && has_timed_out(descriptor, first_signal))) {
            return false;
        } else if (!first_signal) {
            first_signal = arc_system_nanoseconds(CLOCK_MONOTONIC);
        }
    }
    return true;
}
