"""Baseline files, with and without arc-leaks."""
from building import PROGRAMS, Built
from harness import ARC_LEAKS, FIXTURES

OLD = "header=5", "request", "ring=2", "chain=4"
RECORDED = (FIXTURES / "version1.baseline").read_text()


class Baselines(Built):
    def setUp(self):
        super().setUp()
        self.build("callers.c")
        self.write("known", RECORDED)

    def check(self, *arguments):
        result = self.launch(ARC_LEAKS, "--baseline", "known", "./app", *arguments)
        self.assertEqual(self.status_of(*arguments, options="baseline=known"), result.returncode)
        return result.returncode, result.stderr

    def test_both_ways_of_writing_give_version_1_and_accept_the_run(self):
        self.assertEqual(self.status_of("chdir", *OLD, options="write_baseline=alone"), 0)
        result = self.launch(ARC_LEAKS, "--write-baseline", "under", "./app", *OLD)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual((self.read("alone"), self.read("under")), (RECORDED, RECORDED))

    def test_old_leaks_and_fewer_pass_in_silence(self):
        self.assertEqual(self.check(*OLD), (0, ""))
        self.assertEqual(self.check("header=4"), (0, ""))
        finding, = self.json_of("header", options="baseline=known")["findings"]
        self.assertEqual((finding["baselined"], finding["suppressed"]), (True, False))

    def test_growth_fails(self):
        for argument, cause in (("header=6", "the baseline has 5, and this run 6"),
                                ("ring=3", "the baseline has 2, and this run 3"),
                                ("chain=5", "the baseline has 4 objects, and this run 5")):
            status, text = self.check(argument)
            self.assertEqual(status, 23)
            self.assertIn(cause, text)

    def test_a_new_caller_fails_though_the_total_has_shrunk(self):
        status, text = self.check("header", "reply")
        self.assertEqual(status, 23)
        self.assertIn("new: the baseline does not have it", text)
        self.assertEqual(("format_reply" in text, "parse_header" in text), (True, False))

    def test_it_outlasts_an_edit_that_moves_the_lines(self):
        self.write("moved.c", "\n" * 9 + (PROGRAMS / "callers.c").read_text())
        self.build(str(self.here / "moved.c"), "clang -g -O1 -fno-optimize-sibling-calls")
        self.assertEqual(self.check(*OLD), (0, ""))

    def test_each_process_is_held_to_the_most_of_any(self):
        suite = "sh", "-c", "./app header=2; ./app header=3 fork reply"
        self.launch(ARC_LEAKS, "--write-baseline", "known", *suite)
        self.assertEqual([line[:4] for line in self.read("known").splitlines()[2:]],
                         ["1 1 ", "3 3 "])
        self.assertEqual(self.launch(ARC_LEAKS, "--baseline", "known", *suite).returncode, 0)

    def test_the_files_of_several_processes_can_be_joined(self):
        for arguments in ("header=2", "reply"), ("header=7",):
            self.text_of(*arguments, options="write_baseline=part.%p")
        self.write("known", "".join(path.read_text() for path in self.here.glob("part.*")))
        self.assertEqual((self.check("header=7", "reply")[0], self.check("header=8")[0]), (0, 23))

    def test_suppressed_leaks_are_not_recorded(self):
        self.write("meant", "cycle:*")
        self.text_of(*OLD, options="suppressions=meant:write_baseline=known")
        self.assertEqual(self.read("known").count("String"), 3)

    def test_a_file_as_an_editor_saves_it_reads_the_same(self):
        self.write("known", "\ufeff\r\n" + RECORDED.replace("\n", " \r\n\r\n").replace(" ", "\t "))
        self.assertEqual(self.check(*OLD), (0, ""))

    def test_a_bad_file_is_named_and_excuses_nothing(self):
        for text, cause in ((RECORDED.replace("baseline 1", "baseline 2"), "only version 1"),
                            ("", "known is empty"),
                            (RECORDED.split("\n", 1)[1], 'starts with "arcrt-baseline 1"'),
                            (RECORDED.replace("5 5", "5 -5"), "known:6: bad baseline line")):
            self.write("known", text)
            result = self.launch(ARC_LEAKS, "--baseline", "known", "./app")
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)
            self.assertEqual(self.status_of("header", options="baseline=known"), 23)

    def test_a_baseline_that_is_not_written_is_a_failure(self):
        self.assertEqual(self.status_of("header", options="write_baseline=no/such"), 23)
        result = self.launch(ARC_LEAKS, "--write-baseline", "/dev/full", "./app", "header")
        self.assertEqual(result.returncode, 24)
        self.assertIn("cannot write the baseline", result.stderr)

    def test_a_run_that_checks_nothing_leaves_the_old_file(self):
        self.assertEqual(self.launch(ARC_LEAKS, "--write-baseline", "known", "true").returncode, 24)
        self.assertEqual(self.read("known"), RECORDED)
