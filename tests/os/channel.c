/* Waiting for a frozen copy while the program gets signals. */
#include "diag/os/freeze.h"
#include "support/support.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static int ends[2];
static volatile sig_atomic_t ticks;
static int tick_that_sends;

static void on_tick(int number) {
    (void)number;
    if (++ticks == tick_that_sends)
        (void)!write(ends[1], "x", 1);
}

/* Whether a byte arrives, with a signal every 20 ms. */
static bool receives(long timeout_seconds, int sending_tick) {
    ticks = 0;
    tick_that_sends = sending_tick;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct timeval limit = {.tv_sec = timeout_seconds};
    ck_assert_int_eq(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit), 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    char byte = 0;
    bool received = arc_os_receive(ends[0], &byte, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    close(ends[0]);
    close(ends[1]);
    return received && byte == 'x';
}

START_TEST(signals_do_not_put_off_the_timeout)
{ ck_assert(!receives(1, 500)); }
END_TEST

START_TEST(signals_do_not_end_the_wait)
{
    ck_assert(receives(0, 5));
    ck_assert(receives(600, 5));
}
END_TEST

SUITE("channel", signals_do_not_put_off_the_timeout, signals_do_not_end_the_wait)
