"""Findings split by stack, suppressions of frames and counts, kept bytes, and annotations."""
import re

from building import PROGRAMS, Built, functions, line_with, stacks
from harness import ARC_LEAKS, DEBUG, RELEASE


class Callers(Built):
    def setUp(self):
        super().setUp()
        self.build("callers.c")

    def left(self, suppressions, *arguments):
        self.write("known", suppressions)
        return [functions(stack)[1:] for stack in
                stacks(self.json_of(*arguments, options="suppressions=known")) if stack["leak"]]


class Stacks(Callers):
    def test_one_finding_has_a_stack_for_each_caller(self):
        finding, = self.json_of("reply=20", "header=500")["findings"]
        self.assertEqual((finding["signature"], finding["instances"]), ("String@string_new", 520))
        self.assertEqual([(functions(stack), stack["instances"]) for stack in finding["stacks"]],
                         [(["string_new", "parse_header", "main"], 500),
                          (["string_new", "format_reply", "main"], 20)])
        self.assertRegex(self.text_of("reply=20", "header=500"),
                         r"(?s) 500 times .*from parse_header, .* 20 times .*from format_reply, ")

    def test_cycles_are_split_too(self):
        self.assertEqual([(functions(stack)[1], stack["instances"])
                          for stack in stacks(self.json_of("ring=2", "other=3"))],
                         [("make_other_ring", 3), ("make_ring", 2)])

    def test_each_stacks_suggestion_leaves_the_others(self):
        arguments = "request=3", "reply"
        lines = re.findall(r"to suppress: (.*)", self.text_of(*arguments))
        self.assertEqual([self.left(line, *arguments) for line in lines],
                         [[["format_reply", "main"]],
                          [["parse_header", "handle_request", "main"]], []])

    def test_text_leaves_out_a_suppressed_stack(self):
        self.write("known", "outstanding frame=parse_header:*")
        text = self.text_of("header=500", "reply=2", options="suppressions=known")
        self.assertIn("arcrt: 2 objects (48 bytes) leaked", text)
        self.assertIn("500 more, made elsewhere", text)
        self.assertNotIn("parse_header", text)


class Conditions(Callers):
    def test_any_frame_can_be_named_by_function_file_or_module(self):
        arguments = "header=2", "request"
        self.assertEqual(self.left("outstanding frame=handle_*:*", *arguments),
                         [["parse_header", "main"]])
        self.assertEqual(self.left("outstanding frame=main frame=handle_request: *", *arguments),
                         [["parse_header", "main"]])
        for name in "callers.c", "*/programs/*", "app":
            self.assertEqual(self.left(f"outstanding frame={name}:*", *arguments), [], name)
        self.assertEqual(self.left("cycle frame=make_ring:String.next", "ring", "other"),
                         [["make_other_ring", "main"]])

    def test_a_line_without_conditions_matches_no_caller(self):
        self.assertEqual(len(self.left("outstanding:String@parse_header\noutstanding:* max=9",
                                       "header")), 1)

    def test_a_greatest_count_covers_all_that_the_line_matches(self):
        line = "outstanding max=5:String@*"
        self.assertEqual(self.left(line, "header=3", "reply=2"), [])
        self.assertEqual(len(self.left(line, "header=3", "reply=3")), 2)
        self.assertIn("the suppression on line 1 allows 5, but matches 6",
                      self.text_of("header=6", options="suppressions=known"))

    def test_bad_conditions_are_named(self):
        for line, cause in (("cycle max=many:*", "must be a number"),
                            ("cycle max=1,000:*", "must be a number"),
                            ("cycle max=99999999999999999999:*", "must be a number"),
                            ("cycle frame=:*", "after frame= is missing"),
                            ("cycle via=main:*", "only frame=GLOB and max=COUNT"),
                            ("cycle frame=main", "expected cycle:GLOB")):
            self.write("known", line)
            result = self.launch(ARC_LEAKS, "--suppressions", "known", "./app")
            self.assertEqual(result.returncode, 2, line)
            self.assertRegex(result.stderr, f"known:1: .*{cause}")


class Kept(Built):
    def test_text_ranks_by_all_that_is_kept_and_json_by_the_objects_own_bytes(self):
        self.build("owners.c")
        self.assertEqual(re.findall(r"signature: (\w+)", self.text_of()),
                         ["Vector", "Photo", "Pooled", "Large"])
        kept = {finding["path"][0]["type"]: (finding["bytes"], finding["kept_bytes"])
                for finding in self.json_of()["findings"]}
        self.assertEqual(list(kept), ["Large", "Pooled", "Vector", "Photo"])
        self.assertEqual((kept["Large"], kept["Photo"], kept["Pooled"]),
                         ((1024, 1024), (24, 50024), (56, 8063)))
        self.assertAlmostEqual(kept["Vector"][1], 1 << 20, delta=1 << 17)


class OddNames(Built):
    def test_the_line_in_the_text_suppresses_in_any_locale(self):
        name = "named=a\x85z: #"
        self.write("known", re.search("to suppress: (.*)", self.play(name).stderr)[1])
        result = self.launch(ARC_LEAKS, "--suppressions", "known", RELEASE, name)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_very_long_name_is_drawn(self):
        self.launch(ARC_LEAKS, "--svg", "out.svg", RELEASE, "named=" + "☃" * 7000)
        self.assertIn("☃☃...", self.read("out.svg"))


class GitHub(Callers):
    def test_each_stack_is_annotated_at_the_caller_that_sets_it_apart(self):
        result = self.launch(ARC_LEAKS, "--format", "github", "./app", "header=2", "reply",
                             GITHUB_WORKSPACE=str(PROGRAMS.parent))
        self.assertEqual(result.returncode, 23)
        self.assertEqual([line.split(", keeping")[0] for line in result.stderr.splitlines()], [
            f"::error file=programs/callers.c,line={line_with('callers.c', f'/* {name} */')},"
            f"title=Lost%3A String@string_new::{times}"
            for name, times in (("header", "2 times"), ("reply", "1 time"))])

    def test_a_relative_source_path_starts_from_the_compilers_directory(self):
        (self.here / "src").mkdir()
        (self.here / "out").mkdir()
        self.write("src/a,b.c", '#line 7 "../src/a,b.c"\nint main(void) {\n'
                   'static const arc_type type = {"T", 16}; (arc_alloc)(&type, 16); }')
        self.build(str(self.here / "src/a,b.c"), "env -C out gcc -g -include arcrt.h", "../app")
        self.assertIn("::error file=src/a%2Cb.c,line=8,", self.text_of(options="format=github"))

    def test_names_cannot_end_a_property_or_start_a_command(self):
        text = self.launch(DEBUG, "named=a,b::c%\n::add-mask::\x1b", "misuse",
                           ARC_OPTIONS="format=github").stderr
        self.assertIn("title=Strong cycle%3A a%2Cb%3A%3Ac%25%0A%3A%3Aadd-mask%3A%3A\\x1b.", text)
        self.assertIn("::error title=Misuse of arcrt::Window.toolbar", text)
        self.assertTrue(all(line.startswith("::error ") for line in text.splitlines()), text)

    def test_a_clean_run_has_none(self):
        self.assertEqual(self.text_of(options="format=github"), "")
