"""What is reported at exit, where it goes, and the exit status."""
import json

from harness import CYCLE, DEBUG, STATIC_DEBUG, Case, signatures


class Contents(Case):
    def test_a_clean_program_prints_nothing(self):
        result = self.play("clean", "rooted", options="exitcode=9")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_json_is_written_even_when_clean(self):
        report = self.report("clean")
        self.assertEqual((report["format"], report["version"]), ("arcrt-leaks", 1))
        self.assertEqual((report["objects"]["live"], report["findings"]), (0, []))

    def test_it_follows_exit_handlers_destructors_and_deferred_work(self):
        for program in DEBUG, STATIC_DEBUG:
            result = self.launch(program, "late", "cycles", ARC_OPTIONS="format=json:exitcode=9")
            report = json.loads(result.stderr)
            self.assertEqual((signatures(report), report["objects"]["live"]), ([CYCLE], 3))
            self.assertEqual((result.stdout, result.returncode), ("buffered output", 9))

    def test_a_cycle_its_tail_a_missing_release_and_a_root_have_their_classes(self):
        report = self.report("cycles", "outstanding", "rooted")
        self.assertEqual(report["objects"], {"live": 5, "rooted": 1, "unexamined": 0,
                                             "outstanding": 1, "cycle": 2, "held_by_cycle": 1,
                                             "collectable": 0})
        self.assertEqual(signatures(report), [CYCLE, "Icon@outstanding"])

    def test_stack_depth_sets_how_many_calls_are_kept(self):
        def functions(depth):
            finding = self.report("outstanding", options=f"stack_depth={depth}")["findings"][0]
            return [frame["function"] for frame in finding["path"][0]["made_at"]]
        self.assertEqual([functions(depth) for depth in (0, 1, 64)],
                         [[], ["outstanding"], ["outstanding", "main"]])

    def test_a_bad_option_gets_one_message_and_the_report_still_comes(self):
        text = self.play("cycles", options="formt=json").stderr
        self.assertEqual(text.count('ignoring "formt=json": unknown option'), 1)
        self.assertIn(CYCLE, text)


class Status(Case):
    def test_exitcode_replaces_only_a_status_of_zero_and_only_for_leaks(self):
        for steps, options, status in ((["cycles"], "", 0), (["cycles"], "exitcode=9", 9),
                                       (["outstanding"], "exitcode=9", 9),
                                       (["misuse"], "exitcode=9", 9),
                                       (["cycles", "exit=3"], "exitcode=9", 3),
                                       (["cycles", "exit=256"], "exitcode=9", 9)):
            self.assertEqual(self.play(*steps, options=options).returncode, status, steps)


class Destination(Case):
    def test_log_path_is_relative_to_where_the_program_started(self):
        (self.here / "elsewhere").mkdir()
        result = self.play("chdir=elsewhere", "cycles", options="log_path='a b:c'")
        self.assertEqual(result.stderr, "")
        self.assertIn(CYCLE, self.read("a b:c"))

    def test_percent_p_is_the_process_id(self):
        self.play("cycles", options="format=json log_path=%p-%p.json")
        [name] = self.files()
        pid = json.loads(self.read(name))["pid"]
        self.assertEqual(name, f"{pid}-{pid}.json")

    def test_a_report_to_a_descriptor_follows_the_programs_output(self):
        self.launch("sh", "-c", '"$0" late cycles >out', DEBUG, ARC_OPTIONS="log_path=/dev/stdout")
        self.assertRegex(self.read("out"), "^buffered outputarcrt: 3 objects")

    def test_a_report_that_cannot_be_written_goes_to_stderr_with_the_cause(self):
        for path, cause in ("no/such", "No such file"), ("/dev/full", "No space left"):
            result = self.play("cycles", options=f"log_path={path}:exitcode=9")
            self.assertEqual(result.stderr.count("cannot write the report"), 1)
            self.assertIn(f"{path}: {cause}", result.stderr)
            self.assertIn(CYCLE, result.stderr)
            self.assertEqual(result.returncode, 9)


class Suppressions(Case):
    OPTIONS = "suppressions=known:exitcode=9"

    def test_a_suppressed_finding_keeps_its_counts_is_marked_and_is_no_leak(self):
        self.write("known", "cycle:Toolbar.*\noutstanding:Stale@*\n")
        self.assertEqual(self.play("cycles", options=self.OPTIONS).stderr, "")
        report = self.report("cycles", options=self.OPTIONS)
        self.assertEqual((report["objects"]["cycle"], report["leaks"]), (2, False))
        self.assertTrue(report["findings"][0]["suppressed"])
        self.assertEqual((report["suppressions"]["used"], report["suppressions"]["unused"]), (1, 1))

    def test_the_other_findings_remain_and_unused_entries_are_listed(self):
        self.write("known", "cycle:Toolbar.*\noutstanding:Stale@*\n")
        result = self.play("cycles", "outstanding", options=self.OPTIONS)
        self.assertEqual(result.returncode, 9)
        self.assertNotIn(CYCLE, result.stderr)
        self.assertIn("1 finding suppressed; suppressions: 1 used, 1 unused", result.stderr)
        self.assertIn("unused, line 2: outstanding:Stale@*", result.stderr)

    def test_the_printed_lines_suppress_their_findings(self):
        steps = ["cycles", "outstanding", "named=Vec<T*>[#é] "]
        lines = self.play(*steps).stderr.splitlines()
        self.write("known", "\n".join(line.partition("to suppress:")[2] for line in lines))
        result = self.play(*steps, options=self.OPTIONS)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_file_that_cannot_be_read_is_named_and_suppresses_nothing(self):
        result = self.play("cycles", options=self.OPTIONS)
        self.assertIn("cannot read the suppressions in known: No such file", result.stderr)
        self.assertEqual(result.returncode, 9)
