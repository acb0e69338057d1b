"""Threads, children, plugins, preloading and limits."""
import json

from harness import (CYCLE, DEBUG, DEBUG_LIBRARY, RELEASE, SCENARIOS, STATIC_RELEASE, Case,
                     signatures)


class Threads(Case):
    def test_a_thread_that_is_stopped_in_a_change_hides_no_cycle(self):
        report = self.report("stalled_thread", "shared_cycle", "outstanding")
        self.assertEqual(signatures(report), [CYCLE, "Icon@outstanding"])
        self.assertEqual((report["objects"]["unexamined"], report["unread"]), (1, 1))

    def test_threads_that_are_busy_at_exit_neither_hide_nor_invent_a_leak(self):
        for planted in [], ["shared_cycle"]:
            for _ in range(3):
                report = self.report("busy_thread", "busy_thread", *planted)
                self.assertEqual(report["objects"]["cycle"], 2 * len(planted))
                self.assertEqual(report["problems"], [])


class Children(Case):
    def test_a_forked_child_reports_only_its_own_objects_to_a_file_of_its_own(self):
        result = self.play("cycles", "fork", "outstanding", "exit=0",
                           options="format=json:log_path=log")
        child = result.stdout.split()[0]
        self.assertEqual(signatures(json.loads(self.read("log"))), [CYCLE])
        self.assertEqual(signatures(json.loads(self.read(f"log.{child}"))), ["Icon@outstanding"])

    def test_a_childs_finding_leaves_out_the_older_objects_that_it_holds(self):
        result = self.play("hand_on", "fork", "hand_on", "exit=0",
                           options="format=json:log_path=log")
        report = json.loads(self.read(f"log.{result.stdout.split()[0]}"))
        [finding] = report["findings"]
        self.assertEqual((report["objects"]["live"], finding["objects"]), (2, 2))

    def test_a_child_does_not_read_what_a_vanished_thread_was_changing(self):
        result = self.play("stalled_thread", "fork", "cycles", "exit=0")
        self.assertEqual(result.stdout.split()[1], "0")
        self.assertIn(CYCLE, result.stderr)


class Loading(Case):
    def test_a_leak_outlives_its_plugin(self):
        [finding] = self.report(f"plugin={SCENARIOS / 'libscenario_plugin.so'}")["findings"]
        self.assertEqual((finding["signature"], finding["path"][0]["label"]), ("Gadget.twin", None))

    def test_preloading_makes_a_release_program_report(self):
        self.assertEqual(self.launch(RELEASE, "cycles").stderr, "")
        self.assertIn(CYCLE, self.launch(RELEASE, "cycles", LD_PRELOAD=DEBUG_LIBRARY).stderr)

    def test_a_wrapper_that_inherits_the_preload_leaves_the_report_alone(self):
        self.launch("bash", "-c", '"$0" cycles; true', RELEASE, LD_PRELOAD=DEBUG_LIBRARY,
                    ARC_OPTIONS="log_path=log")
        self.assertIn(CYCLE, self.read("log"))

    def test_preloading_into_a_static_link_writes_no_clean_report(self):
        result = self.launch(STATIC_RELEASE, "cycles", LD_PRELOAD=DEBUG_LIBRARY,
                             ARC_OPTIONS="format=json")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_exceptions_and_thread_exit_still_unwind_under_the_preload(self):
        result = self.launch(str(SCENARIOS / "scenario_exceptions"), LD_PRELOAD=DEBUG_LIBRARY,
                             ARC_OPTIONS="format=json")
        self.assertEqual((result.returncode, result.stdout), (0, "10\n"))
        self.assertEqual(json.loads(result.stderr)["objects"]["live"], 0)


class Limits(Case):
    def test_it_reports_in_1_gb_of_address_space_and_128_kib_of_stack(self):
        result = self.launch("bash", "-c", 'ulimit -v 1000000 -s 128; exec "$@"', "-", DEBUG,
                             "stalled_thread", "cycles=100000")
        self.assertIn("100000 times", result.stderr)
        self.assertIn("made in window_open, scenarios.c:", result.stderr)

    def test_with_no_file_descriptor_left_the_classes_are_still_right(self):
        report = self.report("rooted", "cycles", "no_descriptors")
        self.assertEqual((signatures(report), report["objects"]["rooted"]), ([CYCLE], 1))

    def test_no_memory_for_the_analysis_is_said_and_is_no_clean_result(self):
        result = self.launch("bash", "-c", 'ulimit -d 100000; exec "$@"', "-", DEBUG,
                             "cycles=370000", ARC_OPTIONS="exitcode=9:stack_depth=1")
        self.assertIn("out of memory for the leak analysis", result.stderr)
        self.assertEqual(result.returncode, 9)
