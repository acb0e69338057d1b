"""The arc-leaks command, as its manual page describes it."""
import json
import shutil
import signal
import subprocess
from pathlib import Path

from harness import (ARC_LEAKS, CYCLE, DEBUG, DEBUG_LIBRARY, RELEASE, SCENARIOS, STATIC_DEBUG,
                     STATIC_RELEASE, Case, signatures)


class ArcLeaks(Case):
    def expect(self, status, text, *arguments, **variables):
        result = self.launch(ARC_LEAKS, *arguments, **variables)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(text, result.stderr)
        return result


class Status(ArcLeaks):
    def test_a_clean_program_prints_nothing_and_leaves_nothing(self):
        result = self.expect(0, "", "--", RELEASE, "late")
        self.assertEqual((result.stdout, result.stderr, self.files()), ("buffered output", "", []))

    def test_a_program_that_makes_no_object_is_clean(self):
        for program in RELEASE, DEBUG:
            self.expect(0, "", "--", program)

    def test_leaks_and_misuse_are_23_whatever_the_program_returns(self):
        for program in RELEASE, DEBUG, STATIC_DEBUG:
            self.assertEqual(self.expect(23, CYCLE, "--", program, "cycles").stderr.count("#1"), 1)
        self.expect(23, "Icon@outstanding", "--", RELEASE, "outstanding", "exit=3")
        self.expect(23, "misuse: Window.toolbar", "--", RELEASE, "misuse")

    def test_a_program_that_leaksanitizer_ends_still_reports(self):
        result = self.expect(23, CYCLE, "--", str(SCENARIOS / "scenarios_asan"), "cycles=100")
        self.assertIn("LeakSanitizer: detected memory leaks", result.stderr)

    def test_otherwise_the_status_is_the_programs(self):
        self.expect(3, "", "--", RELEASE, "clean", "exit=3")

    def test_what_was_not_checked_is_never_clean(self):
        self.expect(24, "linked to it statically", "--", STATIC_RELEASE, "cycles")
        self.expect(24, "used a Release", "--", STATIC_RELEASE, "cycles", "_exit=0")
        self.expect(24, "does not use arcrt", "--", "true")
        self.expect(24, "was not checked", "--", RELEASE, "cycles", "_exit=0")
        self.expect(128 + 9, "killed by signal 9", "--", RELEASE, "cycles", "signal=9")
        self.expect(24, "was not checked", "--", RELEASE, "fork", "clean", "signal=9", "exit=0")

    def test_a_program_that_cannot_be_run_is_126_or_127(self):
        self.write("text", "")
        self.expect(126, "cannot run ./text: Permission denied", "--", "./text")
        self.expect(127, "cannot run ./absent", "--", "./absent")

    def test_bad_usage_is_2(self):
        self.expect(2, "no program to run")
        self.expect(2, "--help", "--colour", "--", "true")
        self.expect(2, 'unknown format "xml"', "--format", "xml", "--", "true")
        self.expect(2, "value is empty", "--output=", "--", "true")

    def test_help_names_every_option(self):
        text = self.expect(0, "", "--help").stdout
        for option in "format", "output", "suppressions", "svg", "version", "baseline", "merge":
            self.assertIn(f"--{option}", text)
        self.assertRegex(self.expect(0, "", "--version").stdout, r"^arc-leaks \d+\.\d+\.\d+\n$")

    def test_a_signal_is_passed_on_to_the_program(self):
        with subprocess.Popen([ARC_LEAKS, "--", RELEASE, "wait"], env=self.environment(),
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()
            process.terminate()
        self.assertEqual((process.returncode, self.files()), (128 + signal.SIGTERM, []))


class Output(ArcLeaks):
    def test_the_report_goes_to_the_file_in_the_format(self):
        self.expect(23, "see out", "--format", "json", "--output", "out", "--", RELEASE, "cycles")
        self.assertEqual(signatures(json.loads(self.read("out"))), [CYCLE])

    def test_children_do_not_overwrite_one_another(self):
        script = '"$0" cycles; "$0" outstanding fork named=Child exit=0; "$0" clean'
        for pattern in "out", "%p.%p":
            self.expect(23, "", "--format=json", "--output", pattern, "--", "sh", "-c", script,
                        RELEASE)
            reports = {name: json.loads(self.read(name)) for name in self.files()}
            self.assertCountEqual(map(signatures, reports.values()),
                                  [[CYCLE], ["Icon@outstanding"], ["Child.Child"], []])
            for name, report in reports.items():
                self.assertIn(name, ["out", f"out.{report['pid']}", "{pid}.{pid}".format(**report)])
                (self.here / name).unlink()

    def test_reports_to_a_descriptor_follow_one_another(self):
        self.launch("sh", "-c", '"$@" >out', "-", ARC_LEAKS, "--output", "/dev/stdout", "--",
                    RELEASE, "cycles", "fork", "outstanding", "exit=0")
        self.assertEqual((self.read("out").count("#1"), self.files()), (2, ["out"]))

    def test_an_earlier_report_does_not_outlast_a_run_that_leaves_none(self):
        self.write("out", "clean")
        self.expect(24, "nothing was checked", "--output", "out", "--", "true")
        self.assertEqual(self.read("out"), "")

    def test_a_report_that_cannot_be_written_goes_to_stderr(self):
        self.expect(23, CYCLE, "--output", "/dev/full", "--", RELEASE, "cycles")
        self.expect(24, "cannot write the report to no/such", "--output", "no/such", "--", RELEASE)

    def test_svg_draws_the_report_as_well(self):
        self.expect(23, CYCLE, "--svg", "-a $(b).svg", "--", RELEASE, "cycles")
        self.assertIn("make it weak", self.read("-a $(b).svg"))
        self.expect(24, "needs Graphviz", "--svg", "out.svg", "--", RELEASE, PATH="/nowhere")

    def test_a_terminal_gets_colour_unless_that_is_declined(self):
        command = ARC_LEAKS, "--", RELEASE, "cycles"
        self.assertIn("\x1b[", self.on_terminal(*command))
        self.assertNotIn("\x1b[", self.on_terminal(*command, NO_COLOR="1"))


class Settings(ArcLeaks):
    def test_suppressions_reach_a_child_in_another_directory(self):
        name = "it's \"a\": b"
        self.write(name, "cycle:*\n")
        self.expect(0, "", "--suppressions", name, "--", "sh", "-c", 'cd /; "$0" cycles', RELEASE)

    def test_a_bad_suppression_file_is_refused_before_the_program_runs(self):
        self.write("known", "cycle:*\nleak:*\n")
        result = self.expect(2, "known:2: bad", "--suppressions", "known", "--", RELEASE, "late")
        self.assertEqual(result.stdout, "")
        self.expect(2, "cannot read", "--suppressions", "absent", "--", RELEASE)

    def test_arc_options_apply_but_for_the_format_the_path_and_the_status(self):
        self.expect(23, "+1 made in outstanding", "--", RELEASE, "outstanding",
                    ARC_OPTIONS="history=Icon:format=json:log_path=log:exitcode=9")
        self.assertEqual(self.files(), [])

    def test_an_open_quote_in_arc_options_is_refused(self):
        self.expect(2, "quote is not closed", "--", RELEASE, ARC_OPTIONS="history='Icon")

    def test_a_temporary_directory_that_is_missing_is_named(self):
        self.expect(24, "/nowhere/arc-leaks-", "--", RELEASE, TMPDIR="/nowhere")

    def test_it_works_from_a_directory_with_a_space_in_its_name(self):
        place = self.here / "a b"
        place.mkdir()
        for library in Path(DEBUG_LIBRARY).parent.glob("libarcrt-debug.so*"):
            shutil.copy(library, place)
        self.assertIn(CYCLE, self.launch(shutil.copy(ARC_LEAKS, place), RELEASE, "cycles").stderr)
