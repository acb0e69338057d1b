"""What arc-leaks finds in a running process, which must notice nothing."""
import os
import signal
import threading
import time
from pathlib import Path

from attaching import ARC_LEAKS, DEBUG, LEAKS, PATIENCE, RELEASE, UNCHECKED, Case, status_of

WAITS = ("epoll_wait", "epoll_pwait", "sigtimedwait", "sigsuspend", "recv", "send", "accept",
         "read", "nanosleep", "futex", "poll", "select")
SNAPSHOTS = int(os.environ.get("SNAPSHOTS", "30"))


def writable_memory(pid):
    contents = {}
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text(encoding="utf-8").splitlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            writable = "w" in line.split()[1]
            contents[line] = writable and hash(os.pread(memory.fileno(), end - start, start))
    return contents


class Finding(Case):
    def test_a_cycle_is_named_in_both_profiles(self):
        for program in RELEASE, DEBUG:
            self.assert_cycle_found(self.start(program, "cycle").pid)

    def test_a_lost_object_is_a_leak_and_a_reachable_one_is_not(self):
        for program in RELEASE, DEBUG:
            self.assertEqual(self.report(self.start(program).pid, 0)["findings"], [])
            losing = self.start(program, "lose")
            self.assertEqual(len(self.report(losing.pid, LEAKS)["findings"]), 1)

    def test_an_ended_threads_stack_holds_nothing_and_the_mapping_above_it_does(self):
        for program in RELEASE, DEBUG:
            groups = self.report(self.start(program, "beside").pid, LEAKS)["usage"]["groups"]
            self.assertEqual({group["holder"]: group["objects"] for group in groups},
                             {"kept (global)": 1, "(lost)": 1,
                              "neighbour (global) → (mapped memory)": 1})

    def test_another_threads_register_or_any_memory_holds_an_object(self):
        for step in "register", "share", "heap", "reservation":
            subject = self.start(RELEASE, step)
            self.until_asleep(subject.pid)
            self.assertEqual(self.report(subject.pid, 0)["findings"], [])

    def test_a_saved_snapshot_reads_back_and_compares(self):
        subject = self.start(RELEASE, "cycle")
        first = self.report(subject.pid, LEAKS, "--save", "%p.arcsnap")
        self.assertEqual(first["pid"], subject.pid)
        saved = f"{subject.pid}.arcsnap"
        self.assertIn("Ring.next", self.arc_leaks("--read", saved).stdout)
        self.assert_cycle_found(subject.pid, "--since", saved)

    def test_the_main_thread_may_have_ended(self):
        subject = self.start(RELEASE, "cycle", "end_main")
        self.until(lambda: status_of(subject.pid, "State") == "Z")
        self.assert_cycle_found(subject.pid)
        self.assert_untroubled(subject)


class Unnoticed(Case):
    def test_no_call_is_interrupted_in_the_only_thread(self):
        for wait in WAITS:
            with self.subTest(wait):
                subject = self.start(RELEASE, "cycle", wait)
                self.until_asleep(subject.pid)
                mask = status_of(subject.pid, "SigBlk")
                for _ in range(2):
                    self.assert_cycle_found(subject.pid)
                self.assert_untroubled(subject)
                self.until_asleep(subject.pid)
                self.assertEqual(status_of(subject.pid, "SigBlk"), mask)

    def test_no_call_is_interrupted_and_no_byte_changes_in_other_threads(self):
        for program in RELEASE, DEBUG:
            # The kernel keeps the number of a thread's processor in its rseq area.
            subject = self.start(program, "cycle", "blocked", GLIBC_TUNABLES="glibc.pthread.rseq=0")
            self.until_asleep(subject.pid)
            before = writable_memory(subject.pid)
            for _ in range(3):
                self.assert_cycle_found(subject.pid)
            self.assert_untroubled(subject)
            self.assertEqual(writable_memory(subject.pid), before)

    def test_epoll_wait_returns_0_early_if_it_has_a_timeout_so_that_timers_fire(self):
        subject = self.start(RELEASE, "timers")
        for _ in "epoll_wait", "epoll_pwait", "epoll_pwait2":
            self.until_asleep(subject.pid)
            self.report(subject.pid, 0)
            self.assertEqual(self.line_from(subject), "0")
        self.until_asleep(subject.pid)
        self.report(subject.pid, 0)
        self.assert_untroubled(subject)

    def test_pages_that_are_shared_since_a_fork_stay_shared(self):
        def private_kib():
            lines = Path(f"/proc/{subject.pid}/smaps_rollup").read_text(encoding="utf-8")
            return int(lines.split("Private_Dirty:")[1].split()[0])

        subject = self.start(RELEASE, "cycle", "large", "forked")
        self.assert_cycle_found(subject.pid)
        self.assertLess(private_kib(), 4096)

    def test_a_sleep_ends_though_snapshots_never_do(self):
        subject = self.start(RELEASE, "nap")
        self.until(lambda: self.arc_leaks("--pid", subject.pid) and subject.poll() is not None)
        self.assertEqual(subject.returncode, 0)

    def test_threads_may_come_and_go_and_see_no_child(self):
        for program in RELEASE, DEBUG:
            subject = self.start(program, "busy", "spin")
            for _ in range(SNAPSHOTS):
                result = self.arc_leaks("--pid", subject.pid)
                self.assertEqual(result.returncode, 0, result.stderr + result.stdout)
            self.assert_untroubled(subject)

    def test_no_signal_is_lost(self):
        subject = self.start(RELEASE, "cycle", "timer", "spin")
        done = threading.Event()
        sent = []

        def send():
            while not done.wait(0.0001):
                sent.append(os.kill(subject.pid, signal.SIGRTMIN))

        sender = threading.Thread(target=send)
        sender.start()
        try:
            for _ in range(SNAPSHOTS):
                self.assert_cycle_found(subject.pid)
        finally:
            done.set()
            sender.join()
        self.until(lambda: int(self.signals_counted(subject)) >= len(sent))
        self.assertEqual(int(self.signals_counted(subject)), len(sent))

    def test_the_stress_test_goes_on(self):
        subject = self.spawn(os.environ["STRESS"], "3600")
        self.until(lambda: int(status_of(subject.pid, "Threads")) > 1)
        for _ in range(SNAPSHOTS):
            result = self.arc_leaks("--pid", subject.pid)
            self.assertEqual(result.returncode, 0, result.stderr + result.stdout)
        self.assert_untroubled(subject)

    def test_a_stopped_process_stays_stopped_until_it_is_continued(self):
        subject = self.start(RELEASE, "cycle", "spin")
        subject.send_signal(signal.SIGSTOP)
        os.waitpid(subject.pid, os.WUNTRACED)
        self.assert_cycle_found(subject.pid)
        self.until(lambda: status_of(subject.pid, "State") == "T")
        self.assertEqual(os.waitpid(subject.pid, os.WUNTRACED | os.WCONTINUED | os.WNOHANG)[0], 0)
        subject.send_signal(signal.SIGCONT)
        self.assertEqual(self.signals_counted(subject), "0")
        self.assert_untroubled(subject)

    def test_a_process_may_die_at_any_moment(self):
        for delay in range(20):
            subject = self.start(RELEASE, "cycle", "blocked", "busy")
            tool = self.spawn(ARC_LEAKS, "--pid", str(subject.pid))
            time.sleep(delay / 2000)  # It only varies the moment, and each must do.
            subject.kill()
            self.assertIn(tool.wait(PATIENCE), (LEAKS, UNCHECKED))
            self.assertEqual(subject.wait(PATIENCE), -signal.SIGKILL)
