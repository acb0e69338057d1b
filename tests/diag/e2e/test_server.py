"""Reports from programs whose threads run on, and that live and end as servers do."""
import json
import os
import signal
import subprocess
import unittest

from harness import ARC_LEAKS, SCENARIOS, Case

SERVER = str(SCENARIOS / "server_debug")
CYCLE = "Table.entry"


class Server(Case):
    def run_it(self, status, *steps, options="", before=()):
        result = self.launch(ARC_LEAKS, "--format=json", "--output=out", "--", *before, SERVER,
                             *steps, ARC_OPTIONS=options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.whole = json.loads(self.read("out"))
        return {finding["signature"]: finding for finding in self.whole["findings"]}


class Threads(Server):
    def test_cycles_and_lost_objects_fail_and_what_a_thread_holds_does_not(self):
        found = self.run_it(23, "thread", "cycle", "lose")
        self.assertEqual({name: finding["leak"] for name, finding in found.items()},
                         {CYCLE: True, "Job@lose": True, "Job@hold_and_wait": False})
        self.assertEqual(found["Job@lose"]["lost"], 1)
        self.assertEqual(found["Job@hold_and_wait"]["holder"]["place"], "stack")

    def test_a_weak_map_and_its_key_do_not_make_each_other_reachable(self):
        found = self.run_it(23, "lose_key_and_map", "thread")
        self.assertEqual(found["Job@lose_key_and_map"]["lost"], 1)
        self.assertEqual(sum(finding.get("lost", 0) for finding in found.values()), 2)

    def test_holders_are_named_and_an_extra_reference_is_noticed(self):
        found = self.run_it(0, "thread", "over_retain", "enqueue")
        self.assertEqual([(found[name]["holder"]["text"], found[name]["over_retained"])
                          for name in ("Job@over_retain", "Job@enqueue")],
                         [("the global current", 1),
                          ("a malloc block, reached from the global queue", 0)])

    def test_a_reachable_object_fails_only_if_no_thread_could_be_using_it(self):
        self.run_it(23, "enqueue")
        self.run_it(23, "thread", "enqueue", options="quiescent=1")
        self.run_it(0, "enqueue", options="lost_only=1")
        self.run_it(23, "lose", options="lost_only=1")

    def test_a_hook_that_hangs_or_crashes_costs_only_its_object(self):
        self.run_it(24, "thread", "bad_hooks")
        alone = self.launch(SERVER, "thread", "bad_hooks", ARC_OPTIONS="exitcode=9")
        self.assertEqual(alone.returncode, 24)
        self.assertEqual(self.run_it(23, "thread", "bad_hooks", "cycle")[CYCLE]["instances"], 1)
        self.assertEqual(self.whole["unread"], 5)

    def test_a_check_shows_the_program_no_signal_child_or_interrupted_call(self):
        self.run_it(0, "thread", "check")

    def test_where_the_system_refuses_nothing_is_clean_and_nothing_is_invented(self):
        self.assertEqual(self.run_it(24, "thread", "lose", "forbid_clone"), {})
        traced = "strace", "-f", "-o", "trace"
        self.assertEqual(self.run_it(24, "thread", "lose", before=traced), {})
        self.assertEqual(list(self.run_it(23, "thread", "cycle", before=traced)), [CYCLE])


@unittest.skipUnless(os.geteuid() == 0, "needs root")
class Rights(Server):
    def test_names_and_lines_arrive_after_root_is_given_up(self):
        for steps in ["drop_root"], ["jail"], ["jail", "drop_root"]:
            place = self.run_it(23, *steps, "cycle")[CYCLE]["path"][0]["made_at"][0]
            self.assertEqual((place["function"], place["file"]), ("make_cycle", "server.c"))
            self.launch(SERVER, *steps, "cycle", ARC_OPTIONS="log_path=log")
            self.assertIn("made in make_cycle, server.c:", self.read("log"))
            (self.here / "log").unlink()

    def test_a_supervisor_finds_no_child_that_it_did_not_make(self):
        for step in "drop_root", "jail":
            self.run_it(0, "adopt_orphans", step, "expect_no_child")

    def test_a_worker_or_a_daemon_that_gives_up_root_reports(self):
        result = self.launch(ARC_LEAKS, "--", SERVER, "fork_worker", "jail", "drop_root", "cycle")
        self.assertEqual(result.returncode, 23, result.stderr)
        self.assertIn("made in make_cycle", result.stderr)
        self.assertIn(CYCLE, self.run_it(23, "cycle", "daemonize", "jail", "drop_root"))

    def test_a_child_that_gives_up_root_to_run_a_program_is_not_missed(self):
        self.run_it(0, "fork_worker", "drop_root", "run_true")

    def test_without_its_file_a_report_goes_to_stderr_with_the_cause(self):
        for step in "close_others", "fork_worker":
            steps = SERVER, "jail", "drop_root", step, "cycle"
            logged = self.launch(*steps, ARC_OPTIONS="log_path=log")
            gathered = self.launch(ARC_LEAKS, "--", *steps)
            self.assertEqual(gathered.returncode, 24, gathered.stderr)
            for result in logged, gathered:
                self.assertRegex(result.stderr, "arcrt: cannot .*: Permission denied")
                self.assertIn("made in make_cycle", result.stderr)

    def test_a_file_that_has_taken_the_number_of_the_log_is_left_alone(self):
        self.launch(SERVER, "jail", "reuse_descriptors", "cycle", ARC_OPTIONS="log_path=log")
        self.assertEqual(self.read("own"), "")


class Endings(Server):
    def test_a_signal_between_fork_and_exec_ends_the_child(self):
        self.run_it(0, "cancel_children")

    def test_a_signal_that_is_put_off_outlasts_exec(self):
        for _ in range(5):
            result = self.launch(SERVER, "cycle", "take_signal", "run_true")
            self.assertEqual(result.returncode, -signal.SIGTERM, result.stderr)

    def test_it_outlasts_close_range_too(self):
        for _ in range(5):
            result = self.launch(SERVER, "cycle", "take_signal", "close_at_once", "run_true")
            self.assertEqual(result.returncode, -signal.SIGTERM, result.stderr)

    def test_a_daemon_answers_for_what_it_inherited(self):
        self.assertIn(CYCLE, self.run_it(23, "cycle", "daemonize"))
        self.assertIn(CYCLE, self.run_it(23, "cycle", "daemonize", "daemonize"))
        self.run_it(0, "daemonize")

    def end_by(self, number, *steps):
        with subprocess.Popen([SERVER, *steps, "serve"], env=self.environment(), text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
            process.stdout.readline()
            process.send_signal(number)
            output, report = process.communicate(timeout=100)
        self.assertEqual(process.returncode, -number)
        self.assertIn(CYCLE, report)
        return output

    def test_a_busy_server_reports_and_still_dies_of_its_signal(self):
        for number in [signal.SIGTERM, signal.SIGINT] * 4:
            self.end_by(number, "thread", "cycle", "cycle")

    def test_its_own_handler_runs_first_and_it_sees_the_default_disposition(self):
        self.assertEqual(self.end_by(signal.SIGTERM, "cycle", "cycle", "handle"), "handled")

    def test_a_handler_that_runs_only_once_leaves_the_report_in_place(self):
        for step in "handle_once", "handle_as_iso_c":
            self.assertEqual(self.end_by(signal.SIGTERM, "cycle", "cycle", step), "handled")

    def assert_reports_and_dies(self, *steps):
        result = self.launch(SERVER, *steps)
        self.assertEqual(result.returncode, -signal.SIGTERM, result.stderr)
        self.assertIn(CYCLE, result.stderr)
        self.assertNotIn("woken", result.stderr)

    def test_signals_during_a_report_neither_cut_it_short_nor_wake_a_thread(self):
        self.assert_reports_and_dies("cycle", "signal_during_report")
        self.assert_reports_and_dies("thread_pauses", "cycle", "signal_during_report")
        # A cycle that a busy thread's stack points to stays unexamined. The third call overwrites
        # every stale pointer that the second has left.
        self.assert_reports_and_dies("thread_pauses", "cycle", "cycle", "cycle",
                                     "signal_during_report", "thread_kills")

    def test_a_thread_that_signals_its_own_process_does_not_go_on(self):
        self.assert_reports_and_dies("cycle", "cycle", "thread_kills")
        self.assert_reports_and_dies("cycle", "cycle", "lead_group", "thread_kills")

    def test_a_report_needs_little_of_the_stack_that_it_starts_on(self):
        self.assertIn(CYCLE, self.run_it(23, "cycle", "cycle", "fiber_exits"))
        self.end_by(signal.SIGTERM, "cycle", "cycle", "fiber_idles")

    def test_writes_to_closed_standard_descriptors_still_fail_and_spoil_nothing(self):
        self.assertIn(CYCLE, self.run_it(23, "cycle", "close_all", "log_on"))

    def test_a_server_that_has_run_out_of_descriptors_reports(self):
        self.assertIn("Job@lose", self.run_it(23, "thread", "lose", "use_up_descriptors"))
