"""Generated programs whose leaks are known: every way to look must find exactly those.

SEEDS is how many programs each kind of link gets.
"""
import json
import os
import random
from pathlib import Path

from attaching import BUILT, LEAKS, UNCHECKED
from linking import Linked

IN_MALLOC = ("block", "interior", "aligned", "chain", "advised_block", "protected_block",
             "guarded_block")
HELD = ("global", "thread_local", "stack", "advised_mapping", "guarded_mapping", *IN_MALLOC)
LEAKED = ("dropped", "cycle", "in_lost_block", "in_freed_block", "on_ended_thread")
SIZES = (40, 104, 520, 2000, 20000, 400000)
SEEDS = int(os.environ.get("SEEDS", "2"))


def generate(seed):
    """Every way once, so that even one program has them all. An odd seed's program forks."""
    chance = random.Random(seed)
    ways = [*HELD, *LEAKED]
    chance.shuffle(ways)
    steps = [f"{way}:{chance.choice(SIZES)}:{chance.randrange(way == 'stack', 3)}" for way in ways]
    return ["fork"] * (seed % 2) + steps


def types_of(steps, ways):
    listed = [step.split(":")[0] for step in steps if step != "fork"]
    return {f"T{index}" for index, way in enumerate(listed) if way in ways}


class Oracle(Linked):
    PROGRAM = os.environ["ORACLE"]
    # With 32-bit pointers, a word of the loader's or of jemalloc's points into a lost block in some
    # layouts of memory. The scan is conservative, so there the layout is fixed, as the seed is.
    LAUNCHER = ("setarch", "-R") if Path(PROGRAM).read_bytes()[4] == 1 else ()

    def assert_exact(self, first_seed, profiles, *flags):
        for profile in profiles:
            self.link(profile, *flags)
        for seed in range(first_seed, first_seed + SEEDS):
            profile = profiles[(seed + seed // 2) % len(profiles)]
            steps = generate(seed)
            for way, status, report in self.looks(profile, steps):
                with self.subTest(way=way, profile=profile, steps=" ".join(steps)):
                    self.assertEqual(self.leaked(report), types_of(steps, LEAKED))
                    self.assertEqual((status, report["unread"]), (LEAKS, 0))
                    self.assert_holders(steps, report)

    def assert_holders(self, steps, report):
        if "usage" not in report:
            return
        for group in report["usage"]["groups"]:
            if group["type"] in types_of(steps, IN_MALLOC):
                self.assertEqual(group["holder"], "held (global) → (malloc block)", group["type"])

    def test_the_c_librarys_malloc(self):
        self.assert_exact(100, ("release", "debug"))

    def test_a_static_program(self):
        self.assert_exact(200, ("release",), "-static")

    def test_jemalloc(self):
        if not os.environ["JEMALLOC"]:
            self.skipTest("this build has no jemalloc")
        self.assert_exact(300, ("debug", "release"), "-Wl,--no-as-needed", os.environ["JEMALLOC"])

    def test_another_malloc_is_unknown_only_where_that_matters(self):
        self.link("debug", "-Wl,--no-as-needed", f"-L{BUILT}", "-lattach_other_malloc",
                  f"-Wl,-rpath,{BUILT}")
        for steps, expected, leaked, unknown in (
                (["global:40:0"], 0, set(), 0),
                (["in_freed_block:40:0", "block:40:0"], UNCHECKED, set(), 2),
                (["dropped:40:0", "block:40:0"], LEAKS, {"T0"}, 1)):
            for way, status, report in self.looks("debug", steps):
                with self.subTest(way=way, steps=steps):
                    self.assertEqual((status, self.leaked(report), report["unread"]),
                                     (expected, leaked, unknown))
                    if unknown:
                        self.assertIn("malloc is not", report["why_unread"])
                        self.assertNotIn("(global)", json.dumps(report))
