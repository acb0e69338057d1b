import shutil
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from runner import catalog, chart, docs
from runner.build import REPOSITORY
from runner.results import FORMAT, BenchError, CaseResult, Run

from .samples import timed


def lost_everywhere() -> Run:
    cases = {}
    for case in catalog.CASES.values():
        rounds = {entrant.name: timed(300, 300, size=1) for entrant in case.entrants}
        rounds.update({f"{name}/glibc": timed(100, 100) for name in case.rivals})
        cases[case.name] = CaseResult(screening={}, rounds=rounds)
    return Run(format=FORMAT, quick=False, against=None, commit="abc", machine="an abacus",
               tools={}, absent={"mimalloc": "a package"}, cases=cases)


class WriteDocs(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)
        self.page = Path(shutil.copy(REPOSITORY / "docs" / "performance.md", self.directory))

    def test_losses_hardware_and_absent_peers_are_shown(self) -> None:
        docs.write(lost_everywhere(), self.directory)
        for expected in ("3.00 (3.00 to 3.00) | 0.6 | **missed**", "an abacus", "out: mimalloc"):
            self.assertIn(expected, self.page.read_text(encoding="utf-8"))
        fills = [part.get("fill") for part in ElementTree.parse(self.directory / docs.CHART).iter()]
        self.assertEqual(fills.count(chart.SLOWER), len(docs.RACES))

    def test_the_text_around_the_results_stays(self) -> None:
        old = self.page.read_text(encoding="utf-8")
        docs.write(lost_everywhere(), self.directory)
        new = self.page.read_text(encoding="utf-8")
        self.assertEqual(new.split(docs.BEGIN)[0], old.split(docs.BEGIN)[0])
        self.assertEqual(new.split(docs.END)[1:], old.split(docs.END)[1:])

    def test_a_partial_or_quick_run_is_refused(self) -> None:
        partial, quick = lost_everywhere(), lost_everywhere()
        del partial["cases"]["tree18"]
        quick["quick"] = True
        for run in (partial, quick):
            with self.assertRaisesRegex(BenchError, "full run"):
                docs.write(run, self.directory)
