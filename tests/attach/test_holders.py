"""What holds an object in a running process."""
from typing import Any

from attaching import LEAKS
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
