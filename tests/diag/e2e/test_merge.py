"""One report from those of many processes."""
import json

from building import Built, functions
from harness import ARC_LEAKS, CYCLE, FIXTURES, RELEASE, signatures

SUITE = "sh", "-c", "./app header=2 ring; ./app header=3 reply; ./app; ./app ring"


class Merge(Built):
    def setUp(self):
        super().setUp()
        self.build("callers.c")

    def expect(self, status, *arguments):
        result = self.launch(ARC_LEAKS, *arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def logs(self):
        self.launch(*SUITE, ARC_OPTIONS="format=json:log_path=log.%p")
        return [name for name in self.files() if name.startswith("log.")]

    def assert_merged(self, text):
        report = json.loads(text)
        self.assertEqual(signatures(report), ["String@string_new", "String.next"])
        self.assertEqual([[(functions(stack)[1], stack["instances"]) for stack in finding["stacks"]]
                          for finding in report["findings"]],
                         [[("parse_header", 5), ("format_reply", 1)], [("make_ring", 2)]])
        self.assertEqual((report["objects"]["live"], report["leaks"]), (8, True))

    def test_a_run_gives_each_finding_once(self):
        self.expect(23, "--merge", "--format=json", "--output=all", "--svg=all.svg", *SUITE)
        self.assert_merged(self.read("all"))
        self.assertIn("strong cycle, 2 times", self.read("all.svg"))
        self.assertEqual(self.files(), ["all", "all.svg", "app"])
        self.assertEqual(self.expect(23, "--merge", *SUITE).count("signature:"), 2)
        self.assertEqual(self.expect(23, "--merge", "--format=github", *SUITE).count("::error"), 3)

    def test_files_give_the_same_and_can_be_merged_again(self):
        logs = self.logs()
        self.write("joined", "\ufeff" + "".join(map(self.read, logs[1:])).replace("\n", "\r\n"))
        self.expect(23, "--format=json", "--output=part", "--merge-files", "joined")
        self.assert_merged(self.expect(23, "--format=json", "--merge-files", logs[0], "part"))

    def test_one_report_comes_through_whole(self):
        steps = "cycles=2", "outstanding", "rooted", "misuse"
        self.play(*steps, options="stats=1:history=Icon:format=json:log_path=one")
        merged = json.loads(self.expect(23, "--format=json", "--merge-files", "one"))
        one = json.loads(self.read("one"))
        command = one.pop("command")
        for finding in one["findings"]:
            finding.update(commands=[command], more_commands=0)
        self.assertEqual(merged, {**one, "processes": 1})

    def test_the_reports_of_version_1_can_be_merged(self):
        old = str(FIXTURES / "version1.json")
        report = json.loads(self.expect(23, "--format=json", "--merge-files", old, old))
        self.assertEqual([(finding["signature"], finding["instances"], finding["suppressed"])
                          for finding in report["findings"]],
                         [(CYCLE, 4, True), ("Icon@outstanding", 2, False)])
        self.assertEqual(len(report["problems"]), 1)

    def test_files_can_be_judged_afterwards(self):
        logs = self.logs()
        self.write("meant", "outstanding:*")
        self.assertNotIn("from outside", self.expect(23, "--suppressions=meant", "--merge-files",
                                                     *logs))
        self.expect(0, "--write-baseline=known", "--merge-files", *logs)
        self.assertEqual(self.expect(0, "--baseline=known", "--merge-files", *logs), "")

    def test_what_was_not_checked_is_never_clean(self):
        self.assertEqual(self.expect(0, "--merge", "./app"), "")
        self.expect(24, "--merge", "true")
        self.expect(24, "--merge", "sh", "-c", f"./app; {RELEASE} cycles _exit=0")

    def test_a_file_that_is_no_report_is_refused(self):
        good = self.text_of("ring", options="format=json")
        for text, cause in (("", "it is empty"), (good[:200], "not a whole report"),
                            (self.text_of("ring"), "format=json"), ("{}", "not a report of"),
                            (good.replace('"version": 1', '"version": 2'), "only version 1"),
                            (good.replace('"field": "next"', '"field": null'), '"field" is')):
            self.write("bad", text)
            self.assertRegex(self.expect(2, "--merge-files", "bad"), f"merge bad: .*{cause}")
        self.assertIn("No such file", self.expect(2, "--merge-files", "absent"))
        self.assertIn("no reports to merge", self.expect(2, "--merge-files"))
