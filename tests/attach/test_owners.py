"""Holders that no table describes: waiting garbage, the kernel, and shared memory."""
import json
import os

from attaching import LEAKS, UNCHECKED
from linking import HERE, Linked

PROFILES = "release", "debug"


class Owners(Linked):
    PROGRAM = str(HERE / "owners.c")

    def each_look(self, steps, *flags):
        for profile in PROFILES:
            self.link(profile, *flags)
            for way, status, report in self.looks(profile, steps):
                yield f"{profile} {way}", status, report

    def test_what_garbage_releases_in_a_hook_is_garbage(self):
        steps = ["member", "block", "chain", "rings", "global"]
        for look, status, report in self.each_look(steps):
            self.assertEqual((status, report["objects"]["collectable"]), (0, 1015), look)
            self.assertFalse([found for found in report["findings"] if found["over_retained"]])
        for _, status, report in self.looks("debug", [*steps, "collect"]):
            self.assertEqual((status, report["objects"]["live"]), (0, 2))

    def test_it_does_not_fail_the_run_by_default(self):
        self.link("debug")
        process, _ = self.run_program("debug", ["member", "block"], "lost_only=0")
        process.communicate()
        self.assertEqual(process.returncode, 0)

    def test_garbage_explains_no_other_reference(self):
        for look, status, report in self.each_look(["retained", "no-hook"]):
            self.assertEqual((status, sum(found["lost"] for found in report["findings"]),
                              report["objects"]["cycle"], report["objects"]["collectable"]),
                             (LEAKS, 2, 0, 2), look)

    def test_hidden_edges_under_jemalloc(self):
        self.assertTrue(os.environ["JEMALLOC"], "this build has no jemalloc")
        for look, status, report in self.each_look(["hidden-cycle", "block"], "-Wl,--no-as-needed",
                                                   os.environ["JEMALLOC"]):
            leaks = [found["signature"] for found in report["findings"] if found["leak"]]
            self.assertEqual((status, report["objects"]["collectable"]), (LEAKS, 2), look)
            self.assertRegex(" ".join(leaks), r"^Owner\.\(offset \d+\)$" if "debug" in look
                             else r"^Owner@\?$")

    def test_a_core_file_does_not_judge_what_epoll_may_have_held(self):
        for profile, flags in ("debug", []), ("release", []), ("release", ["-static"]), \
                              ("release", ["-static", "-s"]), ("release", ["-s"]):
            self.link(profile, "-DUSES_EPOLL", *flags)
            for way, status, report in self.looks(profile, ["epoll", "global"]):
                self.assertEqual((status, report["unread"]),
                                 (UNCHECKED, 1) if way == "--core" else (0, 0), (way, flags))
                self.assertNotIn("(lost)", json.dumps(report))
                self.assertEqual("epoll" in (report["why_unread"] or ""), way == "--core")

    def test_nothing_judges_what_a_request_in_io_uring_may_hold(self):
        for look, status, report in self.each_look(["ring", "global"]):
            self.assertEqual((status, report["unread"]), (UNCHECKED, 1), look)
            self.assertIn("io_uring", report["why_unread"])

    def test_it_judges_the_rest(self):
        self.link("debug", "-DUSES_EPOLL")
        for steps, expected in (["global"], 0), (["epoll", "hidden-cycle"], LEAKS):
            for way, status, _ in self.looks("debug", steps):
                self.assertEqual(status, expected, way)

    def test_a_snapshot_reads_shared_memory_and_does_not_fill_it(self):
        self.link("release")
        for steps in ["shared"], ["unprivileged", "shared"]:
            self.run_program("release", steps)
            self.assertEqual(self.arc_leaks("--read", "inside.arcsnap").returncode, 0, steps)

    def test_a_static_program_under_a_filter(self):
        self.link("release", "-static")
        for name in "container", "service":
            for way, status, report in self.looks("release", ["lose"], filtered_as=name):
                self.assertEqual((status, [found["lost"] for found in report["findings"]]),
                                 (LEAKS, [10]), (way, name))
