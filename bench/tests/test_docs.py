import shutil
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from runner import catalog, chart, docs, tables
from runner.build import REPOSITORY
from runner.results import FORMAT, BenchError, CaseResult, Run

from .samples import timed


def lost_everywhere() -> Run:
    cases = {}
    for case in catalog.CASES.values():
        rounds = {entrant.name: timed(300, 300, size=1) for entrant in case.entrants}
        rounds.update({f"{name}/glibc": timed(100, 100) for name in case.rivals})
        if "malloc" in case.rivals:
            rounds[catalog.REFERENCE] = timed(200, 200)
        for entrant in case.entrants:
            rounds[entrant.name][0]["instructions"] = 10
        cases[case.name] = CaseResult(screening={}, rounds=rounds)
    return Run(format=FORMAT, quick=False, against=None, commit="abc", machine="an abacus",
               tools={}, absent={"mimalloc": "a package"}, cases=cases)


class WriteDocs(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)
        (self.directory / "docs").mkdir()
        self.page = Path(shutil.copy(REPOSITORY / "docs/performance.md", self.directory / "docs"))
        self.readme = Path(shutil.copy(REPOSITORY / "README.md", self.directory))

    def test_losses_hardware_and_absent_peers_are_shown(self) -> None:
        docs.write(lost_everywhere(), self.directory)
        for expected in ("| LRU cache | 1.50 | 3.00 | 3.00 |", "an abacus", "out: mimalloc"):
            self.assertIn(expected, self.page.read_text(encoding="utf-8"))
        picture = ElementTree.parse(self.page.with_name(docs.CHART))
        fills = [part.get("fill") for part in picture.iter()]
        self.assertEqual(fills.count(chart.SLOWER), sum(len(table.rows) for table in tables.TABLES))

    def test_every_workload_is_in_some_row(self) -> None:
        rows = [*(names for table in tables.TABLES for names in table.rows.values()),
                *(row[-1] for rows in tables.OTHERS.values() for row in rows)]
        self.assertEqual({name for names in rows for name in names}, set(catalog.CASES))

    def test_the_pages_have_no_limits_verdicts_or_names_of_workloads(self) -> None:
        docs.write(lost_everywhere(), self.directory)
        for page in (self.page, self.readme):
            text = page.read_text(encoding="utf-8").split(docs.BEGIN)[1].split(docs.END)[0]
            self.assertNotRegex(text, r"\b([Ll]imit|met|missed|tree10|weak_private)\b")

    def test_the_readme_has_the_range_of_several_workloads_and_names_the_processor(self) -> None:
        run = lost_everywhere()
        run["cases"]["lru"]["rounds"]["arcrt"] = timed(170, 170)
        docs.write(run, self.directory)
        for expected in ("on mimalloc | 0.85 to 1.50 |", "Ratio on an abacus"):
            self.assertIn(expected, self.readme.read_text(encoding="utf-8"))

    def test_a_readme_without_its_marks_changes_no_page(self) -> None:
        old = self.page.read_text(encoding="utf-8")
        self.readme.write_text("# arcrt\n", encoding="utf-8")
        with self.assertRaisesRegex(BenchError, "README.md has lost"):
            docs.write(lost_everywhere(), self.directory)
        self.assertEqual(self.page.read_text(encoding="utf-8"), old)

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
