"""arc-leaks is ended or suspended while it has the process stopped."""
import itertools
import signal

from attaching import ARC_LEAKS, LEAKS, PATIENCE, RELEASE, Case, status_of


class Interrupted(Case):
    def caught_in_the_pause(self, subject):
        """An arc-leaks whose tracer has just been seen to hold the subject."""
        while True:
            tool = self.spawn(ARC_LEAKS, "--pid", str(subject.pid))
            while tool.poll() is None:
                if status_of(subject.pid, "TracerPid") != "0":
                    return tool

    def test_whatever_ends_or_suspends_arc_leaks_no_call_fails_and_nothing_is_left(self):
        subject = self.start(RELEASE, "cycle", "large", "blocked")
        self.until_asleep(subject.pid)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP:
            self.caught_in_the_pause(subject).send_signal(number)
            self.until(lambda: status_of(subject.pid, "TracerPid") == "0")
            self.until_asleep(subject.pid)
            self.assert_untroubled(subject)
        self.assertEqual(list(self.here.iterdir()), [])

    def kill_the_tracer_at_each_step(self, subject):
        for step in itertools.count(1):
            result = self.arc_leaks("--pid", subject.pid, before=(
                "strace", "-fo", "/dev/null", "-e", "trace=ptrace",
                "-e", f"inject=ptrace:signal=KILL:when={step}"))
            if result.returncode == LEAKS:
                self.assertGreater(step, 5)
                return
            self.assertIn("was killed", result.stderr)
            yield

    def test_killing_the_tracer_leaves_registers_and_signal_mask_whole(self):
        subject = self.start(RELEASE, "cycle", "spin")
        for _ in self.kill_the_tracer_at_each_step(subject):
            self.assertEqual(self.signals_counted(subject), "0")

    def test_killing_the_tracer_leaves_a_waiting_thread_waiting(self):
        for wait in "nanosleep", "read", "sigsuspend":
            subject = self.start(RELEASE, "cycle", wait)
            for _ in self.kill_the_tracer_at_each_step(subject):
                self.until_asleep(subject.pid)
                self.assert_untroubled(subject)

    def test_the_helper_ends_with_arc_leaks(self):
        tool = self.spawn(ARC_LEAKS, "--pid", str(self.start(RELEASE, "slow").pid))
        helper = self.confined_helper_of(tool)
        self.signal_helper(helper, signal.SIGSTOP)
        tool.kill()
        tool.wait(PATIENCE)
        self.until(lambda: not helper.exists() or self.state_of(helper) in "ZX")
