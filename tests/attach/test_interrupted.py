"""arc-leaks is ended at each of its steps."""
import itertools
import signal

from attaching import (ARC_LEAKS, BUILT, LEAKS, PATIENCE, RELEASE, Case, children_of, status_of)


class Interrupted(Case):
    def at_each_step(self, subject, number, delay=0):
        """Yields after each run that the signal has ended."""
        for step in itertools.count(1):
            result = self.arc_leaks("--pid", subject.pid, STEP=str(step), SIGNAL=str(int(number)),
                                    DELAY=str(delay),
                                    LD_PRELOAD=str(BUILT / "libattach_saboteur.so"))
            if result.returncode == LEAKS:
                self.assertGreater(step, 20)
                return
            self.assertEqual(result.returncode, -number, result.stderr)
            yield

    def test_a_signal_that_can_be_caught_leaves_no_trace(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)
            subject = self.start(RELEASE, "cycle", "epoll_wait")
            for _ in self.at_each_step(subject, number):
                self.assertEqual(children_of(subject.pid), [])
            self.assert_untroubled(subject)
        self.assertEqual(list(self.here.iterdir()), [])

    def test_killing_the_tracer_leaves_registers_and_signal_mask_whole(self):
        for delay in 0, 2000:
            subject = self.start(RELEASE, "cycle", "spin")
            for _ in self.at_each_step(subject, signal.SIGKILL, delay):
                self.assertEqual(self.signals_counted(subject), "0")
            self.until(lambda pid=subject.pid: all(status_of(copy, "State") == "Z"
                                                   for copy in children_of(pid)))

    def test_killing_the_tracer_leaves_a_waiting_thread_waiting(self):
        for wait in "nanosleep", "read", "sigsuspend":
            subject = self.start(RELEASE, "cycle", wait)
            for _ in self.at_each_step(subject, signal.SIGKILL, 1000):
                self.until_asleep(subject.pid)
                self.assertIsNone(subject.poll())

    def test_killing_only_arc_leaks_leaves_no_trace(self):
        subject = self.start(RELEASE, "slow", "blocked")
        tool = self.spawn(ARC_LEAKS, "--pid", str(subject.pid))
        self.until(lambda: children_of(subject.pid))
        tool.kill()
        tool.communicate(timeout=PATIENCE)  # the tracer has the pipe too
        self.assert_untroubled(subject)
