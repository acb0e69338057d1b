"""What holds an object in a running process."""
from typing import Any

from attaching import LEAKS, UNCHECKED
from linking import HERE, Linked


class Holders(Linked):
    PROGRAM = str(HERE.parent / "diag/e2e/programs/holders.c")

    def setUp(self) -> None:
        super().setUp()
        for profile in "release", "debug":
            self.link(profile, "-O1")

    def reports(self, status: int, *steps: str) -> list[Any]:
        """One for each profile."""
        found = []
        for profile in "release", "debug":
            process = self.start(f"./{profile}", *steps, "await")
            self.until_asleep(process.pid)
            found.append(self.report(process.pid, status))
        return found

    def test_epoll_and_boxed_values_hold_objects(self) -> None:
        for report in self.reports(0, "epoll", "boxed"):
            self.assertEqual({group["holder"]: group["objects"]
                              for group in report["usage"]["groups"]},
                             {"an epoll registration": 100, "operands (global)": 100})

    def test_a_sleeping_thread_hides_no_cycle(self) -> None:
        for report in self.reports(LEAKS, "sleeper", "listed"):
            self.assertEqual(report["objects"]["cycle"], 100)

    def busy_report(self, status: int, *steps: str, options: tuple[str, ...] = ()) -> Any:
        process = self.start("./release", "spinner", "listed", *steps, "await")
        return self.report(process.pid, status, *options)

    def test_a_busy_thread_does_not_hide_more_cycles_than_it_could_be_changing(self) -> None:
        self.assertGreaterEqual(self.busy_report(LEAKS)["objects"]["cycle"], 99)

    def test_one_cycle_that_a_busy_thread_could_be_changing_is_unknown(self) -> None:
        report = self.busy_report(UNCHECKED, "one")
        self.assertEqual((report["findings"], report["unread"]), ([], 1))
        self.assertRegex(report["why_unread"], "strong cycle .* type is Conn$")

    def test_that_cycle_may_own_others(self) -> None:
        self.assertEqual(self.busy_report(UNCHECKED, "one", "owned")["findings"], [])

    def test_it_is_no_matter_if_it_is_suppressed(self) -> None:
        (self.here / "known").write_text("cycle:Conn.peer\n", encoding="utf-8")
        self.busy_report(0, "one", options=("--suppressions", str(self.here / "known")))

    def test_a_class_that_its_instances_keep_is_not_over_retained(self) -> None:
        for report in self.reports(0, "class"):
            self.assertEqual((report["findings"], report["objects"]["live"]), ([], 101))

    def test_the_runtimes_caches_hold_nothing(self) -> None:
        for report in self.reports(LEAKS, "recycled"):
            self.assertEqual([group["holder"] for group in report["usage"]["groups"]
                              if "malloc" in group["holder"]], [])

    def test_garbage_that_waits_is_no_leak(self) -> None:
        for report in self.reports(0, "candidates", "publish"):
            self.assertEqual(report["objects"]["collectable"], 100)

    def test_garbage_that_no_collector_will_free_is_one(self) -> None:
        for steps, waiting in (["listed"], 100), (["no-collector"], 0), (["publish", "sleeper"], 0):
            for report in self.reports(LEAKS, "candidates", *steps):
                self.assertEqual((report["objects"]["cycle"], report["objects"]["collectable"]),
                                 (100, waiting), steps)

    def test_a_collection_in_progress_hides_nothing(self) -> None:
        process = self.start("./release", "lost-candidate", "collect")
        for _ in range(4):
            objects = self.report(process.pid, LEAKS)["objects"]
            self.assertEqual((objects["outstanding"], objects["unexamined"]), (1003, 0))
