import math
import random
import unittest

from runner.stats import T_QUANTILES, paired_ratio, t_quantile


def t_mass(limit: float, freedom: int) -> float:
    """The probability that |t| < limit, by the midpoint rule."""
    scale = math.gamma((freedom + 1) / 2) / math.gamma(freedom / 2) / math.sqrt(freedom * math.pi)
    step = limit / 2000
    return 2 * scale * step * math.fsum(
        math.pow(1 + ((i + 0.5) * step) ** 2 / freedom, -(freedom + 1) / 2) for i in range(2000))


class PairedRatio(unittest.TestCase):
    def test_a_worked_example(self) -> None:
        found = paired_ratio([1, 2, 4], [1, 1, 1])
        self.assertAlmostEqual(found.value, 2)
        self.assertAlmostEqual(found.low, 0.3574, places=3)
        self.assertAlmostEqual(found.high, 11.191, places=2)

    def test_drift_that_both_sides_share_cancels(self) -> None:
        found = paired_ratio([5, 50, 500], [10, 100, 1000])
        self.assertAlmostEqual(found.low, 0.5)
        self.assertAlmostEqual(found.high, 0.5)

    def test_only_rounds_that_both_ran_in_count(self) -> None:
        self.assertAlmostEqual(paired_ratio([1, 1, 900], [2, 2]).value, 0.5)

    def test_one_round_gives_no_interval(self) -> None:
        with self.assertRaisesRegex(ValueError, "two rounds"):
            paired_ratio([1], [2])

    def test_the_interval_holds_the_truth_95_times_in_100(self) -> None:
        noise = random.Random(1)
        found = [paired_ratio([0.7 * noise.lognormvariate(0, 0.1) for _ in range(5)],
                              [noise.lognormvariate(0, 0.1) for _ in range(5)])
                 for _ in range(2000)]
        self.assertAlmostEqual(sum(f.low <= 0.7 <= f.high for f in found) / 2000, 0.95, delta=0.015)

    def test_the_quantiles_agree_with_the_density(self) -> None:
        for freedom, quantile in T_QUANTILES.items():
            self.assertAlmostEqual(t_mass(quantile, freedom), 0.95, delta=0.0002)

    def test_a_quantile_outside_the_table_errs_on_the_wide_side(self) -> None:
        for freedom in (11, 25, 200):
            self.assertGreater(t_mass(t_quantile(freedom), freedom), 0.95)
