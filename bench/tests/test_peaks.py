import unittest

from runner import catalog, report

from .samples import timed


def verdicts(case: str, mib: dict[str, float]) -> list[str]:
    samples = {key: timed(1) for key in mib}
    for key, (sample,) in samples.items():
        sample["peak_kib"] = round(mib[key] * 1024)
    return [row[-1] for row in report.limit_rows(catalog.CASES[case], samples)]


def peaks(static: float, shared: float, longer: float) -> dict[str, float]:
    return {"calloc/glibc": 400, "calloc/mimalloc": 100, "arcrt": static, "arcrt-shared": shared,
            "arcrt" + catalog.LONGER: longer, "arcrt-shared" + catalog.LONGER: shared}


class Peaks(unittest.TestCase):
    def test_each_source_is_held_to_the_best_allocator(self) -> None:
        self.assertEqual(verdicts("shared_cache", peaks(133.5, 134, 133.5)),
                         ["met", "missed", "met", "met"])

    def test_each_thread_has_an_allowance(self) -> None:
        self.assertEqual(verdicts("sleepers", peaks(197, 198, 197))[:2], ["met", "missed"])

    def test_creep_misses_even_under_the_limit_for_the_peak(self) -> None:
        self.assertEqual(verdicts("shared_cache", peaks(100, 100, 105)),
                         ["met", "met", "missed", "met"])
