"""What holds an object, cycles that no table describes, and the first lines of a report."""
import json
import re

from building import Built, stacks
from harness import ARC_LEAKS, STATIC_DEBUG, signatures

SKIPPED = "exit skipped open scopes"


class Holders(Built):
    def setUp(self):
        super().setUp()
        self.build("holders.c", "gcc -g -O1 -pthread")

    def test_epoll_and_boxed_values_hold_objects(self):
        for step, place in ("epoll", "epoll"), ("boxed", "global"):
            finding, = self.json_of(step, "term")["findings"]
            self.assertEqual((finding["reachable"], finding["lost"], finding["holder"]["place"]),
                             (100, 0, place))
        self.assertEqual(self.status_of("epoll"), 0)

    def test_a_boxed_word_can_be_a_root(self):
        self.assertEqual((self.status_of("boxed"), self.status_of("boxed", "root")), (23, 0))

    def test_the_callers_of_exit_hold_objects_but_a_global_still_fails(self):
        self.assertEqual((self.status_of("scope"), self.text_of("scope")), (0, ""))
        self.assertEqual(self.status_of("table", "scope"), 23)
        self.assertNotIn(SKIPPED, self.text_of("table", "scope"))

    def test_a_lost_object_is_blamed_on_exit_only_if_that_skipped_scopes(self):
        self.assertIn(SKIPPED, self.text_of("table", "lose", "exit"))
        self.assertNotIn(SKIPPED, self.text_of("table", "lose"))
        for steps, skipped in (["clean"], False), (["clean", "exit=0"], True):
            report = json.loads(self.launch(STATIC_DEBUG, *steps, ARC_OPTIONS="format=json").stderr)
            self.assertEqual(report.get("skipped_scopes", False), skipped)

    def test_the_last_thread_reports_when_main_has_ended(self):
        self.assertEqual(self.status_of("listed", "main-first"), 23)

    def test_garbage_that_waits_gets_one_line(self):
        self.assertEqual(self.text_of("candidates", options="lost_only=1"),
                         "arcrt: 100 objects are garbage that a collector will free\n")

    def test_a_report_says_that_a_candidates_cycle_is_shared(self):
        for first in "candidates", "observe candidates":
            for then in ("no-collector", "end-collector", "publish sleeper",
                         "publish no-collector", "publish end-collector"):
                text = self.text_of(*first.split(), *then.split())
                self.assertIn("strong cycle, 100 times", text)
                self.assertEqual("this cycle is shared" in text, "publish" in then, (first, then))

    def test_leaked_counts_only_leaks(self):
        text = self.text_of("table", "lose", "term")
        self.assertRegex(text, r"^arcrt: 1 object \(\d+ bytes\) leaked, 1 finding\n"
                               r"arcrt: 99 other objects .* still in use.*\n\n#1 lost, 1 time,")
        self.assertNotIn("reachable", text)
        self.assertEqual(self.text_of("table", "term"), "")

    def test_a_merged_report_starts_as_the_report_does(self):
        text = self.text_of("table", "lose", "term")
        self.write("log", self.text_of("table", "lose", "term", options="format=json"))
        merged = self.launch(ARC_LEAKS, "--merge-files", "log").stderr
        self.assertEqual(merged.splitlines()[:4], text.splitlines()[:4])

    def test_a_merged_report_names_the_commands_that_leaked(self):
        suite = "./app clean; ./app listed \"it's\"; ./app listed \"it's\"; ./app listed 'a b'"
        self.launch(ARC_LEAKS, "--merge", "--format=json", "--output=all", "sh", "-c", suite)
        result = self.launch(ARC_LEAKS, "--merge-files", "all", "--output", "text")
        self.assertEqual(result.returncode, 23, result.stderr)
        self.assertEqual(sorted(re.findall("leaked by: (.*)", self.read("text"))),
                         ["./app listed 'a b'", "./app listed 'it'\\''s'"])

    def test_a_fault_shows_the_history(self):
        self.assertRegex(self.text_of("over-release", options="history=Conn"),
                         r"(?s)dead Conn.*its history:.* -1 released in release_borrowed, ")
        self.assertNotIn("history", self.text_of("over-release"))

    def test_a_cycle_through_an_unlisted_member_keeps_its_hint(self):
        finding, = self.json_of("unlisted")["findings"]
        offset = finding["unlisted_member"]["offset"]
        self.assertEqual((finding["kind"], finding["signature"]),
                         ("cycle", f"Conn.(offset {offset})"))


class Annotations(Built):
    def test_the_tenth_accounts_for_the_rest(self):
        self.write("many.c", "#include <stdlib.h>\nint main(int count, char **arguments) {\n" +
                   "static const arc_type type = {\"T\", 16}; int n = atoi(arguments[1]);\n" +
                   "if (n-- > 0) arc_alloc(&type, 16);\n" * 25 + "}")
        self.build(str(self.here / "many.c"), "gcc -g -include arcrt.h")
        self.assertEqual(self.text_of("10", options="format=github").count("::error "), 10)
        errors = re.findall("^::error .*", self.text_of("25", options="format=github"), re.M)
        self.assertIn("16 more, of 25 in all", errors[9])
        self.assertEqual(sum("to suppress" in line for line in errors), 25)


class Captures(Built):
    def test_cycles_are_found_and_plain_pointers_make_none(self):
        self.build("captures.cpp", "g++ -std=c++20 -g -O1")
        for way, objects in ("function", 2), ("any", 1), ("coroutine", 1), ("member", 2):
            with self.subTest(way):
                finding, = self.json_of(way)["findings"]
                self.assertEqual((finding["kind"], finding["objects"]), ("cycle", objects))
                self.assertRegex(finding["signature"], r"Session\.\(offset \d+\)")
        report = self.json_of("collected", options="lost_only=1")
        self.assertEqual((report["leaks"], report["objects"]["collectable"]), (False, 2))
        report = self.json_of("plain")
        self.assertEqual([finding["kind"] for finding in report["findings"]], ["outstanding"] * 2,
                         signatures(report))
        self.check_that_the_former_name_excuses()

    def check_that_the_former_name_excuses(self):
        report = self.json_of("member")
        stack, = stacks(report)
        self.assertEqual(stack["former_signature"], "Session@leak")
        self.write("log", json.dumps(report))
        self.write("known", "outstanding:Session@leak\n")
        self.write("base", "arcrt-baseline 1\n1 2 outstanding:Session@leak < main\n")
        for option, name in ("suppressions", "known"), ("baseline", "base"):
            self.assertEqual(self.status_of("member", options=f"{option}={name}"), 0)
            merged = self.launch(ARC_LEAKS, "--merge-files", "log", f"--{option}", name)
            self.assertEqual(merged.returncode, 0, merged.stderr)
        self.assertEqual(self.status_of("member", "member", options="baseline=base"), 23)
