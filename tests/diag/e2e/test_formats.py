"""Text, JSON and DOT."""
import json
import os
import re
from xml.etree import ElementTree

from harness import CYCLE, DEBUG, FIXTURES, Case

HOSTILE = 'a"b\\N &lt; <i>{|} %s\n\x1b[2J\x9b é☃'


class Text(Case):
    def test_a_cycle_is_drawn_with_its_fields_sites_and_hint(self):
        text = re.sub(r"\.c:\d+", ".c:N", self.play("cycles=1000").stderr)
        self.assertEqual(text, f"""\
arcrt: 3000 objects (78 KiB) leaked, 1 finding

#1 strong cycle, 1000 times, keeping 3000 objects (78 KiB)
   ┌─▶ Window "main"        made in window_open, scenarios.c:N
   │                           from cycles, scenarios.c:N
   │                           from main, scenarios.c:N
   │     .toolbar
   │   Toolbar              made in window_open, scenarios.c:N
   └──── .owner             hint: points back to an older object; make it weak or unowned
   also holds 1000 Icon
   signature: {CYCLE}
   to suppress: cycle:{CYCLE}
""")

    def test_the_programs_text_cannot_control_the_terminal(self):
        text = self.play(f"named={HOSTILE}").stderr
        self.assertIn(r"%s\x0a\x1b[2J\x9b é☃", text)
        self.assertNotRegex(text, "[\x1b\x9b]")

    def test_a_terminal_gets_colour_unless_that_is_declined(self):
        for variables, coloured in (({}, True), ({"NO_COLOR": ""}, True),
                                    ({"NO_COLOR": "1"}, False),
                                    ({"ARC_OPTIONS": "color=never"}, False),
                                    ({"ARC_OPTIONS": "format=json"}, False)):
            text = self.on_terminal(DEBUG, "cycles", **variables)
            self.assertIn(CYCLE, text)
            self.assertEqual("\x1b[" in text, coloured, variables)
        self.assertIn("\x1b[", self.play("cycles", options="color=always").stderr)


class Json(Case):
    def test_names_and_labels_come_back_as_they_were(self):
        step = self.report(f"named={HOSTILE}")["findings"][0]["path"][0]
        self.assertEqual([step["type"], step["field"], step["label"]], [HOSTILE] * 3)

    def test_bytes_that_are_not_utf8_are_dropped(self):
        name = os.fsdecode(b"a\xffb\xed\xa0\x80c\xc0\x80d\xe2\x98")
        self.assertEqual(self.report(f"named={name}")["findings"][0]["path"][0]["type"], "abcd")

    def test_a_long_label_is_cut_between_characters(self):
        step = self.report("named=" + "☃" * 200)["findings"][0]["path"][0]
        self.assertEqual((step["label"], step["type"]), ("☃" * 42, "☃" * 200))

    def test_the_tiers_sum_to_the_total(self):
        stats = self.report("tiers", "tiers", options="stats=1")["stats"]
        for column in "objects", "sites":
            self.assertEqual(sum(tier[column] for tier in stats["tiers"].values()),
                             stats["total"][column])
        self.assertEqual({name: tier["objects"] for name, tier in stats["tiers"].items()},
                         {"stack": 2, "region": 6, "reused": 2, "heap": 2})
        self.assertEqual(stats["tiers"]["heap"]["sites"], 1)

    def test_events_are_counted_only_on_request(self):
        self.assertNotIn("stats", self.report("tiers"))
        self.assertEqual(self.report("tiers", options="stats=1")["stats"]["events"], {
            "private_counts": 4, "atomic_counts": 3, "publication_visits": 1,
            "weak_registrations": 1, "weak_loads": 1, "weak_invalidations": 1,
            "deferred_objects": 1})
        self.assertRegex(self.play("tiers", options="stats=1").stderr, r"total +6 +\d+\n")


class Version1(Case):
    """A later release may add members to the recorded report, but may not lose or change one."""

    def assert_holds(self, found, recorded, place):
        self.assertIs(type(found), type(recorded), place)
        if isinstance(recorded, dict):
            for name, member in recorded.items():
                self.assert_holds(found[name], member, f"{place}.{name}")
        elif isinstance(recorded, list):
            self.assertEqual(len(found), len(recorded), place)
            for pair in zip(found, recorded):
                self.assert_holds(*pair, place)
        elif not place.endswith(("pid", "at.line", "at.path", "sites")):
            self.assertEqual(found, recorded, place)

    def test_the_recorded_report_and_suppressions_still_hold(self):
        report = self.report("cycles=2", "outstanding", "rooted", "misuse", options=(
            f"stats=1:history=Icon:suppressions='{FIXTURES / 'version1.supp'}'"))
        self.assert_holds(report, json.loads((FIXTURES / "version1.json").read_bytes()), "report")


class Dot(Case):
    def drawn_texts(self, *steps):
        self.play(*steps, options="format=dot:log_path=leaks.dot")
        picture = self.launch("dot", "-Tsvg", "leaks.dot")
        self.assertEqual((picture.returncode, picture.stderr), (0, ""))
        return [(text.text or "").strip()
                for text in ElementTree.fromstring(picture.stdout).iterfind(".//{*}text")]

    def test_edges_carry_their_fields_and_many_leaks_give_one_small_picture(self):
        texts = self.drawn_texts("cycles=50000", "outstanding")
        for wanted in (".toolbar", ".owner", "make it weak", "#1 strong cycle, 50000 times",
                       "1 reference not released"):
            self.assertIn(wanted, texts)
        self.assertLess(len(texts), 25)

    def test_names_and_labels_stay_text(self):
        self.assertIn('.a"b\\N &lt; <i>{|} %s\\x0a\\x1b[2J\x9b é☃',
                      self.drawn_texts(f"named={HOSTILE}"))

    def test_characters_that_xml_forbids_do_not_spoil_the_picture(self):
        self.assertIn(r".a\uffffb", self.drawn_texts("named=a\uffffb"))

    def test_what_is_not_drawn_is_counted(self):
        self.assertIn("12 findings, 8 drawn", self.drawn_texts(*(f"named={i}" for i in range(12))))
        self.assertIn("0 findings, 0 drawn", self.drawn_texts("clean"))
