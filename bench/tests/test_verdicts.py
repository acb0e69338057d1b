import unittest

from runner import catalog, judge, measure, report
from runner.results import CaseResult, Samples
from runner.stats import Estimate

from .samples import timed


def verdict(samples: Samples) -> str:
    return report.limit_rows(catalog.CASES["alloc"], samples)[0][-1]


class Limits(unittest.TestCase):
    def test_a_ratio_is_met_or_missed(self) -> None:
        self.assertEqual(verdict({"arcrt": timed(54, 54), "rc/glibc": timed(100, 100)}), "met")
        self.assertEqual(verdict({"arcrt": timed(56, 56), "rc/glibc": timed(100, 100)}), "missed")

    def test_an_interval_that_holds_the_limit_says_so(self) -> None:
        self.assertEqual(verdict({"arcrt": timed(50, 55), "rc/glibc": timed(100, 100)}),
                         "met, within noise")

    def test_the_limit_is_on_the_fastest_counting_peer(self) -> None:
        case = catalog.CASES["alloc"]
        samples = {"arcrt": timed(50, 50), "rc/glibc": timed(200, 200), "malloc/glibc": timed(9, 9),
                   "intrusive_ptr/mimalloc": timed(60, 60), "arc/jemalloc": timed(90, 90)}
        found = judge.compare(case, case.ratios[0], samples)
        assert found is not None
        self.assertEqual((found.baseline, found.verdict), ("intrusive_ptr/mimalloc", "missed"))

    def test_a_rival_with_a_shorter_run_is_compared_by_the_iteration(self) -> None:
        samples = {"arcrt": timed(100, 100, n=8), "gobject/glibc": timed(250, 250, n=2),
                   "one million": timed(10, 10, n=1)}
        self.assertAlmostEqual(judge.estimate(samples, "arcrt", "gobject/glibc").value, 0.1)
        self.assertAlmostEqual(judge.estimate(samples, "arcrt", "one million").value, 10)

    def test_a_size_is_met_or_missed(self) -> None:
        for size, expected in ((32.6, "met"), (32.7, "missed")):
            rows = report.limit_rows(catalog.CASES["bytes24"], {"arcrt": timed(1, size=size)})
            self.assertEqual(rows[0][-1], expected)

    def test_a_mean_is_geometric_and_needs_all_of_its_cases(self) -> None:
        mean = catalog.MEANS[0]
        cases = {case.name: CaseResult(screening={}, rounds={
            "arcrt": timed(time, time), "rc/glibc": timed(128, 128)})
            for case, time in zip(mean.cases, (1, *[128] * 6), strict=True)}
        self.assertEqual(report.mean_rows(cases)[0][2:], ("0.50", "0.95", "met"))
        del cases["queens"]
        self.assertEqual(report.mean_rows(cases), [])


class Against(unittest.TestCase):
    def test_only_an_interval_wholly_above_the_limit_is_slower(self) -> None:
        for change, expected in ((Estimate(1.2, 1.11, 1.3), "slower"),
                                 (Estimate(1.2, 1.09, 1.3), "inconclusive"),
                                 (Estimate(1.0, 0.9, 1.11), "inconclusive"),
                                 (Estimate(1.05, 1.01, 1.09), "ok")):
            self.assertEqual(judge.regression_verdict(change), expected)


class Screening(unittest.TestCase):
    def test_each_peer_goes_on_with_its_best_allocator_and_close_pairs_too(self) -> None:
        screening = {"rc/glibc": timed(200), "rc/jemalloc": timed(110), "rc/mimalloc": timed(100),
                     "arc/glibc": timed(190), "arc/mimalloc": timed(210),
                     "gobject/glibc": timed(3000), "gobject/mimalloc": timed(2000),
                     "malloc/glibc": timed(30), "malloc/mimalloc": timed(10)}
        self.assertEqual(measure.finalists(screening, 9),
                         {"rc/mimalloc": 9, "rc/jemalloc": 9, "arc/glibc": 9,
                          "gobject/mimalloc": 2, "malloc/mimalloc": 9})

    def test_the_reference_goes_on_even_if_it_is_far_behind(self) -> None:
        screening = {"malloc/glibc": timed(10), "malloc/mimalloc": timed(90)}
        self.assertEqual(measure.finalists(screening, 9), {"malloc/glibc": 9, "malloc/mimalloc": 9})
