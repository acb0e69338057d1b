"""Processes under system call filters, from outside and from inside."""
import json

from attaching import CONFINE, DEBUG, LEAKS, PATIENCE, RELEASE, Case


class Outside(Case):
    def test_any_filter_will_do(self):
        for program in RELEASE, DEBUG:
            for command in ((CONFINE, "container", program, "cycle", "blocked"),
                            (CONFINE, "service", program, "cycle", "blocked"),
                            (program, "cycle", "only_pause")):
                subject = self.start(*command)
                self.assert_cycle_found(subject.pid)
                self.assert_untroubled(subject)

    def test_the_kernels_workers_for_io_uring_are_left_alone(self):
        subject = self.spawn(RELEASE, "cycle", "ring")
        if self.line_from(subject) != "ready":
            self.skipTest("io_uring is not available")
        for _ in range(3):
            self.assert_cycle_found(subject.pid)
        self.assert_untroubled(subject)


class Inside(Case):
    def run_to_the_end(self, *command):
        """No core may appear, of the process or of anything that it starts."""
        self.require_core_files()
        process = self.spawn(*command, ARC_OPTIONS="format=json:log_path=log")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(list(self.here.glob("core*")), [])

    def saved(self):
        result = self.arc_leaks("--read", "saved", "--format=json")
        self.assertEqual(result.returncode, LEAKS)
        return json.loads(result.stdout)

    def assert_only_the_cycle_is_known(self, report):
        self.assertEqual([each["signature"] for each in report["findings"] if each["leak"]],
                         ["Ring.next"])
        self.assertIn("what their registers hold is unknown", report["why_unread"])

    def test_a_snapshot_survives_a_filter_that_kills_for_ptrace(self):
        for program in RELEASE, DEBUG:
            self.run_to_the_end(CONFINE, "service", program, "apart", "register", "save")
            self.assert_only_the_cycle_is_known(self.saved())

    def test_the_exit_report_survives_it_too(self):
        self.run_to_the_end(CONFINE, "service", DEBUG, "apart", "register", "exit")
        report = json.loads((self.here / "log").read_bytes())
        self.assertIn("Ring.next", [each["signature"] for each in report["findings"]])
        self.assertIn("what their registers hold is unknown", report["why_unread"])

    def test_a_filter_that_allows_ptrace_costs_nothing(self):
        self.run_to_the_end(CONFINE, "container", RELEASE, "apart", "register", "save")
        self.assertEqual(self.saved()["unread"], 0)
